"""The log as arrays of indices: what algorithms train on, and the histories that they score."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from situ.data.arrays import Bytes, Flags, Floats, Ints, Longs
from situ.data.context.dimensions import Dimensions
from situ.data.event_types import NEGATIVE, EventTypes
from situ.data.log import log_order


class Scale(NamedTuple):
    """The lowest and the highest rating."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


class History(NamedTuple):
    """One user's ratings and events, oldest first. The columns are those of `Interactions`."""

    items: Ints
    conditions: Ints
    """Rows × dimensions: each row's encoded situation."""
    keys: Longs
    ratings: Floats
    quantities: Floats
    types: Ints
    roles: Bytes
    baskets: Longs
    times: Longs
    dated: Flags

    def take(self, rows: NDArray[Any] | slice) -> "History":
        return History._make(column[rows] for column in self)

    def has_ratings(self) -> bool:
        return not np.isnan(self.ratings).all()

    def extended(self, later: "History") -> "History":
        """With rows that arrived later, each put in its place by time."""
        columns: Iterable[Any] = zip(self, later, strict=True)
        both = History._make(map(np.concatenate, columns))
        return both.take(log_order(both.times, both.ratings, (both.items, both.keys)))


@dataclass(frozen=True)
class Interactions:
    """Every rating and event, sorted by user, then by time, then by arrival.

    Repeated events are separate rows. A user has at most one rating of an item per situation.
    """

    users: Ints
    items: Ints
    """Items are numbered from the one with the most rows down, so the lower index wins a tie."""
    situations: Ints
    """Each row's line in `conditions`."""
    keys: Longs
    """Each row's situation as it was sent, unused dimensions included: `situation_key`."""
    ratings: Floats
    """NaN for an event."""
    quantities: Floats
    """An event's quantity or play count, always positive; 1 for a rating."""
    types: Ints
    """Positions in `event_types.names`; UNKNOWN for a rating, and for no type or a new one."""
    roles: Bytes
    """GOAL, INTEREST or NEGATIVE. A rating is a GOAL whatever its value."""
    baskets: Longs
    """A key that a user's rows of one order, session or moment share, or NO_BASKET."""
    times: Longs
    """Unix microseconds. An undated row's time only gives its order, and says nothing of trends."""
    dated: Flags
    """Whether the row came with a timestamp."""
    conditions: Ints
    """Distinct situations × dimensions, encoded by `dimensions`."""
    dimensions: Dimensions
    event_types: EventTypes
    attributes: Ints
    """Items × width: each item's numbered (attribute, value) pairs, padded with UNKNOWN."""
    n_users: int
    n_items: int
    scale: Scale
    liked: float
    """The rating from which an item counts as liked."""

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def starts(self) -> Longs:
        """User u owns the rows from `starts[u]` up to `starts[u + 1]`."""
        return np.searchsorted(self.users, np.arange(self.n_users + 1, dtype=np.int32))

    @cached_property
    def end(self) -> int:
        """The time of the latest dated row or, with none, of the latest row."""
        return int((self.times[self.dated] if self.dated.any() else self.times).max(initial=0))

    def history(self, user: int) -> History:
        rows = slice(self.starts.item(user), self.starts.item(user + 1))
        return History(
            self.items[rows],
            self.conditions.take(self.situations[rows], axis=0),
            self.keys[rows],
            self.ratings[rows],
            self.quantities[rows],
            self.types[rows],
            self.roles[rows],
            self.baskets[rows],
            self.times[rows],
            self.dated[rows],
        )

    def take(self, rows: NDArray[Any]) -> Self:
        """Some of the rows, with every index unchanged."""
        columns = ("users", "items", "situations", *History._fields[2:])
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def rated(self) -> Self:
        """The rows that hold a rating."""
        rated = ~np.isnan(self.ratings)
        return self if rated.all() else self.take(rated)

    def positive(self) -> Flags:
        """Per row, whether it is a liked rating or an event that is not negative."""
        positive: Flags = ~(self.ratings < self.liked) & (self.roles != NEGATIVE)
        return positive
