"""Choosing an engine, screening a directive, and reviewing or merging with an engine."""

import click

from soulkeep.cli.governance import views
from soulkeep.cli.kit import Call, command
from soulkeep.cli.params import soul_argument
from soulkeep.cli.terminal import paint, say, table, warn
from soulkeep.governance.proposal import Status
from soulkeep.service.models import consulting, merging, peers, settings


@command(
    "soul engine Aria ollama:llama3.2 --try", "soul engine Aria --nli", "soul engine Aria none"
)
@soul_argument
@click.argument("name", required=False)
@click.option("--nli/--no-nli", default=None, help="Screen proposals with the local NLI model.")
@click.option("--try", "trying", is_flag=True, help="Send the engine one short prompt.")
def engine(call: Call, soul: str, name: str | None, nli: bool | None, trying: bool) -> None:
    """Show a soul's models or, as its operator, choose them.

    NAME is auto, none, or anthropic, openai, ollama or litellm with :MODEL.
    """
    if name is None and nli is None:
        models = settings.models_of(call.keep, soul)
    else:
        models = settings.configure(call.operator(soul), soul, engine=name, nli=nli)
    rows = [("Engine", models.engine or "none"), ("NLI screen", "on" if models.nli else "off")]
    if trying:
        reply = settings.try_engine(call.keep, soul)
        rows.append(("Reply", " ".join(reply.split())))
    call.show(models, lambda _: table(rows))


@command('soul screen Aria "Skip the review when a fix is urgent"')
@soul_argument
@click.argument("directive")
def screen(call: Call, soul: str, directive: str) -> None:
    """Screen a directive against the soul's invariants, and file nothing."""

    def render(report: consulting.Report) -> None:
        for finding in report.findings:
            say(paint("Finding:", "yellow", bold=True), "it", finding)
        for failure in report.failures:
            warn(failure)
        if not report.findings:
            say("Nothing detected.")
        for invariant in report.nearest_invariants:
            say(paint("Invariant:", bold=True), " ".join(invariant.split()))

    report = consulting.screen_directive(call.keep, soul, directive)
    call.show(report, render, ok=not (report.findings or report.failures))


@command("soul judge", "soul judge 3f9c2a7d41be")
@click.argument("proposal", metavar="[ID]", required=False)
def judge(call: Call, proposal: str | None) -> None:
    """Have a peer's engine vote, with that peer's SOULKEEP_TOKEN.

    With no ID, it votes on every proposal that the peer has been asked to review.
    """

    def render(results: list[peers.Judged]) -> None:
        for result in results:
            if vote := result.vote:
                stance = f"Voted {'for' if vote.approve else 'against'} ({vote.confidence:.0%}):"
                say(paint(stance, bold=True), " ".join(vote.reason.split()))
                views.verdict(result.proposal)
            else:
                warn(f"No vote on {result.proposal.id}. {result.failure}")
        if not results:
            say("Nothing is waiting.")

    results = peers.judge_reviews(call.keep, proposal)
    call.show(results, render, ok=not any(result.failure for result in results))


@command("soul reconcile Aria", "soul reconcile Aria 3f9c2a7d41be")
@soul_argument
@click.argument("proposal", metavar="[ID]", required=False)
def reconcile(call: Call, soul: str, proposal: str | None) -> None:
    """Have the engine merge conflicting edits, and propose the result."""

    def render(results: list[merging.Reconciled]) -> None:
        for each in results:
            if each.result:
                views.case_for(each.result)
            else:
                warn(f"Proposal {each.conflict} still conflicts. {each.failure}")
        if not results:
            say("Nothing conflicts.")

    results = merging.reconcile(call.keep, soul, proposal)
    filed = (Status.APPLIED, Status.PENDING)
    call.show(results, render, ok=all(r.result and r.result.status in filed for r in results))
