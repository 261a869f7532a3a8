"""Loading a file's rows, all or nothing, without undoing anything that happened since."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa
from sqlalchemy import Connection, select

from situ.data.arrays import Longs
from situ.data.ratings import Scale
from situ.data.scales import check_scale, guess_scale
from situ.data.table import Table
from situ.data.values import digest, microseconds, situation_key
from situ.errors import InvalidInput
from situ.storage import changes, context, scale
from situ.storage.database import Database, insert, insert_new
from situ.storage.tables import Name, erasures, events, imports, ratings

_CHUNK_ROWS = 100_000
_NULL: Any = None

_staged = sa.Table(
    "staged",
    sa.MetaData(),
    sa.Column("user_id", Name),
    sa.Column("item_id", Name),
    sa.Column("situation_id", sa.BigInteger),
    sa.Column("rating", sa.Double),
    sa.Column("id", sa.BigInteger),
    sa.Column("timestamp", sa.BigInteger),
    sa.Column("utc_offset", sa.SmallInteger),
    sa.Column("user_key", sa.BigInteger),
    prefixes=["TEMPORARY"],
)


@dataclass
class Imported:
    """What became of a file's rows. The four counts after `rows` add up to it."""

    rows: int
    seen_before: int
    """The file's first rows, where they are those of an earlier import."""
    repeats: int
    """Replaced by a later row of the same file."""
    stored: int
    superseded: int
    """Already stored, or since replaced, deleted or erased."""
    scale: Scale | None
    new_dimensions: list[str]


def import_table(
    database: Database, table: Table, bounds: Scale | None = None, dry_run: bool = False
) -> Imported:
    """Store ratings, or events if the table has no ratings. `bounds` sets the scale."""
    if not len(table):
        raise InvalidInput("The file has no rows.")
    keys = np.array([situation_key(situation) for situation in table.contexts], np.int64)
    rated = "rating" in table.rows
    content = _content(table, keys)
    if not rated:
        table = replace(table, rows=table.rows.assign(id=_event_ids(content)))
    prefixes = _fingerprints(content)
    with database.reading() as tx:
        seen = _seen_before(tx, prefixes)
        _settle_scale(tx, table, bounds)  # Refuse before the long part.
    rest = replace(table, rows=table.rows.iloc[seen:])
    fresh = rest.latest() if rated else rest

    with database.staged(_staged, _staged_rows(fresh, keys)) as tx:
        if bounds := _settle_scale(tx, table, bounds):
            scale.put(tx, bounds)
        used = {int(keys[k]): table.contexts[k] for k in fresh.rows["situation"].unique()}
        new_dimensions = context.register(tx, used, table.dimensions if used else ())
        merge = _merge_ratings(tx) if rated else _merge(tx, events).on_conflict_do_nothing()
        stored = tx.execute(merge.execution_options(preserve_rowcount=True)).rowcount
        if stored:
            changes.record(tx, fresh.rows["user"].unique().tolist())
        insert_new(tx, imports, [{"fingerprint": int(prefixes[-1]), "length": len(table)}])
        if dry_run:
            tx.rollback()
    repeats = len(rest) - len(fresh)
    return Imported(len(table), seen, repeats, stored, len(fresh) - stored, bounds, new_dimensions)


def _settle_scale(tx: Connection, table: Table, bounds: Scale | None) -> Scale | None:
    if "rating" not in table.rows:
        return bounds
    if bounds := bounds or scale.chosen(tx):
        check_scale(table.rows["rating"], bounds)
        return bounds
    return guess_scale(table.rows["rating"])


def _content(table: Table, keys: Longs) -> "pd.Series[int]":
    """A hash of what each row says."""
    said = table.rows.filter(["user", "item", "rating", "timestamp"])
    said = said.assign(situation=keys[table.rows["situation"]])
    return pd.util.hash_pandas_object(said, index=False).reset_index(drop=True)


def _fingerprints(content: "pd.Series[int]") -> Longs:
    """A hash of the first k + 1 rows, for every k."""
    return pd.util.hash_pandas_object(content, index=True).to_numpy().cumsum().view(np.int64)


def _event_ids(content: "pd.Series[int]") -> Longs:
    """The same id for the same event in any file; equal rows are told apart by their count."""
    counted = pd.DataFrame({"content": content, "nth": content.groupby(content).cumcount()})
    return pd.util.hash_pandas_object(counted, index=False).to_numpy().view(np.int64)


def _seen_before(tx: Connection, prefixes: Longs) -> int:
    earlier = tx.execute(select(imports).where(imports.c.length <= len(prefixes)))
    return max((n for fingerprint, n in earlier if prefixes[n - 1] == fingerprint), default=0)


def _staged_rows(table: Table, keys: Longs) -> Iterator[tuple[Any, ...]]:
    """The rows in key order, in which an index takes them fastest."""
    rows = table.rows.assign(situation_id=keys[table.rows["situation"]])
    user_keys = np.array(list(map(digest, rows["user"].cat.categories)), np.int64)
    rows = rows.assign(user_id=rows["user"], item_id=rows["item"])
    rows = rows.assign(user_key=user_keys[rows["user"].cat.codes])
    rows = rows.sort_values(["user", "id"] if "id" in rows else ["user", "item", "situation_id"])
    for start in range(0, len(rows), _CHUNK_ROWS):
        chunk = rows.iloc[start : start + _CHUNK_ROWS]
        columns = [
            chunk[name].to_numpy(object, na_value=_NULL) if name in chunk else [None] * len(chunk)
            for name in _staged.c.keys()  # noqa: SIM118
        ]
        yield from zip(*columns, strict=True)


def _merge(tx: Connection, target: sa.Table) -> Any:
    """INSERT the staged rows, but for what erased users did before their erasure."""
    erased = sa.exists().where(
        erasures.c.user_key == _staged.c.user_key,
        _staged.c.timestamp.is_(None) | (_staged.c.timestamp <= erasures.c.erased_at),
    )
    now = sa.literal(microseconds(datetime.now(UTC)), sa.BigInteger)
    values: dict[str, Any] = dict(_staged.c.items()) | {
        "timestamp": sa.func.coalesce(_staged.c.timestamp, now),
        "imported": sa.true(),
        "change": sa.literal(changes.upcoming(tx), sa.BigInteger),
    }
    names = target.c.keys()
    return insert(tx, target).from_select(names, select(*[values[n] for n in names]).where(~erased))


def _merge_ratings(tx: Connection) -> Any:
    """A row replaces a rating that it is dated after, or corrects one that came from a file."""
    statement = _merge(tx, ratings)
    new, old = statement.excluded, ratings.c
    dated_later = new.utc_offset.is_not(None) & (new.timestamp > old.timestamp)
    corrects = old.imported & (new.timestamp >= old.timestamp) & (new.rating != old.rating)
    return statement.on_conflict_do_update(
        index_elements=ratings.primary_key, set_=dict(new.items()), where=dated_later | corrects
    )
