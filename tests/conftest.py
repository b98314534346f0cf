from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture
def dna():
    return ROOT / "derivations" / "dna.toml"
