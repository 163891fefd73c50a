"""Read the writes out of a tool call. Hosts differ in the names of fields, and in little else."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from soulkeep.errors import BadInput
from soulkeep.hosts.events import list_at, text_at, value_at
from soulkeep.hosts.writes import patches

# The hosts' own tools, then those of MCP file servers, whose names come with a prefix.
_WRITING_TOOL = (
    r"^(write|(multi|notebook)?edit|(str)?replace|(apply_?)?patch|delete)$"
    r"|(write|edit|move|delete)_?file$"
)


class Write(NamedTuple):
    path: str
    """As the agent spelled it."""
    result: Callable[[str], str]
    """From the file's text to its new text. Raises BadInput if that cannot be told."""
    whole: bool = False
    """It replaces the file unseen, and so would erase whatever was added since it was read."""


def path_in(arguments: object) -> str | None:
    """The one file that a call reads or writes, if it names one."""
    return _first(arguments, "file_path", "path", "notebook_path")


def is_writing_tool(tool: str) -> bool:
    return re.search(_WRITING_TOOL, tool, re.IGNORECASE) is not None


def writes_of(tool: str, arguments: object) -> list[Write]:
    """Every write that a call declares. What a shell command writes is only seen afterwards."""
    if text_at(arguments, "command").lstrip().startswith("apply_patch"):
        return list(_patch_writes(text_at(arguments, "command")))
    if not is_writing_tool(tool):
        return []
    if not isinstance(arguments, dict | str):
        raise BadInput(f"The hook's input does not hold the arguments of {tool!r}.")
    patch = (
        arguments if isinstance(arguments, str) else _first(arguments, "patch", "input", "command")
    )
    writes = list(_patch_writes(patch or ""))
    if path := path_in(arguments):
        writes.append(_direct_write(tool, path, arguments))
    for end, result in (("source", _removed), ("destination", _moved_over)):
        if path := text_at(arguments, end):
            writes.append(Write(path, result))
    return writes


def _direct_write(tool: str, path: str, arguments: object) -> Write:
    if "delete" in tool.lower():
        return Write(path, _removed)
    if (content := _first(arguments, "content", "contents")) is not None:
        return Write(path, lambda _: content, whole=True)
    return Write(path, partial(_edited, arguments))


def _patch_writes(patch: str) -> Iterator[Write]:
    for operation in patches.parse(patch):
        if operation.moved_to:
            yield Write(operation.path, _removed)
            yield Write(operation.moved_to, _moved_over)
        else:
            yield Write(operation.path, _removed if operation.verb == "Delete" else operation.apply)


def _first(arguments: object, *keys: str) -> str | None:
    values = (value_at(arguments, key) for key in keys)
    return next((value for value in values if isinstance(value, str)), None)


def _edited(arguments: object, text: str) -> str:
    for edit in list_at(arguments, "edits") or [arguments]:
        text = _replaced(edit, text)
    return text


def _replaced(edit: object, text: str) -> str:
    old, new = _first(edit, "old_string", "oldText"), _first(edit, "new_string", "newText")
    if old is None or new is None:
        raise BadInput("The call does not say what the new text would be.")
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if not old and not text:
        return new
    found = text.count(old) if old else 0
    if not found:
        raise BadInput("The text to replace is not in the file.")
    if found > 1 and not (value_at(edit, "replace_all") or value_at(edit, "allow_multiple")):
        raise BadInput(f"The text to replace is in the file {found} times.")
    return text.replace(old, new)


def _removed(_text: str) -> str:
    raise BadInput("The file cannot be deleted or moved.")


def _moved_over(_text: str) -> str:
    raise BadInput("Another file cannot be moved over it.")
