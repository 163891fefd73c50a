"""Tokens: the credentials of hosts, leads, peers and agents. Only their hashes are stored."""

import hashlib
import hmac
import os
import secrets
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from soulkeep.errors import BadInput, NotFound, WrongSecret
from soulkeep.governance.actors import Role
from soulkeep.identity.text import require_name
from soulkeep.service.access import changing, reading, require_credential
from soulkeep.service.keep import Keep, Unit
from soulkeep.store.records import TOKENS, Token
from soulkeep.store.signing import new_id

ROLES = (Role.HOST, Role.AGENT, Role.PEER, Role.LEAD)


class TokenInfo(Struct, frozen=True, kw_only=True):
    id: str
    soul: str
    role: Role
    name: str
    issued: datetime
    expires: datetime | None
    live: bool
    token: str | None = None
    """The secret itself, which is shown only when it is issued."""


def authenticate(keep: Keep, secret: str) -> Keep:
    """Act as the holder of this token."""
    _, token_id, *_ = *secret.strip().split("_"), ""
    with keep.store.transaction(write=False) as tx:
        token = tx.get(TOKENS, token_id) if token_id.isalnum() else None
        if token is None or not hmac.compare_digest(token.sha256, _hash(secret.strip())):
            raise WrongSecret("The token is not valid.")
        holder = keep.acting_as(token.actor)
        require_credential(holder, tx)
    return holder


def issue(
    keep: Keep, soul: str, role: Role, *, name: str | None = None, lifetime: timedelta | None = None
) -> TokenInfo:
    with changing(keep, soul, Role.OPERATOR) as unit:
        return issue_in(unit, role, name, lifetime)


def issue_in(
    unit: Unit, role: Role, name: str | None = None, lifetime: timedelta | None = None
) -> TokenInfo:
    if role not in ROLES:
        raise BadInput(f"A token's role is one of {', '.join(ROLES)}.")
    token_id = new_id()
    secret = f"soulkeep_{token_id}_{secrets.token_urlsafe(32)}"
    token = Token(
        id=token_id,
        soul=unit.soul.id,
        role=Role(role),
        name=require_name(name or unit.soul.name),
        sha256=_hash(secret),
        issued=unit.now,
        expires=None if lifetime is None else unit.now + lifetime,
    )
    unit.tx.put(TOKENS, token)
    unit.record("token.issued", token=token.id, role=role)
    return replace(_info(unit, token), token=secret)


def tokens(keep: Keep, soul: str) -> list[TokenInfo]:
    with reading(keep, soul) as unit:
        found = sorted(unit.tx.each(TOKENS, soul=unit.soul.id), key=lambda token: token.issued)
        return [_info(unit, token) for token in found]


def revoke(keep: Keep, soul: str, token_id: str) -> TokenInfo:
    with changing(keep, soul, Role.OPERATOR) as unit:
        token = unit.tx.get(TOKENS, require_name(token_id, "token's id"))
        if token is None or token.soul != unit.soul.id:
            raise NotFound(f"{unit.soul.name} has no token with that id.", "See `soul token list`.")
        token = replace(token, revoked=token.revoked or unit.now)
        unit.tx.put(TOKENS, token)
        unit.record("token.revoked", token=token.id)
        return _info(unit, token)


def _hash(secret: str) -> str:
    return hashlib.sha256(os.fsencode(secret)).hexdigest()


def _info(unit: Unit, token: Token) -> TokenInfo:
    return TokenInfo(
        id=token.id,
        soul=token.soul,
        role=token.role,
        name=token.name,
        issued=token.issued,
        expires=token.expires,
        live=token.is_live(unit.now),
    )
