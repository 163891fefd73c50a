"""YAML. A round trip restyles what it touches, so only one top-level setting takes the trip."""

import io
from collections.abc import Callable
from functools import reduce
from operator import getitem
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from soulkeep.hosts.setup.formats import Address


def parse(text: str) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it is not YAML"
        raise ValueError(f"{problem} on line {mark.line + 1}" if mark else problem) from None


def put(text: str, address: Address, value: object) -> str:
    def change(container: Any) -> None:
        if not container:
            container.fa.set_block_style()  # Hermes writes an empty table as `{}`
        if isinstance(container, list):
            container.append(value)
        else:
            container[address[-1]] = value

    return _edited(text, address, change)


def delete(text: str, address: Address) -> str:
    return _edited(text, address, lambda container: container.pop(address[-1]))


def _edited(text: str, address: Address, change: Callable[[Any], object]) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    start, end = _lines_of_setting(text, lines, address[0])
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        setting = yaml.load("\n".join(lines[start:end]) + "\n") or yaml.map()
    except YAMLError:
        raise ValueError(f"`{address[0]}` depends on another part of the file") from None
    change(reduce(getitem, address[:-1], setting))
    output = io.StringIO()
    if setting:
        yaml.dump(setting, output)
    lines[start:end] = output.getvalue().split("\n")[:-1]
    return "".join(f"{line}\n" for line in lines)


def _lines_of_setting(text: str, lines: list[str], name: str | int) -> tuple[int, int]:
    """Where a top-level setting stands, or would be added."""
    root = YAML().compose(text)
    if root is None or not root.value:
        return (root.start_mark.line if root and root.id == "mapping" else len(lines)), len(lines)
    if root.flow_style or root.start_mark.column:
        return 0, len(lines)
    starts = {key.value: key.start_mark.line for key, _ in root.value}
    last = root.end_mark.line + bool(root.end_mark.column)
    start = starts.get(name, last)
    end = min((line for line in starts.values() if line > start), default=last)
    while end > start and lines[end - 1][:1] in ("", "#"):  # these head the next setting
        end -= 1
    return start, end
