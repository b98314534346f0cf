"""Print the tables of docs/benchmarks.md: python benchmarks/run.py [PART...]"""

import argparse
import importlib
import sys

PARTS = ("command", "closed_forms", "numerical", "spread", "growth", "results", "links")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    chosen = parser.parse_args().parts or PARTS
    if unknown := set(chosen) - set(PARTS):
        sys.exit(f"there is no part {unknown.pop()}")
    for part in sorted(chosen, key=PARTS.index):
        print(f"\n## {part}")
        importlib.import_module(part).main()
