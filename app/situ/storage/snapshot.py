"""All the data at one moment, for a training, an export or a backup."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from situ.data.interactions import Scale
from situ.data.items import Item
from situ.data.table import Table
from situ.data.values import Role
from situ.storage import catalogue, changes, context, event_types, log, row_frames, scale

_LEARNED_FROM = ("user", "item", "situation", "rating", "type", "value", "basket")
_TIMES = ("timestamp", "utc_offset", *log.ARRIVAL)
_NARROW_TYPES: dict[str, Any] = {"situation": "int32", "value": "float32", "utc_offset": "Int16"}


class Snapshot(NamedTuple):
    log: Table
    """Ratings and events in their order of arrival."""
    catalogue: list[Item]
    scale: Scale
    change: int
    roles: dict[str, Role]
    """The event types whose role an operator has declared."""


def take(tx: Connection) -> Snapshot:
    """Read all that a training needs."""
    query = select(*log.ROWS.c[*_LEARNED_FROM, *_TIMES])
    table = as_table(tx, row_frames.read(tx, query))
    _narrow(table.rows)
    return Snapshot(
        table,
        catalogue.all_items(tx),
        scale.get(tx),
        changes.current(tx),
        event_types.declared(tx),
    )


def _narrow(rows: pd.DataFrame) -> None:
    """Halve the memory of rows that are in order, since they are held throughout a fit."""
    for name in ("position", *(n for n in ("rating", "type", "basket") if not rows[n].count())):
        del rows[name]
    for name, kind in _NARROW_TYPES.items():
        rows[name] = rows[name].astype(kind)
    rows["change"] = pd.to_numeric(rows["change"], downcast="integer")


def as_table(tx: Connection, rows: pd.DataFrame) -> Table:
    """Stored rows in their order of arrival, with their situations spelled out."""
    contexts, dimensions = context.all_situations(tx), context.all_dimensions(tx)
    kinds = {name: kind for name, kind in dimensions.items() if kind}
    order = np.lexsort([rows[name].to_numpy() for name in reversed(log.ARRIVAL)])
    for name in rows.columns:  # In place, one at a time, since the log may fill half of the memory.
        rows[name] = rows[name].array.take(order)
    rows["situation"], keys = pd.factorize(rows["situation"])
    return Table(rows, [contexts[key] for key in keys.tolist()], list(dimensions), kinds)
