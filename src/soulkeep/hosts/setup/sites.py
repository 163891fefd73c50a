"""The Site for a new installation, or for one that the store has recorded."""

import os
import sys
from pathlib import Path

from soulkeep.errors import NotFound
from soulkeep.hosts.dialects import HOOKED_HOSTS
from soulkeep.hosts.setup.rules import RULE_FILES
from soulkeep.hosts.setup.wiring import Site, user_settings_of
from soulkeep.service.installations import Standing
from soulkeep.service.keep import Keep

HOSTS = (*HOOKED_HOSTS, *RULE_FILES)


def new_site(keep: Keep, standing: Standing, host: str) -> Site:
    user_settings = user_settings_of(host, standing.root)
    return Site(host, standing.root, user_settings, _program(), _home(keep), standing.soul)


def recorded_sites(keep: Keep, standing: Standing) -> dict[str, Site]:
    return {
        host: Site(
            host, standing.root, Path(found.user_settings), found.program, _home(keep), found.soul
        )
        for host, found in standing.installations.items()
    }


def _home(keep: Keep) -> str:
    return str(keep.store.home.resolve())


def _program() -> str:
    """This installation's own `soul`. The one on a host's PATH may be another project's."""
    for neighbour in (sys.argv[0], sys.executable):
        program = Path(neighbour).absolute().with_name("soul")
        if program.is_file() and os.access(program, os.X_OK):
            return str(program)
    raise NotFound("The `soul` program is not installed beside this Python.", "Install Soulkeep.")
