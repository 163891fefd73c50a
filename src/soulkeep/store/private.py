"""Small files that only their owner may read, and that a crash leaves whole or absent."""

import os
from pathlib import Path


def write_private(file: Path, data: bytes) -> None:
    temporary = file.with_name(f".{file.name}.new")
    temporary.unlink(missing_ok=True)
    temporary.touch(mode=0o600, exist_ok=False)
    with temporary.open("wb", buffering=0) as stream:
        stream.write(data)
        os.fsync(stream.fileno())
    move_into_place(temporary, file)


def move_into_place(source: Path, target: Path) -> None:
    source.replace(target)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
