"""How a hook ends when it cannot read its input or its options.

Hosts take exit status 2 as an order: to block a tool, to erase a prompt, or, at the end of a turn,
to keep going. So it is used only where the call may be a write.
"""

import re

from soulkeep.hosts.dialects import HOOKED_HOSTS, dialect_of
from soulkeep.hosts.events import Phase
from soulkeep.hosts.writes.calls import is_writing_tool

BLOCK, CARRY_ON = 2, 1


def exit_status_for(raw: bytes) -> int:
    """Arguments can hold the same keys as the event, so every mention of one counts."""
    events, tools = _values(raw, b"hook_event_name"), _values(raw, b"tool_?name")
    before_a_tool = {
        name
        for host in HOOKED_HOSTS
        for name, phase in dialect_of(host).PHASES.items()
        if phase is Phase.BEFORE_TOOL
    }
    is_other_event = events and before_a_tool.isdisjoint(events)
    is_other_tool = tools and not any(map(is_writing_tool, tools))
    return CARRY_ON if is_other_event or is_other_tool else BLOCK


def _values(raw: bytes, key: bytes) -> set[str]:
    found = re.findall(rb'"%b"\s*:\s*"([\w.:-]+)"' % key, raw, re.IGNORECASE)
    return {value.decode() for value in found}
