"""What one conversation's hooks must remember from call to call."""

import time
from contextlib import suppress
from pathlib import Path

from soulkeep.hosts.place import read_state, write_state

_KEPT_SECONDS = 7 * 24 * 3600


class Session:
    def __init__(self, file: Path) -> None:
        self._file = file
        self.identity = ""
        """Names the identity that the model was last given."""
        self.read: dict[str, str] = {}
        """The SHA-256 of each governed file, as the agent last saw it."""
        self.untold: list[str] = []
        """News that waits for an event at which the host passes text to the model."""
        self.failing = False
        """The turn's latest tool call failed."""
        self.prompt = self.reply = ""
        """Held until the turn ends, and only if the owner has turned memory on."""
        if saved := read_state(file, len(self._fields)):
            self.identity, self.read, self.untold, self.failing, self.prompt, self.reply = saved
        self._saved = repr(self._fields)

    @property
    def _fields(self) -> tuple[object, ...]:
        return self.identity, self.read, self.untold, self.failing, self.prompt, self.reply

    def end_turn(self) -> None:
        self.failing, self.prompt, self.reply = False, "", ""

    def save(self) -> None:
        if repr(self._fields) != self._saved:
            write_state(self._file, self._fields)

    def sweep(self) -> None:
        """Hosts do not reliably say when a session ends."""
        for file in self._file.parent.glob("*"):
            with suppress(FileNotFoundError):
                if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                    file.unlink()
