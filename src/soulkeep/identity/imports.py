"""`@path` imports, which hosts expand inside instruction files."""

import posixpath
import re

from soulkeep.identity.text import plain

_CODE = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<![^\s(*_])@((?:\\ |[\w~./-])+)")


def mentions_in(text: str) -> list[str]:
    """Everything written like an import outside code, as it is spelled."""
    if "@" not in text:
        return []
    found = _IMPORT.findall(_CODE.sub(" ", plain(text)))
    return [name for raw in found if (name := raw.replace("\\ ", " ").rstrip("._"))]


def imports_of(path: str, text: str) -> list[str]:
    """What the file at `path` imports: relative to the workspace, or absolute as written."""
    return [
        name if name.startswith("~") else posixpath.normpath(posixpath.join(path, "..", name))
        for name in mentions_in(text)
        if not name.endswith("/")
    ]


def leaves_workspace(path: str) -> bool:
    return path.startswith(("/", "~")) or path.split("/")[0] in ("..", ".")
