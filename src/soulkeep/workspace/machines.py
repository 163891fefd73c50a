"""Naming a folder on another machine: `/@host/home/ana/agent`.

Such a path exists on no disk, so the store can hold it and compare it like any other, and a server
that is handed one cannot be led to its own files.
"""

import os
from pathlib import Path

_MARK = "/@"


def is_elsewhere(path: Path | str) -> bool:
    return str(path).startswith(_MARK)


def as_seen_from_elsewhere(path: Path) -> Path:
    return Path(f"{_prefix()}{os.path.realpath(path)}")


def as_seen_from_here(path: Path) -> Path:
    """Unchanged, unless it names a folder of this machine."""
    return Path("/", path.relative_to(_prefix())) if path.is_relative_to(_prefix()) else path


def _prefix() -> str:
    return f"{_MARK}{os.uname().nodename}"
