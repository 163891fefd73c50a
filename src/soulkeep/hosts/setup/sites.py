"""The Site for a new installation, or for one that the store has recorded."""

import os
import sys
from pathlib import Path

from soulkeep.errors import NotFound
from soulkeep.hosts.dialects import HOOKED_HOSTS
from soulkeep.hosts.place import Place, write_state
from soulkeep.hosts.setup.rules import RULE_FILES
from soulkeep.hosts.setup.wiring import Site, user_settings_of
from soulkeep.service.installations import Setup, Standing, record_installed
from soulkeep.service.keep import Keep

HOSTS = (*HOOKED_HOSTS, *RULE_FILES)


def new_site(keep: Keep, standing: Standing, host: str) -> Site:
    user_settings, home = user_settings_of(host, standing.root), str(keep.home.resolve())
    return Site(host, standing.root, user_settings, _program(), home, standing.soul)


def record_site(keep: Keep, site: Site) -> None:
    setup = Setup(site.host, str(site.user_settings), site.program, site.home)
    record_installed(keep, site.soul_id, site.workspace, setup)
    write_state(_receipt(keep, site), ())


def recorded_sites(keep: Keep, standing: Standing) -> dict[str, Site]:
    """A client believes only what it recorded itself: another could have named any program."""
    sites = (
        Site(s.host, standing.root, Path(s.user_settings), s.program, s.home, standing.soul)
        for s in standing.installations.values()
    )
    return {
        site.host: site for site in sites if standing.beside_store or _receipt(keep, site).exists()
    }


def _receipt(keep: Keep, site: Site) -> Path:
    return Place(keep.home, site.workspace, site.soul_id).state_file("receipts", *map(str, site))


def _program() -> str:
    """This installation's own `soul`. The one on a host's PATH may be another project's."""
    for neighbour in (sys.argv[0], sys.executable):
        program = Path(neighbour).absolute().with_name("soul")
        if program.is_file() and os.access(program, os.X_OK):
            return str(program)
    raise NotFound("The `soul` program is not installed beside this Python.", "Install Soulkeep.")
