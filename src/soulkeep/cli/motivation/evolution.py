"""Trait mutations, modes and drift budgets."""

from typing import Any

import click
from msgspec.structs import astuple

from soulkeep.cli.kit import Call, command
from soulkeep.cli.motivation.params import request_options, send
from soulkeep.cli.params import soul_argument
from soulkeep.cli.terminal import paint, say, table
from soulkeep.governance.budgets import Mode
from soulkeep.identity.layers import Layer
from soulkeep.service import evolution
from soulkeep.service.evolution import Outlook

_COLUMNS = ("layer", "name", "now", "change", "session", "week", "month", "room")


@command(
    'soul evolve Aria openness 0.65 --reason "New tools keep paying off"',
    'soul evolve Aria communication.warmth high --reason "Ana asked for it"',
)
@soul_argument
@click.argument("trait")
@click.argument("setting")
@request_options
def evolve(call: Call, soul: str, trait: str, setting: str, **details: Any) -> None:
    """Propose a trait's new score, or a new way of speaking.

    It is an ordinary proposal: see `soul proposals`, `soul approve` and `soul reject`.
    """
    send(call, evolution.evolve, soul, trait, setting, **details)


@command(
    "soul budget Aria",
    "soul budget Aria values candour --change 0.02 --week 0.05",
    "soul budget Aria values --mode earned",
    "soul budget Aria traits --mode autonomous",
)
@soul_argument
@click.argument("layer", type=click.Choice(["traits", "values"]), required=False)
@click.argument("name", required=False)
@click.option("--mode", type=click.Choice([mode.value for mode in Mode]))
@click.option("--change", type=float, help="The most movement in one change.")
@click.option("--session", type=float, help="The most in one agent session.")
@click.option("--week", type=float, help="The most in any 7 days.")
@click.option("--month", type=float, help="The most in any 30 days.")
def budget(
    call: Call, soul: str, layer: str | None, name: str | None, mode: str | None, **spans: Any
) -> None:
    """Show the drift budgets, or set a layer's mode or budget as the operator.

    With NAME the budget is for that trait or value, and otherwise it is the layer's default.
    """
    limits = {span: limit for span, limit in spans.items() if limit is not None}
    if not (mode or limits):
        call.show(evolution.outlook(call.keep, soul), _outlook)
        return
    if layer is None:
        raise click.UsageError("Say whether this is for traits or for values.")
    governed = evolution.govern(
        call.operator(soul),
        soul,
        Layer(layer.removesuffix("s")),
        mode=Mode(mode) if mode else None,
        name=name,
        limits=limits,
    )
    call.show(governed, _outlook)


def _outlook(outlook: Outlook) -> None:
    say(f"Traits: {outlook.traits}. Values: {outlook.values}.")
    rows = [
        (a.layer, a.name, *(f"{n:g}" for n in (a.number, *astuple(a.budget), a.room)))
        for a in outlook.allowances
    ]
    if rows:
        table([[paint(title, dim=True) for title in _COLUMNS], *rows])
