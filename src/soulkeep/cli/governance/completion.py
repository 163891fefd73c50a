"""Shell completion."""

import click
from click.shell_completion import get_completion_class

from soulkeep.cli.kit import Call, command


@command('eval "$(soul completion bash)"', "soul completion fish | source")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(call: Call, shell: str) -> None:
    """Print a script that completes commands, options and souls' names."""
    completer = get_completion_class(shell)
    assert completer is not None, "click supports every shell offered"
    root = click.get_current_context().find_root().command
    script = completer(root, {}, "soul", "_SOUL_COMPLETE").source()
    call.show({"script": script}, lambda _: click.echo(script))
