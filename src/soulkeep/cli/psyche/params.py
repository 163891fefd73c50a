"""Whom a command speaks for."""

import click

from soulkeep.memory.access import Reader
from soulkeep.service.keep import Keep

user_option = click.option("--user", help="The user that this is with, or for.")
all_option = click.option(
    "--all", "everything", is_flag=True, help="Draw on private and every user's memories too."
)


def reader_for(keep: Keep, soul: str, user: str | None, everything: bool = False) -> Reader:
    from soulkeep.service.memory.reading import reader_speaking_to

    if everything and user:
        raise click.UsageError("Give --all or --user, and not both.")
    return Reader.owner() if everything else reader_speaking_to(keep, soul, user)
