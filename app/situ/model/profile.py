"""A user as one model sees them: a history of bounded length, and all that they ever had."""

from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from situ.data.arrays import Bytes, Flags, Ints, Longs
from situ.data.encoding import Encoder
from situ.data.event_types import GOAL, NEGATIVE
from situ.data.interactions import History
from situ.data.log import Log, log_order
from situ.data.values import Context, Exclude, situation_key
from situ.data.vocabulary import UNKNOWN
from situ.numerics.jit import kernel

LATEST_EVENTS, LATEST_RATINGS = 2_000, 10_000
"""How much of a history is kept whole as it grows."""

_SLACK = 250
"""A history may outgrow its bounds by this many rows, so that it is seldom trimmed."""

_ANY = -(2**63)
"""Stands for any situation, and for any time."""


class Profile(NamedTuple):
    user: int
    """The user's index in training, or UNKNOWN."""
    history: History
    """What algorithms read: their rows on warm items."""
    unscored: History
    """For exclusion alone: rows trimmed from the history, and those on cold items."""
    unknown: History
    """Likewise their rows on items that the model has never heard of, numbered by `unknown_ids`."""
    unknown_ids: tuple[str, ...] = ()

    def extended(self, log: Log, encoder: Encoder, n_warm: int) -> Self:
        """With the rows of a log, which arrived after those that it has."""
        log = log.take(log.order())
        rows = encoder.history(log)
        _, history, unscored, unknown, ids = self
        if (cold := rows.items >= n_warm).any():
            unscored = _distinct(unscored.extended(rows.take(cold)))
        if (new := rows.items == UNKNOWN).any():
            numbers = {name: k for k, name in enumerate(ids)}
            names = (log.items.values[code] for code in log.items.codes[new])
            items = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)
            unknown = _distinct(unknown.extended(rows.take(new)._replace(items=items)))
            ids = tuple(numbers)
        history = history.extended(rows.take(~(cold | new)))
        if len(history.items) > LATEST_EVENTS + _SLACK:
            old = _beyond_bounds(history)
            if np.count_nonzero(old) > _SLACK:
                unscored = _distinct(unscored.extended(history.take(old)))
                history = history.take(~old)
        return type(self)(self.user, history, unscored, unknown, ids)

    def n_rows(self) -> int:
        """How many rows it holds."""
        return len(self.history.items) + len(self.unscored.items) + len(self.unknown.items)

    def strike(
        self, items: Flags, context: Context, exclude: Exclude, since: int | None
    ) -> set[str]:
        """Unflag the items that the user has had, and name those that the model has no number for.

        The rows from the time `since` on count: for `new` ratings and goal events, for `rated`
        negative events too, and for `situation` those of `rated` that are in this situation.
        """
        also = GOAL if exclude == "new" else NEGATIVE
        key = situation_key(context) if exclude == "situation" else _ANY
        start = _ANY if since is None else since

        def strike_from(flags: Flags, rows: History) -> None:
            _strike(flags, rows.items, rows.roles, rows.keys, rows.times, also, key, start)

        strike_from(items, self.history)
        if len(self.unscored.items):
            strike_from(items, self.unscored)
        if not self.unknown_ids:
            return set()
        strike_from(unknown := np.ones(len(self.unknown_ids), bool), self.unknown)
        return set(compress(self.unknown_ids, ~unknown))


@kernel
def _strike(
    flags: Flags,
    items: Ints,
    roles: Bytes,
    keys: Longs,
    times: Longs,
    also: int,
    key: int,
    start: int,
) -> None:
    for row, item in enumerate(items):
        counts = (roles[row] == GOAL or roles[row] == also) and times[row] >= start
        if counts and (key == _ANY or keys[row] == key):
            flags[item] = False


def _beyond_bounds(history: History) -> Flags:
    """Per row, whether too many later ones of its kind, event or rating, follow it."""
    events = np.isnan(history.ratings)
    later_events, later_ratings = (rows[::-1].cumsum()[::-1] for rows in (events, ~events))
    return np.where(events, later_events > LATEST_EVENTS, later_ratings > LATEST_RATINGS)


def _distinct(rows: History) -> History:
    """The latest row per item, situation and role, which is all that exclusion needs."""
    as_ratings = np.zeros(len(rows.items))  # Of which a later one replaces an earlier one.
    return rows.take(log_order(rows.times, as_ratings, (rows.items, rows.keys, rows.roles)))
