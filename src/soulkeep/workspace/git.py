"""Asking git about a file."""

from pathlib import Path

_TIMEOUT_SECONDS = 10


def is_tracked(root: Path, path: str) -> bool:
    """A file that is gone counts if any commit has it: a switch of branches removed it."""
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return False
    if (root / path).exists():
        return _answers(root, "ls-files", "--", path)
    return _answers(root, "rev-list", "--max-count=1", "--all", "--", path)


def _answers(root: Path, *arguments: str) -> bool:
    import subprocess

    # The repository's own settings must not get to run a program.
    command = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=root, capture_output=True, timeout=_TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return bool(done.stdout)
