"""One configuration file of a host: what we add to it, and what in it would turn us off."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from soulkeep.errors import BadInput
from soulkeep.hosts.events import Json, text_at
from soulkeep.hosts.setup.formats import Address, Settings, Syntax, dotted
from soulkeep.identity.text import BOM

Switch = Callable[[Settings], Sequence[Address]]
"""Finds settings that stop our hooks from running. Deleting them lets the hooks run again."""

_HOOK_COMMAND = re.compile(r"""(?:^|[/\s'"])soul['"]? hook \S""")


class ConfigFile(NamedTuple):
    path: Path
    syntax: Syntax = Syntax.JSON
    hooks: Mapping[str, Json] = {}
    """For each event, our entry in the list at `hooks.EVENT`."""
    tables: Mapping[Address, Json] = {}
    """Tables that are ours, though the host or the user may add keys to them."""
    items: Mapping[Address, str] = {}
    """Our names in the user's lists."""
    allow_lists: Mapping[Address, str] = {}
    """The same, for lists that allow everything for as long as they are empty."""
    required: Json = {}  # noqa: RUF012 - never changed
    """Top-level settings without which the host would not read the file."""
    switches: Sequence[Switch] = ()
    rejects_bom: bool = False
    """The host takes a file that starts with a byte order mark for a broken one."""

    @property
    def is_wired(self) -> bool:
        """Whether we write to it. Other files are only watched for their switches."""
        return bool(self.hooks or self.tables)

    def read(self, text: str) -> Settings:
        return Settings(self.path, self.syntax, text)

    def with_entries(self, text: str) -> str:
        settings = self.read(text.removeprefix(BOM) if self.rejects_bom else text)
        for key, value in self.required.items():
            if key not in settings.data:
                settings.put((key,), value)
        for event, entry in self.hooks.items():
            _put_hook(settings, ("hooks", event), entry)
        for address, table in self.tables.items():
            _merge(settings, address, table)
        for address, name in self._names(settings):
            if name not in _list_at(settings, address):
                settings.append(address, name)
        return settings.text

    def without_entries(self, text: str) -> str:
        settings = self.read(text)
        for event in self.hooks:
            _delete_hooks(settings, ("hooks", event))
        for address in self.tables:
            if settings.get(address) is not None:
                settings.delete(address)
        for address, name in self._names(settings):
            while name in (names := _list_at(settings, address)):
                settings.delete((*address, names.index(name)))
        return settings.text

    def switched_off(self, text: str) -> list[str]:
        settings = self.read(text)
        return [dotted(address) for switch in self.switches for address in switch(settings)]

    def switched_on(self, text: str) -> str:
        settings = self.read(text)
        for switch in self.switches:
            while addresses := switch(settings):
                settings.delete(addresses[0])
        return settings.text

    def harm_in(self, before: str, after: str) -> str:
        """How an edit would weaken our entries, judged from the two texts alone. Empty if none."""
        try:
            self.read(before)
        except BadInput:
            before = ""  # a broken file runs no hooks, so mending it can lose none
        if switches := set(self.switched_off(after)) - set(self.switched_off(before)):
            return f"`{min(switches)}` would turn off Soulkeep's hooks."
        if self.rejects_bom and after.startswith(BOM) and not before.startswith(BOM):
            return "The host cannot read it with a byte order mark."
        old, new = self.read(before), self.read(after)
        kept = list(_standing_hooks(new))
        lost = [address for address, hook in _standing_hooks(old) if (address, hook) not in kept]
        lost += [
            address
            for address, table in self.tables.items()
            if old.get(address) and not _contains(new.get(address), _part(old.get(address), table))
        ]
        lost += [
            address
            for address, name in self._names(new)
            if any(map(old.get, self.tables)) and name not in _list_at(new, address)
        ]
        lost += [(key,) for key in self.required if old.get((key,)) not in (None, new.get((key,)))]
        return f"It would remove or change Soulkeep's entry at `{dotted(lost[0])}`." if lost else ""

    def _names(self, settings: Settings) -> list[tuple[Address, str]]:
        in_force = [entry for entry in self.allow_lists.items() if settings.get(entry[0])]
        return [*self.items.items(), *in_force]


def when(address: Address, off: bool) -> Switch:
    return lambda settings: [address] if settings.get(address) is off else []


def when_listed(address: Address, name: str) -> Switch:
    def listed(settings: Settings) -> list[Address]:
        entries = enumerate(_list_at(settings, address))
        return [(*address, n) for n, entry in entries if entry == name or _runs_us(entry)]

    return listed


def hooks_in(settings: Settings, under: Address = ()) -> Iterator[Address]:
    """The address of every table whose command is `soul hook`, whoever put it there."""
    value = settings.get(under)
    if _runs_us(text_at(value, "command")):
        yield under
    elif isinstance(value, dict | list) and len(under) < 5:  # no host nests them deeper
        for step in value if isinstance(value, dict) else range(len(value)):
            yield from hooks_in(settings, (*under, step))


def _runs_us(command: object) -> bool:
    return isinstance(command, str) and _HOOK_COMMAND.search(command) is not None


def _standing_hooks(settings: Settings) -> Iterator[tuple[Address, object]]:
    """Each of our hooks with all that decides when it runs: its event and its group's matcher."""
    for address in hooks_in(settings):
        group = settings.get(address[:-2]) if _is_grouped(address) else {}
        terms = {key: value for key, value in group.items() if key != "hooks"}
        yield address[:2] if address[0] == "hooks" else address[:1], (terms, settings.get(address))


def _is_grouped(address: Address) -> bool:
    return len(address) == 5 and address[3] == "hooks"


def _put_hook(settings: Settings, event: Address, entry: Json) -> None:
    """An entry in good order stays where it is: Codex ties its trust in a hook to its place."""
    ours = [settings.get(address[:3]) for address in hooks_in(settings, event)]
    if ours != [entry]:
        _delete_hooks(settings, event)
        settings.append(event, entry)


def _delete_hooks(settings: Settings, event: Address) -> None:
    while address := next(hooks_in(settings, event), None):
        alone = _is_grouped(address) and len(settings.get(address[:-1])) == 1
        settings.delete(address[:-2] if alone else address)


def _merge(settings: Settings, address: Address, value: object) -> None:
    current = settings.get(address)
    if isinstance(value, dict) and isinstance(current, dict):
        for key, inner in value.items():
            _merge(settings, (*address, key), inner)
    elif current != value:
        settings.put(address, value)


def _contains(value: object, part: object) -> bool:
    return _part(value, part) == part


def _part(value: object, shape: object) -> object:
    """What `value` holds at the keys that `shape` has."""
    if isinstance(value, dict) and isinstance(shape, dict):
        return {key: _part(value[key], inner) for key, inner in shape.items() if key in value}
    return value


def _list_at(settings: Settings, address: Address) -> list[object]:
    value = settings.get(address)
    return value if isinstance(value, list) else []
