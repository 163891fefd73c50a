"""Serving a soul over MCP."""

import os

import click

from soulkeep.cli.kit import Call, command


@command("soul mcp Aria", "SOUL_PATH=~/.openclaw/workspace soul-mcp")
@click.argument("soul", envvar="SOUL_PATH", default=".")
def mcp(call: Call, soul: str) -> None:
    """Serve a soul to its agent over MCP, on standard input and output.

    SOUL is SOUL_PATH by default, or else the current folder.
    """
    # The SDK takes long to import, and `soul --help` loads every command.
    from soulkeep.mcp.server import build

    build(call.local, soul, os.environ.get("SOULKEEP_TOKEN")).run()
