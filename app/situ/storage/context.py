"""Dimensions, their conditions, and the situations that they make."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy import Connection, delete, func, select

from situ import limits
from situ.data.context.bins import binned, guess_kind
from situ.data.values import Context, Kind, clean_context, situation_key
from situ.errors import Conflict, InvalidInput, NotFound
from situ.storage import changes, log
from situ.storage.database import insert, insert_new
from situ.storage.experiments import placements
from situ.storage.imports import import_records
from situ.storage.tables import (
    conditions,
    dimensions,
    events,
    ratings,
    replaced_ratings,
    situations,
)

_KINDS = select(dimensions).order_by(dimensions.c.name)
_KNOWN = select(situations.c.id).where(situations.c.id.in_(sa.bindparam("keys", expanding=True)))

_moves = sa.Table(
    "moves",
    sa.MetaData(),
    sa.Column("old_id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("new_id", sa.BigInteger),
    prefixes=["TEMPORARY"],
)


@dataclass
class Condition:
    name: str
    count: int


@dataclass
class Dimension:
    name: str
    conditions: list[Condition]
    kind: Kind | None = None
    """As declared or, if its values are put into bins, as found."""


def all_dimensions(tx: Connection) -> dict[str, Kind | None]:
    """Each with its kind, where one is declared."""
    return {row.name: row.kind for row in tx.execute(_KINDS)}


def declare(tx: Connection, name: str, kind: Kind) -> None:
    """Say what a dimension holds, adding it if it is new."""
    if all_dimensions(tx).get(name) != kind:
        register(tx, {}, [name])
        tx.execute(sa.update(dimensions).where(dimensions.c.name == name).values(kind=kind))
        changes.record(tx)


def all_situations(tx: Connection) -> dict[int, Context]:
    return {row.id: row.context for row in tx.execute(select(situations))}


def known_situations(tx: Connection, keys: Collection[int]) -> set[int]:
    return set(tx.scalars(_KNOWN, {"keys": list(keys)}))


def register(
    tx: Connection, contexts: Mapping[int, Context], columns: Iterable[str] = ()
) -> list[str]:
    """Store situations by key, and return the new dimensions. Past a limit, nothing is stored."""
    new_dimensions, new_conditions = _additions(tx, contexts.values(), dict.fromkeys(columns))
    insert_new(tx, dimensions, [{"name": name} for name in new_dimensions])
    insert_new(tx, conditions, new_conditions)
    insert_new(tx, situations, [{"id": key, "context": c} for key, c in contexts.items()])
    return new_dimensions


def check(
    tx: Connection, contexts: Iterable[Context], columns: Mapping[str, Kind | None]
) -> list[str]:
    """What `register` would return or raise, had the columns been declared with these kinds."""
    return _additions(tx, contexts, columns)[0]


def _additions(
    tx: Connection, contexts: Iterable[Context], columns: Mapping[str, Kind | None]
) -> tuple[list[str], list[dict[str, str]]]:
    """The dimensions and the conditions that are not stored yet."""
    sent: dict[str, set[str]] = defaultdict(set, {name: set() for name in columns})
    for context in contexts:
        for name, condition in context.items():
            sent[name].add(condition)
    known = all_dimensions(tx)
    new_dimensions = [name for name in sent if name not in known]
    if len(known) + len(new_dimensions) > limits.DIMENSIONS:
        raise InvalidInput(f"There can be at most {limits.DIMENSIONS} dimensions.", "context")
    new_conditions = []
    for name, names in sent.items():
        if (columns.get(name) or known.get(name)) not in (None, "category"):
            continue
        stored = set(tx.scalars(select(conditions.c.name).where(conditions.c.dimension == name)))
        if len(stored | names) > limits.CONDITIONS:
            raise InvalidInput(
                f"The dimension {name!r} can have at most {limits.CONDITIONS:,} conditions, "
                "unless it is declared a number, a time or a place.",
                f"context.{name}",
            )
        new_conditions += [{"dimension": name, "name": new} for new in names - stored]
    return new_dimensions, new_conditions


def used_situations(tx: Connection) -> list[tuple[Context, int]]:
    """The situations of the stored ratings and events, each with its number of rows."""
    contexts = all_situations(tx)
    counts = select(log.ROWS.c.situation, func.count()).group_by(log.ROWS.c.situation)
    return [(contexts[key], count) for key, count in tx.execute(counts)]


def describe(tx: Connection) -> list[Dimension]:
    """Each dimension's conditions with their numbers of ratings and events, commonest first.

    Numbers, times and places are given as bins, since a single value can point to a single user.
    """
    kinds = all_dimensions(tx)
    counts: dict[str, Counter[str]] = {name: Counter() for name in kinds}
    for context, count in used_situations(tx):
        for name, condition in context.items():
            counts[name][condition] += count
    found = []
    for name, declared in kinds.items():
        kind = declared or guess_kind(name, counts[name])
        named = declared if kind == "category" else kind
        found.append(Dimension(name, _commonest(binned(kind, counts[name])), named))
    return found


def _commonest(counts: Counter[str]) -> list[Condition]:
    names = sorted(counts, key=lambda name: (-counts[name], name))
    return [Condition(name, counts[name]) for name in names[: limits.CONDITIONS]]


def example_conditions(tx: Connection) -> list[Context]:
    """Two situations that differ in one dimension, for a first request."""
    first = select(conditions.c.dimension).group_by(conditions.c.dimension).having(func.count() > 1)
    name = tx.scalar(first.order_by(conditions.c.dimension).limit(1))
    two = (
        select(conditions)
        .where(conditions.c.dimension == name)
        .order_by(conditions.c.name)
        .limit(2)
    )
    return [{row.dimension: row.name} for row in tx.execute(two)] or [{}]


def forget(tx: Connection, name: str) -> bool:
    """Delete a dimension's name and conditions. Returns whether there was such a dimension."""
    tx.execute(delete(conditions).where(conditions.c.dimension == name))
    return bool(tx.execute(delete(dimensions).where(dimensions.c.name == name)).rowcount)


