"""The change feed: whose history has changed since a given change number."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, Executable, bindparam, select, update

from situ.data.values import digest
from situ.storage.database import insert
from situ.storage.tables import changed_users, erasures, state

_CURRENT = select(state.c.change)
_ADVANCE = update(state).values(change=state.c.change + 1).returning(state.c.change)
_CHANGED = select(changed_users.c.user_key, changed_users.c.change).where(
    changed_users.c.change > bindparam("since")
)
_ERASED = select(erasures.c.user_key).where(erasures.c.change > bindparam("since"))


class Changes(NamedTuple):
    """Users by the digest of their id."""

    changed: dict[int, int]
    """Each with the number of their latest change."""
    erased: set[int]


def current(tx: Connection) -> int:
    change: int = tx.execute(_CURRENT).scalar_one()
    return change


def upcoming(tx: Connection) -> int:
    """The number that `record` will give to this transaction's change."""
    return current(tx) + 1


def record(tx: Connection, users: Iterable[str] = ()) -> int:
    """Announce a change to the data, and whose histories it touched."""
    change: int = tx.execute(_ADVANCE).scalar_one()
    if rows := [{"user_key": key, "change": change} for key in sorted(set(map(digest, users)))]:
        tx.execute(_touch(tx.dialect.name), rows)
    return change


def since(tx: Connection, change: int) -> Changes:
    changed = dict(tx.execute(_CHANGED, {"since": change}).all())
    return Changes(changed, set(tx.scalars(_ERASED, {"since": change})))


@cache
def _touch(dialect: str) -> Executable:
    statement = insert(dialect, changed_users)
    return statement.on_conflict_do_update(
        index_elements=["user_key"], set_={"change": statement.excluded.change}
    )
