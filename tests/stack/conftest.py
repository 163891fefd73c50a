import pytest

from soulkeep.service import fleets, tokens


@pytest.fixture
def enlist(adopt, operator):
    """Adopt a soul into a fleet, and return its token."""

    def enlist(name, *, fleet="team", lead=False, preset="governed"):
        adopt(name=name, preset=preset)
        return fleets.enrol(operator, name, fleet, lead=lead).token

    return enlist


@pytest.fixture
def lead(keep, enlist):
    return tokens.authenticate(keep, enlist("Boss", lead=True))
