"""Showing how a soul fares in each host."""

import click

from soulkeep.cli.hosts.params import HOST
from soulkeep.cli.kit import Call, command
from soulkeep.cli.params import optional_soul_argument
from soulkeep.cli.terminal import paint, say
from soulkeep.hosts.doctor import Diagnosis, HostReport, Loss, diagnose


@command("soul doctor Aria", "soul doctor . --target openclaw")
@optional_soul_argument
@click.option("--target", "hosts", type=HOST, multiple=True, help="Only this host. Repeatable.")
def doctor(call: Call, soul: str | None, hosts: tuple[str, ...]) -> None:
    """Show what each host would cut or not load, and what protects the soul.

    SOUL is the current folder by default. The exit status is 1 if a host in use would cut a file
    or would not run the hooks.
    """
    diagnosis = diagnose(call.keep, soul or ".", hosts)
    call.show(diagnosis, _render, ok=diagnosis.ok)


def _render(diagnosis: Diagnosis) -> None:
    say(paint(f"Protection: {diagnosis.protection}.", bold=True), diagnosis.promise)
    for warning in diagnosis.warnings:
        say(paint("Warning:", "yellow", bold=True), warning)
    for report in sorted(diagnosis.hosts, key=lambda report: not report.installed):
        _host(report)


def _host(report: HostReport) -> None:
    state = paint("installed", "green") if report.installed else paint("not installed", dim=True)
    say(paint(f"\n{report.host}", bold=True), state)
    for problem in report.problems:
        say(" ", paint("Problem:", "red"), problem)
    for loss in report.truncated:
        _loss(paint("Truncates", "red"), loss)
    for loss in report.left_out:
        _loss(paint("Has no room for all of", "yellow"), loss)
    if report.not_loaded:
        say("  Does not load", ", ".join(report.not_loaded))


def _loss(verb: str, loss: Loss) -> None:
    say(" ", verb, f"{loss.file}: {loss.why}.")
    say("    Sections:", "; ".join(loss.sections))
    for invariant in loss.invariants:
        say("    Invariant:", invariant)