def drop(tx: Connection, name: str) -> None:
    """Take a dimension out of every row. Of ratings that differed only in it, the latest stays."""
    if import_records.unfinished(tx):
        raise Conflict("A dimension cannot be dropped while an import is under way.")
    for placement, stored in placements.all_placements(tx).items():
        for fields in (stored.request, *(arm.request for arm in stored.experiments[-1].arms)):
            if name in clean_context(fields.get("context")):
                raise Conflict(f"The placement {placement!r} names {name!r}; change it first.")
    if not forget(tx, name):
        raise NotFound(f"There is no context dimension {name!r}.")
    reduced = {
        key: {other: condition for other, condition in context.items() if other != name}
        for key, context in all_situations(tx).items()
        if name in context
    }
    moves = [{"old_id": key, "new_id": situation_key(c)} for key, c in reduced.items()]
    register(tx, {situation_key(context): context for context in reduced.values()})
    _moves.create(tx)
    insert_new(tx, _moves, moves)
    old = select(_moves.c.old_id)
    users = [select(t.c.user_id).where(t.c.situation_id.in_(old)) for t in (ratings, events)]
    changes.record(tx, tx.scalars(sa.union(*users)).all(), rewritten=True)
    _move_ratings(tx)
    moved = sa.update(events).where(events.c.situation_id == _moves.c.old_id)
    tx.execute(moved.values(situation_id=_moves.c.new_id))
    for table in (ratings, replaced_ratings):
        tx.execute(delete(table).where(table.c.situation_id.in_(old)))
    tx.execute(delete(situations).where(situations.c.id.in_(old)))
    _moves.drop(tx)


def _move_ratings(tx: Connection) -> None:
    """Copy to each new situation the latest rating, or failing that a mark of deletion."""
    kept = [column for column in ratings.c if column.name != "situation_id"]
    place = func.row_number().over(
        partition_by=[ratings.c.user_id, ratings.c.item_id, _moves.c.new_id],
        order_by=[ratings.c.rating.is_(None), ratings.c.timestamp.desc(), ratings.c.change.desc()],
    )
    moved = (
        select(*kept, _moves.c.new_id.label("situation_id"), place.label("place"))
        .join_from(ratings, _moves, ratings.c.situation_id == _moves.c.old_id)
        .subquery()
    )
    names = ratings.c.keys()
    copy = insert(tx.dialect.name, ratings).from_select(
        names, select(*moved.c[*names]).where(moved.c.place == 1)
    )
    new = copy.excluded
    later = ratings.c.rating.is_(None) | (new.timestamp > ratings.c.timestamp)
    tx.execute(
        copy.on_conflict_do_update(
            index_elements=ratings.primary_key,
            set_=dict(new.items()),
            where=new.rating.is_not(None) & later,
        )
    )
