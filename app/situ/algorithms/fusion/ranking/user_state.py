"""A query as the feature groups read it: the age, preference and vote of each recent row.

Its size is bounded, however long the history is.
"""

from typing import NamedTuple

import numpy as np

from situ.algorithms.base import Query
from situ.algorithms.fusion.ranking.condition_similarity import ConditionSimilarity, compare
from situ.algorithms.fusion.ranking.feedback import Feedback, preferences_of
from situ.algorithms.fusion.ranking.training_log import DAY
from situ.data.arrays import Flags, Floats, Ints, Longs
from situ.data.interactions import History
from situ.data.log import NO_BASKET
from situ.numerics.jit import inner, kernel

HORIZONS = ("latest", "recent", "lasting")
N_HORIZONS = len(HORIZONS)
LASTING, AGAINST = N_HORIZONS - 1, N_HORIZONS
"""Columns of `UserState.votes`."""

_DECAYS = (0.5 ** (2 / np.array([1, 4, 64]))).astype(np.float32)
"""Per basket, the square of the decay at each horizon: half-lives of 1, 4 and 64 baskets."""
_LATEST_ROWS = 2000
_VOTERS = 64


class UserState(NamedTuple):
    """A user's latest rows, oldest first, as they look from one moment and situation."""

    history: History
    skipped: int
    """How many earlier rows the query's history has."""
    situation: Ints
    moment: int
    ratings: Floats
    """In standard deviations from the mean of all ratings; NaN for an event."""
    preferences: Floats
    baskets_ago: Ints
    """0 for the rows of the latest basket."""
    days_ago: Floats
    """With long pauses shortened: see `StateReader.longest_pause`."""
    differences: Ints
    """The number of dimensions in which the row's situation differs from the query's."""
    similarities: Floats
    """The learned similarity of the two situations."""
    voters: Ints
    """Per distinct item that votes for others, its latest row. The latest item comes first."""
    voter_items: Ints
    votes: Floats
    """Voters × (each horizon, then against). Each column has a length of at most 1."""


class StateReader(NamedTuple):
    """What it takes to turn a query into a `UserState`."""

    n_items: int
    feedback: Feedback
    similarity: ConditionSimilarity
    longest_pause: float
    """In days. A longer time between two of a user's rows, or since the last, counts as this
    long, so that a log which ended years ago looks like what the ranker was trained on. It
    is 0 for a ranker that was not trained by time."""

    def read(self, query: Query) -> UserState:
        state = read_state(self, latest_rows(query), query.situation, query.moment)
        return state._replace(skipped=len(query.history.items) - len(state.history.items))


def latest_rows(query: Query) -> History:
    """The part of a history that the ranker reads."""
    rows = query.history
    return rows.take(slice(-_LATEST_ROWS, None)) if len(rows.items) > _LATEST_ROWS else rows


@kernel
def read_state(reader: StateReader, rows: History, situation: Ints, moment: int) -> UserState:
    """The state from a user's `latest_rows`, the same way in training and in serving."""
    n_items, feedback, similarity, longest_pause = reader
    preferences = preferences_of(feedback, rows.ratings, rows.roles, rows.types)
    baskets, days = _ages(rows.baskets, rows.times, rows.dated, moment, longest_pause)
    differences, similarities = compare(similarity, situation, rows.conditions)
    ratings = np.empty(len(days), np.float32)
    for row in range(len(ratings)):
        ratings[row] = (rows.ratings[row] - feedback.mean) / feedback.spread
    by_row = (ratings, preferences, baskets, days, differences, similarities)
    voters, voter_items, votes = _votes(rows.items, preferences, baskets, similarities, n_items)
    return UserState(rows, 0, situation, moment, *by_row, voters, voter_items, votes)


@inner
def _ages(
    baskets: Longs, times: Longs, dated: Flags, moment: int, longest_pause: float
) -> tuple[Ints, Floats]:
    """Each row's age in baskets and in days. An undated row is as old as the next dated one.

    Undated rows are baskets of their own only for a ranker that was trained by time. Another has
    not learned what their order is worth, and a file's order is often arbitrary.
    """
    n = len(baskets)
    baskets_ago, days_ago = np.empty(n, np.int32), np.empty(n, np.float32)
    count, days = 0, 0.0
    for row in range(n - 1, -1, -1):
        if row < n - 1 and (dated[row + 1] or longest_pause > 0):
            count += baskets[row] == NO_BASKET or baskets[row] != baskets[row + 1]
        if dated[row] and times[row] < moment:
            days += min((moment - times[row]) / DAY, longest_pause)
            moment = times[row]
        baskets_ago[row], days_ago[row] = count, days
    return baskets_ago, days_ago


@inner
def _votes(
    items: Ints, preferences: Floats, baskets_ago: Ints, similarities: Floats, n_items: int
) -> tuple[Ints, Ints, Floats]:
    """An item's vote is the root of the sum of its rows' preferences, decayed by their age.

    A dislike cancels the item's earlier rows, and makes it vote against its neighbours.
    """
    places = np.zeros(n_items, np.uint8)  # One more than each item's place among the voters.
    voters, voter_items = np.empty(_VOTERS, np.int32), np.empty(_VOTERS, np.int32)
    votes = np.zeros((_VOTERS, N_HORIZONS + 1), np.float32)
    decays = np.ones(N_HORIZONS, np.float32)
    size = age = 0
    for row in range(len(items) - 1, -1, -1):
        if baskets_ago[row] != age:
            age = baskets_ago[row]
            for horizon in range(N_HORIZONS):
                decays[horizon] = max(decays[horizon] * _DECAYS[horizon], np.float32(1e-18))
        item = np.uint32(items[row])
        if not places[item] and size < _VOTERS:
            voters[size], voter_items[size], places[item] = row, item, size + 1
            votes[size, AGAINST] = preferences[row] < 0
            size += 1
        place = places[item] - 1
        if place >= 0 and preferences[row] > 0 and not votes[place, AGAINST]:
            weight = np.float32(
                preferences[row] * preferences[row] * (0.2 + 0.8 * similarities[row])
            )
            for horizon in range(N_HORIZONS):
                votes[place, horizon] += weight * decays[horizon]
    for column in range(N_HORIZONS + 1):
        total = np.float32(0.1)
        for place in range(size):
            total += votes[place, column]
        for place in range(size):
            votes[place, column] = np.sqrt(votes[place, column] / total)
    return voters[:size], voter_items[:size], votes[:size]
