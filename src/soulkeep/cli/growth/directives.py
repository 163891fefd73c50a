"""Listing a soul's directives, and compressing them."""

from soulkeep.cli.growth import views
from soulkeep.cli.kit import Call, command
from soulkeep.cli.params import dry_run_option, file_option, soul_argument
from soulkeep.governance.proposal import Status
from soulkeep.service.growth import tidying
from soulkeep.service.growth.directives import directives as directives_of


@command("soul directives Aria")
@soul_argument
@file_option
def directives(call: Call, soul: str, file: str | None) -> None:
    """List the lines of behavior, each with its confidence and source."""
    call.show(directives_of(call.keep, soul, file), views.directives)


@command("soul compress Aria --dry-run")
@soul_argument
@dry_run_option
def compress(call: Call, soul: str, dry_run: bool) -> None:
    """Propose merging like directives, and retiring old ones of low confidence.

    It leaves alone all that a human wrote.
    """
    result = tidying.compress(call.keep, soul, dry_run=dry_run)
    is_refused = result.proposal is not None and result.proposal.status is Status.REFUSED
    call.show(result, views.compression, ok=not is_refused)
