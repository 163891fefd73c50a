import pytest

from soulkeep.identity.layers import Layer
from soulkeep.service import motivation
from tests.values.helpers import WEIGHTED


@pytest.fixture
def prose(adopt, operator):
    """A soul in plain prose, to which its operator has given two values and a trait."""
    soul = str(adopt())
    for layer, name, number in (
        (Layer.VALUE, "candour", 0.8),
        (Layer.VALUE, "compliance", 0.3),
        (Layer.TRAIT, "openness", 0.6),
    ):
        motivation.request(operator, soul, layer, name, number, reason="Seed")
    return soul


@pytest.fixture
def structured(adopt):
    """The same numbers, in SOUL.md's own YAML."""
    return str(adopt({"SOUL.md": WEIGHTED}))


@pytest.fixture(params=["prose", "structured"])
def soul(request):
    return request.getfixturevalue(request.param)
