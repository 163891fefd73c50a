"""Waiting for files to change, and then for their writers to finish."""

import fcntl
import os
import signal
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from threading import Event

from watchfiles import watch

from soulkeep.workspace.disk import stamp_of

_QUIET_SECONDS = 0.12
_PATIENCE_SECONDS = 5.0


def changes_in(folders: Collection[Path], stop: Event, timeout: float) -> Iterator[set[Path]]:
    """The paths that changed, or an empty set whenever `timeout` seconds pass without any.

    Folders are watched, not files, since many editors save by renaming a new file into place.
    """
    batches = watch(
        *folders,
        watch_filter=None,
        debounce=100,
        step=20,
        stop_event=stop,
        rust_timeout=int(timeout * 1000),
        yield_on_timeout=True,
        recursive=False,
        ignore_permission_denied=True,
    )
    return ({Path(path) for _, path in batch} for batch in batches)


def wait_until_written(files: Collection[Path]) -> None:
    """Return when the files have stopped changing, or soon anyway: a writer cannot stall us."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    stamps = [stamp_of(file) for file in files]
    while time.monotonic() < deadline:
        time.sleep(_QUIET_SECONDS)
        earlier, stamps = stamps, [stamp_of(file) for file in files]
        if stamps == earlier and not any(map(_is_open_for_writing, files)):
            return


def _is_open_for_writing(file: Path) -> bool:
    """Linux refuses a read lease on a file that a process has open for writing."""
    if not hasattr(fcntl, "F_SETLEASE"):
        return False
    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        # A broken lease raises SIGIO, which would end the process. SIGURG is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False
