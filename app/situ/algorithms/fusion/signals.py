"""From a history and a situation to a shortlist of items, and what speaks for each of them.

Training and serving both call `shortlist`, so the weights are learned on exactly what they will
be applied to. The work grows with the history, up to a bound, and hardly with the catalogue.
"""

import math
from typing import NamedTuple

import numpy as np

from situ.algorithms.compiled import kernel
from situ.algorithms.fusion.facets import values_in
from situ.algorithms.fusion.lifts import Lifts, log_lifts
from situ.algorithms.fusion.neighbours import RIDGE, WALK, Neighbours
from situ.algorithms.selection import top
from situ.data.arrays import Flags, Floats, Ints
from situ.data.ratings import History
from situ.data.vocabulary import UNKNOWN

LATEST_ROWS = 2000
LATEST_ITEMS = 128
"""How many of a user's items pass support to their neighbours."""

_FROM_HISTORY, _FROM_NEIGHBOURS, _FROM_SITUATION, _FROM_POPULAR = 40, 30, 16, 8

# What is tallied for each item in the history.
_ROWS, _LIKED, _EVENTS, _ALIKE, _NEAREST, _WEIGHT, _RATING, _BEST, _BARE, _HERE = range(10)
# The ways in which those items are weighted when they support their neighbours.
_PLAIN, _BY_SITUATION, _BY_RATING, _BY_SAME = range(4)

RULE = {
    "users": 0.0, "rows": 0.0, "liked rows": 0.7, "mean rating": 0.3,
    "lift": 1.0, "pair lift": 1.0,
    "ridge": 1.0, "ridge by situation": 0.0, "ridge by rating": 1.0, "ridge in situation": 0.0,
    "walk": 0.3, "walk by situation": 0.0, "walk by rating": 0.0, "walk in situation": 0.0,
    "known": 0.0, "own rows": 0.0, "own liked": 0.0, "own events": 0.3, "own alike": 0.0,
    "own nearest": 0.0, "own rating": 1.0, "own best": 0.0, "own bare": 0.0, "own covers": 0.0,
    "history items": 0.0, "history repeats": 0.0, "history rating": 0.0, "history here": 0.0,
    "situation known": 0.0,
}  # fmt: skip
"""The signals in order, each with its weight before anything is learned."""
_N_SIGNALS = len(RULE)


class Catalogue(NamedTuple):
    """What the rows say about the items."""

    standing: Floats
    """Items × (log users, log rows, log liked rows, damped mean rating)."""
    lifts: Lifts
    neighbours: Neighbours
    liked: float
    mean: float
    spread: float
    """Ratings are read in standard deviations from the mean."""


class _Evidence(NamedTuple):
    """What a history says about the items in it, which come first, and about their neighbours."""

    items: Ints
    places: Ints
    """Per item of the catalogue, its place in `items`. The empty place 0 is the default."""
    own: Floats
    covered: Flags
    support: Floats
    totals: Floats


@kernel
def _weigh(catalogue: Catalogue, history: History, situation: Ints) -> _Evidence:
    rated, conditions, values, counts, _ = history
    near = catalogue.neighbours.items
    n_rows = min(len(rated), LATEST_ROWS)
    room = 2 + min(len(near), n_rows + min(n_rows, LATEST_ITEMS) * 2 * near.shape[2])
    items, places = np.zeros(room, np.int32), np.zeros(len(near), np.int32)
    own = np.zeros((n_rows + 1, 10), np.float32)
    covered = np.zeros((n_rows + 1, len(situation)), np.bool_)
    size = 1
    for row in range(len(rated) - 1, len(rated) - 1 - n_rows, -1):
        if not places[rated[row]]:
            items[size], places[rated[row]] = rated[row], size
            own[size, _BEST] = -3
            size += 1
        place = places[rated[row]]
        differing, bare = 0, True
        for t in range(len(situation)):
            differing += conditions[row, t] != situation[t]
            bare &= conditions[row, t] == UNKNOWN
            covered[place, t] |= conditions[row, t] == situation[t]
        alike = np.exp(-np.float32(differing))
        rating = 0.0 if np.isnan(values[row]) else (values[row] - catalogue.mean) / catalogue.spread
        own[place, _ROWS] += 1
        own[place, _LIKED] += not values[row] < catalogue.liked
        own[place, _EVENTS] += counts[row]
        own[place, _ALIKE] += alike
        own[place, _NEAREST] = max(own[place, _NEAREST], alike)
        own[place, _WEIGHT] += alike + 1e-6
        own[place, _RATING] += (alike + 1e-6) * rating
        own[place, _BEST] = max(own[place, _BEST], rating)
        own[place, _BARE] += bare
        own[place, _HERE] += differing == 0
    return _spread(catalogue.neighbours, items, places, own[:size], covered)


@kernel
def _spread(
    neighbours: Neighbours, items: Ints, places: Ints, own: Floats, covered: Flags
) -> _Evidence:
    near, weights = neighbours
    size = n_own = len(own)
    support = np.zeros((len(items), 2, 4), np.float32)
    totals = np.zeros(4, np.float32)
    for source in range(1, n_own):
        own[source, _RATING] /= own[source, _WEIGHT]
        if source > LATEST_ITEMS:
            continue
        ways = (np.float32(1), own[source, _NEAREST], own[source, _RATING], own[source, _HERE])
        for way in range(4):
            totals[way] += ways[way]
        for kind in range(2):
            for k in range(near.shape[2]):
                item, weight = near[items[source], kind, k], weights[items[source], kind, k]
                if weight == 0:
                    break
                if not places[item]:
                    items[size], places[item] = item, size
                    size += 1
                place = places[item]
                for way in range(4):
                    support[place, kind, way] += weight * ways[way]
    return _Evidence(items[:size], places, own[:n_own], covered, support, totals)


