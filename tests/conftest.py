import os
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from soulkeep.governance.actors import HOST
from soulkeep.service import adoption, operators
from soulkeep.service.keep import Keep
from soulkeep.service.survey import survey
from soulkeep.store import signing
from tests.support import PASSPHRASE, SOUL, Clock, Shell, write_files

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test can reach the real store, or pick up the developer's credentials."""
    for name in [name for name in os.environ if name.startswith("SOULKEEP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SOULKEEP_HOME", str(tmp_path / "home"))
    # The cost is stored with each key, so processes that tests start unlock these quickly too.
    monkeypatch.setattr(signing, "PASSPHRASE_COST", 4)
    return tmp_path / "home"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def keep(home, clock):
    """The store, with an agent's authority and a clock that the test moves."""
    opened = Keep(home, clock)
    yield opened
    opened.close()


@pytest.fixture
def host(keep):
    return keep.acting_as(HOST)


@pytest.fixture
def operator(keep):
    return operators.enrol(keep, "owner", PASSPHRASE)[0]


@pytest.fixture
def adopt(operator, tmp_path):
    """Adopt a new folder that holds these files, and return the folder."""
    numbers = count(1)

    def adopt(files=None, *, name=None, preset="governed", by=operator):
        root = tmp_path / f"workspace-{next(numbers)}"
        write_files(root, {"SOUL.md": SOUL} if files is None else files)
        adoption.adopt(by, survey(root), name=name, preset=preset)
        return root

    return adopt


@pytest.fixture
def shell(home, tmp_path):
    return Shell(home, tmp_path)
