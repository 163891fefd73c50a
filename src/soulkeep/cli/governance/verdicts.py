"""Deciding on a proposal, as an operator or a peer."""

import click

from soulkeep.cli.governance import views
from soulkeep.cli.kit import Call, command
from soulkeep.governance.proposal import Effect, Gate, Status
from soulkeep.service import approvals, proposals, reviews


@command("soul approve 3f9c2a7d41be", 'soul approve 3f9c --override "Fixes a live incident"')
@click.argument("proposal", metavar="ID")
@click.option("--override", metavar="REASON", help="Why it may go over the rate limit.")
@click.option("--reason", help="Why you approve, for the audit.")
@click.option("--digest", help="Approve only the bytes that `soul show --json` gave this digest.")
def approve(
    call: Call, proposal: str, override: str | None, reason: str | None, digest: str | None
) -> None:
    """Show a proposal's exact diff, and sign it."""
    shown = proposals.show(call.local, proposal)
    if shown.status is Status.PENDING:
        if call.is_interactive or not call.as_json:
            views.case_for(shown, err=call.as_json, advise=False)
        call.confirm("Approve this, and waive what it waits for?")
        over_rate = any(f.gate is Gate.RATE and f.effect is Effect.WAIT for f in shown.findings)
        if over_rate and override is None and call.is_interactive:
            prompt = "It is over the rate limit. Reason to apply it now (Enter to let it wait)"
            override = click.prompt(prompt, default="", show_default=False, err=True) or None
    keep = call.operator(shown.soul)
    digest = digest or shown.digest
    views.conclude(
        call, approvals.approve(keep, proposal, digest=digest, override=override, reason=reason)
    )


@command('soul reject 3f9c2a7d41be --reason "Too broad: limit it to migrations"')
@click.argument("proposal", metavar="ID")
@click.option("--reason", required=True, help="The agent is told this.")
def reject(call: Call, proposal: str, reason: str) -> None:
    """Turn a proposal down."""
    keep = call.operator(proposals.show(call.local, proposal).soul)
    call.show(approvals.reject(keep, proposal, reason), views.verdict)


@command(
    "soul review", 'soul review 3f9c2a7d41be --approve --confidence 0.9 --reason "Seen it work"'
)
@click.argument("proposal", metavar="[ID]", required=False)
@click.option("--approve/--reject", default=None, help="Your vote. With none, the case is shown.")
@click.option("--confidence", type=click.FloatRange(0, 1), help="How sure you are, from 0 to 1.")
@click.option("--reason", help="Why.")
def review(
    call: Call,
    proposal: str | None,
    approve: bool | None,
    confidence: float | None,
    reason: str | None,
) -> None:
    """Vote on a fleet-mate's proposal, with a peer's SOULKEEP_TOKEN.

    With no ID, list the proposals that you have been asked to review.
    """
    if approve is None and proposal is None:
        call.show(reviews.inbox(call.keep), views.cases)
    elif approve is None and proposal is not None:
        call.show(reviews.preview(call.keep, proposal), views.case_for)
    elif approve is None or proposal is None or confidence is None:
        raise click.UsageError("A vote needs the proposal's ID and --confidence.")
    else:
        voted = reviews.review(
            call.keep, proposal, approve=approve, confidence=confidence, reason=reason
        )
        views.conclude(call, voted)
