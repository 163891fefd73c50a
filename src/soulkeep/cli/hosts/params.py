"""Naming a host."""

import click

from soulkeep.hosts.dialects import ALIASES
from soulkeep.hosts.setup.sites import HOSTS


class _Host(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(ALIASES.get(value.lower(), value), param, ctx)


HOST = _Host(HOSTS, case_sensitive=False)
