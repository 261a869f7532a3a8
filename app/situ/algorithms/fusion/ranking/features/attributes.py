"""How much more of the user's history than of everyone's has the item's attribute values.

A value's lift is (its share of the user's rows + s)/(its share of all rows + s), with s set by the
number of rows. An item is described by the lift of its rarest value and by the mean lift.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from situ.algorithms.base import Part
from situ.algorithms.fusion.ranking.features.base import (
    Candidates,
    Feature,
    FeatureGroup,
    take_logs,
)
from situ.algorithms.fusion.ranking.training_log import TrainingLog
from situ.algorithms.fusion.ranking.user_state import UserState
from situ.data.arrays import Floats, Ints
from situ.data.vocabulary import UNKNOWN
from situ.numerics.jit import inner

_WIDTH = 8
_DECAYS = (0.5 ** (1 / np.array([2, 64]))).astype(np.float32)
"""Per basket, for half-lives of 2 and 64 baskets."""
_NEGLIGIBLE = 1e-4
_LATEST_ROWS = 500
_PRIOR_ROWS = np.float32(0.5)


@dataclass(frozen=True)
class Attributes(FeatureGroup):
    features = tuple(
        Feature(f"{horizon} {kind}", 0.3 * (kind == "mean"))
        for horizon in ("recent", "lasting")
        for kind in ("rarest", "mean", "highest")
    )

    item_values: Ints
    """Items × width: each item's rarest values first, padded with UNKNOWN."""
    shares: Floats
    """Per value, the share of all rows whose item has it."""

    @classmethod
    def fit(cls, log: TrainingLog) -> Self:
        item_values = np.ascontiguousarray(log.data.attributes[:, :_WIDTH])
        holders, columns = np.nonzero(item_values != UNKNOWN)
        rows = log.item_sums(log.weights)
        shares = np.bincount(item_values[holders, columns], rows[holders]) / (rows.sum() or 1)
        return cls(item_values, shares.astype(np.float32))

    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        text = f"{'like' if effects.sum() > 0 else 'unlike'} past items in its attributes"
        return [Part("attributes", float(effects.sum()), text=text)] if effects.any() else []


@inner
def compute(
    state: UserState, candidates: Candidates, values: Floats, item_values: Ints, shares: Floats
) -> None:
    if not len(shares):
        return
    counts, totals = _count(state, item_values, len(shares))
    for horizon in range(len(_DECAYS)):
        total = totals[horizon]
        for place, item in enumerate(candidates.items):
            rarest = summed = size = np.float32(1)
            highest = np.float32(0)
            for k in range(item_values.shape[1]):
                value = item_values[np.uint32(item), k]
                if value != UNKNOWN:
                    lift = counts[np.uint32(value), horizon] + _PRIOR_ROWS
                    lift /= shares[np.uint32(value)] * total + _PRIOR_ROWS
                    rarest = lift if k == 0 else rarest
                    summed, highest, size = summed + lift, max(highest, lift), size + np.float32(1)
            values[3 * horizon, place] = rarest
            values[3 * horizon + 1, place] = summed / size
            values[3 * horizon + 2, place] = highest if size > 1 else np.float32(1)
    take_logs(values)


@inner
def _count(state: UserState, item_values: Ints, n_values: int) -> tuple[Floats, Floats]:
    """The user's decayed rows, as values × horizons and in all."""
    items, preferences, baskets_ago = state.history.items, state.preferences, state.baskets_ago
    counts, totals = np.zeros((n_values, 2), np.float32), np.zeros(2, np.float32)
    for horizon in range(len(_DECAYS)):
        decay, total, age = np.float32(1), np.float32(0), 0
        for row in range(len(items) - 1, max(len(items) - _LATEST_ROWS, 0) - 1, -1):
            if baskets_ago[row] != age:
                decay, age = decay * _DECAYS[horizon], baskets_ago[row]
                if decay < _NEGLIGIBLE:
                    break
            weight, item = max(preferences[row], np.float32(0)) * decay, np.uint32(items[row])
            total += weight
            for k in range(item_values.shape[1]):
                if item_values[item, k] != UNKNOWN:
                    counts[np.uint32(item_values[item, k]), horizon] += weight
        totals[horizon] = total
    return counts, totals
