"""The help page of `soul hook`. The program goes straight to the hook, without loading click."""

import click

from soulkeep.cli.kit import Call, command
from soulkeep.hosts import hook as hooks
from soulkeep.hosts.dialects import HOOKED_HOSTS


@command("soul hook claude-code < event.json")
@click.argument("host", type=click.Choice(HOOKED_HOSTS))
@click.option("--soul", help="The soul. By default, the one whose folder the agent works in.")
@click.option("--dir", "dir_", metavar="DIR", help="Its workspace, wherever the agent works.")
@click.option("--home", metavar="DIR", help="The store, in place of SOULKEEP_HOME.")
def hook(call: Call, host: str, **options: str | None) -> None:
    """Answer one of a host's events. `soul inject` makes the host call this."""
    given = [f"--{name.rstrip('_')}={value}" for name, value in options.items() if value]
    click.get_current_context().exit(hooks.respond([host, *given]))
