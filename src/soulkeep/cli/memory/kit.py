"""What the memory commands share."""

import sys
from collections.abc import Iterable

import click

from soulkeep.cli.kit import Call
from soulkeep.cli.terminal import paint, say, when
from soulkeep.governance.actors import HOST
from soulkeep.memory.entry import Memory, Tier, Visibility
from soulkeep.service.keep import Keep

TIER = click.Choice([tier.value for tier in Tier])


def as_host(call: Call) -> Keep:
    """A token's holder has the token's authority. With none, the caller owns the store's files."""
    keep = call.keep
    return keep if keep.actor.soul else keep.acting_as(HOST)


def show_memories(memories: Iterable[Memory], *, err: bool = False) -> None:
    for memory in memories:
        notes = (
            memory.tier,
            memory.speaker and f"said by {memory.speaker}",
            memory.user and f"for {memory.user}",
            memory.visibility is not Visibility.BONDED and memory.visibility,
            not memory.origin.is_trusted and f"{memory.origin} origin",
            memory.superseded_by and f"superseded by {memory.superseded_by}",
        )
        details = " ".join(", ".join(str(note) for note in notes if note).split())
        say(paint(memory.id, "cyan"), paint(f"{when(memory.at)}  {details}", dim=True), err=err)
        for line in memory.content.splitlines():
            say(" ", line, err=err)


def show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r{done:,} of {total:,} memories", err=True, nl=done == total)
