from pathlib import Path

import pytest

from symbayes.model.laws import FAMILIES
from symbayes.model.losses import NAMED_LOSSES

ROOT = Path(__file__).parent.parent


@pytest.fixture
def dna():
    return ROOT / "derivations" / "dna.toml"


@pytest.fixture
def registries():
    """Forget the families and losses that a test adds."""
    families, losses = dict(FAMILIES), dict(NAMED_LOSSES)
    yield
    for registry, before in ((FAMILIES, families), (NAMED_LOSSES, losses)):
        registry.clear()
        registry.update(before)
