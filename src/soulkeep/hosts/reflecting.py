"""Starting a reflection after a turn. It may ask an engine, so the hook does not wait for it."""

import os
import sys

from soulkeep.hosts.visit import Visit
from soulkeep.service.growth.schedule import claim_reflection


def reflect_if_due(visit: Visit) -> None:
    """The agent hears of the resulting proposals in its next briefing."""
    soul, home = visit.desk.standing.soul, visit.place.home
    if not claim_reflection(visit.desk.keep, soul):
        return
    import subprocess  # Most turns end above, and need not load it.

    inherited = {key: value for key, value in os.environ.items() if key != "SOULKEEP_PASSPHRASE"}
    subprocess.Popen(
        # -P keeps the working folder off the import path.
        [sys.executable, "-P", "-m", "soulkeep", "reflect", soul],
        env={**inherited, "SOULKEEP_HOME": str(home)},
        cwd=home,
        # A host waits for the hook's pipes to close.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