@kernel
def _gather(evidence: _Evidence, leaders: Ints, values: Ints, eligible: Flags, n: int) -> Ints:
    """Eligible items from the history, its neighbours, the situation and the most rated."""
    items, _, own, _, support, _ = evidence
    promise = np.empty(len(items), np.float32)
    allowed = np.zeros(len(items), np.bool_)
    for place in range(1, len(items)):
        allowed[place] = eligible[items[place]]
        if place < len(own):
            promise[place] = own[place, _LIKED] + own[place, _ALIKE]
        else:
            promise[place] = support[place, RIDGE, _PLAIN] + support[place, WALK, _PLAIN]
    chosen = np.empty(
        _FROM_HISTORY + _FROM_NEIGHBOURS + _FROM_SITUATION + _FROM_POPULAR + 3 * n, np.int32
    )
    left = eligible.copy()
    size = 0
    for first, last, quota in (
        (0, len(own), _FROM_HISTORY),
        (len(own), len(items), _FROM_NEIGHBOURS),
    ):
        for place in top(promise[first:last], allowed[first:last], max(quota, n)):
            chosen[size], left[items[first + place]] = items[first + place], False
            size += 1
    return _fill(chosen, size, left, leaders, values, n)


@kernel
def _fill(chosen: Ints, size: int, left: Flags, leaders: Ints, values: Ints, n: int) -> Ints:
    full = size + _FROM_SITUATION
    for rank in range(leaders.shape[1]):
        for value in values:
            item = UNKNOWN if value == UNKNOWN else leaders[value, rank]
            if size < full and item != UNKNOWN and left[item]:
                chosen[size], left[item] = item, False
                size += 1
    full = max(full + _FROM_POPULAR, size + n)
    for item in range(len(left)):
        if size == full:
            break
        if left[item]:
            chosen[size] = item
            size += 1
    return chosen[:size]


@kernel
def _describe(
    catalogue: Catalogue, evidence: _Evidence, situation: Ints, values: Ints, items: Ints
) -> Floats:
    _, places, own, covered, support, totals = evidence
    standing = catalogue.standing
    lifts = log_lifts(catalogue.lifts, items, values)
    signals = np.zeros((len(items), _N_SIGNALS), np.float32)
    n_own, n_rows, n_known = len(own) - 1, 0.0, 0
    for place in range(len(own)):
        n_rows += own[place, _ROWS]
    for condition in situation:
        n_known += condition != UNKNOWN
    level = totals[_BY_RATING] / (totals[_PLAIN] + 1)
    asker = (
        np.log1p(n_own),
        np.log((n_rows + 1) / (n_own + 1)),
        level,
        np.log1p(totals[_BY_SAME] + 0.0),
        np.log1p(n_known),
    )
    for row, item in enumerate(items):
        place = places[item]
        for k in range(4):
            signals[row, k] = standing[item, k]
        signals[row, 4], signals[row, 5] = lifts[row, 0], lifts[row, 1]
        for kind in range(2):
            plain = support[place, kind, _PLAIN]
            gain = 30 if kind == RIDGE else 300
            signals[row, 6 + 4 * kind] = _squash(gain * plain / np.sqrt(totals[_PLAIN] + 1))
            signals[row, 7 + 4 * kind] = _squash(
                gain * support[place, kind, _BY_SITUATION] / np.sqrt(totals[_BY_SITUATION] + 0.1)
            )
            signals[row, 8 + 4 * kind] = (support[place, kind, _BY_RATING] - level * plain) / (
                abs(plain) + 3 / gain
            )
            signals[row, 9 + 4 * kind] = _squash(
                gain * support[place, kind, _BY_SAME] / np.sqrt(totals[_BY_SAME] + 1)
            )
        if 0 < place < len(own):
            signals[row, 14] = 1
            signals[row, 15] = np.log(own[place, _ROWS])
            signals[row, 16] = own[place, _LIKED] / own[place, _ROWS]
            signals[row, 17] = np.log1p(own[place, _EVENTS])
            signals[row, 18] = np.log1p(own[place, _ALIKE])
            signals[row, 19] = own[place, _NEAREST]
            signals[row, 20] = own[place, _RATING]
            signals[row, 21] = own[place, _BEST]
            signals[row, 22] = own[place, _BARE] > 0
            for t in range(len(situation)):
                signals[row, 23] += covered[place, t] / len(situation)
        for k in range(5):
            signals[row, 24 + k] = asker[k]
    return signals


@kernel
def _squash(x: float) -> float:
    """Like x near 0, and like a root far from it."""
    return x / math.sqrt(math.sqrt(1 + abs(x))) ** 3


@kernel
def shortlist(
    catalogue: Catalogue, history: History, situation: Ints, eligible: Flags, n: int
) -> tuple[Ints, Floats]:
    """At least n eligible items, if there are so many, and their signals."""
    evidence = _weigh(catalogue, history, situation)
    values = values_in(catalogue.lifts.facets, situation)
    items = _gather(evidence, catalogue.lifts.leaders, values, eligible, n)
    return items, _describe(catalogue, evidence, situation, values, items)
