"""The change feed: whose history has changed since a given change number."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from situ.data.values import digest
from situ.storage.database import insert
from situ.storage.tables import changed_users, erasures, state

_CURRENT = select(state.c.change)
_ADVANCE = update(state).values(change=state.c.change + 1)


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
    tx.execute(_ADVANCE)
    change = current(tx)
    if rows := [{"user_key": key, "change": change} for key in sorted(set(map(digest, users)))]:
        touch = insert(tx, changed_users)
        tx.execute(
            touch.on_conflict_do_update(index_elements=["user_key"], set_={"change": change}), rows
        )
    return change


def since(tx: Connection, change: int) -> Changes:
    changed = tx.execute(select(changed_users).where(changed_users.c.change > change))
    erased = tx.scalars(select(erasures.c.user_key).where(erasures.c.change > change))
    return Changes({key: number for key, number in changed}, set(erased))  # noqa: C416
