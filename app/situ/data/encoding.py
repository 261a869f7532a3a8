"""From a table of names to arrays of indices."""

from typing import Any

import numpy as np
import pandas as pd

from situ.data.arrays import Ints
from situ.data.dimensions import Dimensions
from situ.data.ratings import Ratings, Scale
from situ.data.table import IDENTITY, Table
from situ.data.values import situation_key
from situ.data.vocabulary import Vocabulary
from situ.errors import InvalidInput, UnknownDimension


def encode(
    table: Table,
    dimensions: list[str] | None = None,
    scale: tuple[float, float] | None = None,
    liked: float | None = None,
) -> tuple[Ratings, Vocabulary, Vocabulary]:
    """The ratings, their users and their items. Of repeated ratings the latest is kept."""
    if not len(table):
        raise InvalidInput("There are no ratings to learn from.")
    for name in dimensions or ():
        if name not in table.dimensions:
            raise UnknownDimension(name, table.dimensions)
    rows = table.latest().rows if "rating" in table.rows else _count_events(table)
    users, user_names = _by_frequency(rows["user"])
    items, item_names = _by_frequency(rows["item"])
    sent, present = pd.factorize(rows["situation"], sort=True)
    contexts = [table.contexts[number] for number in present]
    used = Dimensions.collect(table.dimensions if dimensions is None else dimensions, contexts)
    conditions, situations = np.unique(used.encode_all(contexts), axis=0, return_inverse=True)

    order = np.argsort(users, kind="stable")
    sent = sent[order]
    bounds, liked = _levels(rows["rating"].dropna(), scale, liked)
    counts = rows["count"].to_numpy() if "count" in rows else np.zeros(len(rows))
    ratings = Ratings(
        users=users[order],
        items=items[order],
        situations=situations.astype(np.int32)[sent],
        values=rows["rating"].to_numpy(np.float32)[order],
        counts=counts.astype(np.float32)[order],
        keys=np.array([situation_key(context) for context in contexts], np.int64)[sent],
        conditions=conditions,
        dimensions=used,
        traits=np.empty((len(item_names), 0), np.int32),
        n_users=len(user_names),
        n_items=len(item_names),
        scale=bounds,
        liked=float(np.float32(liked)),  # Rounded as the ratings are, so that equal stays equal.
    )
    return ratings, user_names, item_names


def _count_events(table: Table) -> pd.DataFrame:
    counted = table.rows.groupby(IDENTITY, sort=False).size().reset_index(name="count")
    return counted.assign(rating=np.nan)


def _by_frequency(column: "pd.Series[Any]") -> tuple[Ints, Vocabulary]:
    """Number a categorical column's names from the most frequent down, and then by name."""
    counts = column.value_counts(sort=False)
    counts.index = counts.index.astype("str")
    ordered = counts[counts > 0].sort_index().sort_values(ascending=False, kind="stable")
    names = Vocabulary(ordered.index.tolist())
    return names.encode(column.cat.categories.tolist())[column.cat.codes.to_numpy()], names


def _levels(
    ratings: "pd.Series[float]", scale: tuple[float, float] | None, liked: float | None
) -> tuple[Scale, float]:
    """The scale, and the rating from which an item is liked."""
    if ratings.empty:
        return Scale(1.0, 1.0), 1.0
    found = Scale(float(ratings.min()), float(ratings.max()))
    bounds = Scale(*scale) if scale else found
    if found.low < bounds.low or found.high > bounds.high:
        raise InvalidInput(f"The ratings run from {found}, outside the scale {bounds}.", "scale")
    if liked is not None and scale and liked > bounds.high:
        raise InvalidInput(f"liked is {liked:g}, above the scale {bounds}.", "liked")
    return bounds, float(ratings.mean()) if liked is None else liked
