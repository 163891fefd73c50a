"""Acting as an operator in a command that names no soul."""

from soulkeep.cli.kit import Call
from soulkeep.errors import WrongSecret
from soulkeep.service.keep import Keep
from soulkeep.service.operators import identify


def as_operator(call: Call) -> Keep:
    keep, passphrase = call.local, call.passphrase("Operator passphrase")
    if keep.server:
        return keep.server.signed_in(keep, passphrase, None)
    if operator := identify(keep, passphrase):
        return operator
    raise WrongSecret("Wrong passphrase: no operator has it.")
