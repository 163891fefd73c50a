"""Proposals that could not be sent. They are kept on disk, and go out with the next call."""

import sys
from collections.abc import Callable
from pathlib import Path
from time import time_ns

from soulkeep.errors import SoulkeepError
from soulkeep.identity.text import sha256
from soulkeep.workspace.publishing import replace_file


class Outbox:
    def __init__(self, home: Path, url: str, credential: str) -> None:
        """One for each credential, so that a proposal is never sent in another's name."""
        self._folder = home / "outbox" / sha256(f"{url} {credential}")[:16]

    def keep(self, request_id: str, body: bytes) -> Path:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = self._folder / f"{time_ns()}-{request_id}.json"
        replace_file(file, body)
        return file

    def flush(self, send: Callable[[str, bytes], SoulkeepError | None]) -> None:
        """Oldest first. One that the server cannot take is set aside, never deleted."""
        for file in sorted(self._folder.glob("*.json")):
            try:
                if refusal := send(file.stem.partition("-")[2], file.read_bytes()):
                    aside = file.rename(file.with_suffix(".failed"))
                    sys.stderr.write(f"{aside} was not filed: {refusal.message!r}\n")
                else:
                    file.unlink()
            except FileNotFoundError:
                continue  # Another process sent it. Its id stops it from applying twice.
