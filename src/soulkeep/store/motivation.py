"""Episodes, and what each version has cost of the drift budgets."""

from datetime import datetime, timedelta

from msgspec import Struct

from soulkeep.governance.budgets import MONTH, UNNAMED_SESSION, WEEK, Account, Spent
from soulkeep.governance.episodes import Episode
from soulkeep.identity.layers import Layer
from soulkeep.store.table import Range, Table, where
from soulkeep.store.transaction import Transaction


class Charge(Struct, frozen=True, kw_only=True):
    """A rollback refunds nothing: the number did move."""

    id: str
    soul: str
    version: int
    at: datetime
    session: str | None
    layer: Layer
    name: str
    amount: int


CHARGES = Table("charges", Charge, "soul", "at", "session", "layer", "name", "amount")
EPISODES = Table("episodes", Episode, "soul", "seq", "at", "budgeted", "value", "session")


def spent(tx: Transaction, soul: str, session: str | None, now: datetime) -> dict[Account, Spent]:
    def last(span: timedelta) -> Range:
        return Range(low=now - span)

    month = _sums(tx, soul=soul, at=last(MONTH))
    week = _sums(tx, soul=soul, at=last(WEEK)) if month else {}
    lately = {} if session else {"at": last(UNNAMED_SESSION)}
    sitting = _sums(tx, soul=soul, session=session, **lately)
    return {
        account: Spent(sitting.get(account, 0), week.get(account, 0), month.get(account, 0))
        for account in month | sitting
    }


def _sums(tx: Transaction, **filters: object) -> dict[Account, int]:
    clause, values = where(filters)
    query = f"SELECT layer, name, SUM(amount) FROM charges WHERE {clause} GROUP BY layer, name"
    rows = tx.connection.execute(query, values)
    return {(Layer(layer), name): int(amount) for layer, name, amount in rows}
