import os
import shutil
import subprocess

import pytest

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex") and not os.environ.get("CI"), reason="TeX is not installed")


def compiled_log(folder, latex):
    (folder / "page.tex").write_text(latex, encoding="utf-8")
    run = subprocess.run(["pdflatex", "-interaction=nonstopmode", "page.tex"], cwd=folder, capture_output=True)
    log = run.stdout.decode(errors="replace")
    assert run.returncode == 0, log[-2000:]
    return log
