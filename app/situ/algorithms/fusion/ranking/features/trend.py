"""How much an item is chosen lately, and how new it is.

Time is `TrainingLog.positions`. Each decayed count is read as its log ratio to the count over the
whole log. A surge or a silence is a change too large to be chance. A log without trends has none,
so training leaves their priors in place for the first trend that does come.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from situ.algorithms.base import Part
from situ.algorithms.fusion.ranking.features.base import (
    Candidates,
    Feature,
    FeatureGroup,
    gather,
    log_lift,
)
from situ.algorithms.fusion.ranking.training_log import TrainingLog
from situ.algorithms.fusion.ranking.user_state import UserState
from situ.data.arrays import Floats
from situ.numerics.jit import inner

_HALF_LIVES = (1 / 4, 1 / 16, 1 / 64, 1 / 256, 1 / 1024)
"""As shares of the dated rows."""
_PRIOR_ROWS = 100
"""Each count starts from this many rows that are spread as the next slower count is."""
_CHANCE = 3
"""In standard deviations of a count for a surge, and in missed rows for a silence."""
_DATED_SHARE, _DATED_ROWS = 0.2, 5_000
"""With less than both, the few dated rows among undated ones count only in proportion."""
_RISING = 0.3


@dataclass(frozen=True)
class Trend(FeatureGroup):
    features = (
        *(Feature(f"new users {k}", 0.15) for k in range(len(_HALF_LIVES))),
        *(Feature(f"rows {k}") for k in range(len(_HALF_LIVES))),
        Feature("surge", 0.7),
        Feature("silence", -0.3),
        Feature("novelty"),
    )

    table: Floats
    """Items × features; with no dated rows, it has no columns."""
    shares: Floats
    """Per item, a blend of its shares of the rows at every half-life. All are above 0."""

    @classmethod
    def fit(cls, log: TrainingLog) -> Self:
        now, dated = log.positions.max(initial=0), log.data.dated
        ages = now - log.positions
        changes, surges, shares = [], [], [np.full(log.data.n_items, 0.01 / log.data.n_items)]
        for weights in (log.weights * log.firsts, log.weights):
            counts = overall = log.item_sums(weights)
            for half_life in _HALF_LIVES:
                recent = log.item_sums(
                    weights * np.exp2(np.maximum(ages / -half_life, -60)) * dated
                )
                usual = _shares(overall) * recent.sum() + 1
                surges.append((recent - _CHANCE * np.sqrt(usual)) / usual)
                counts = recent + _PRIOR_ROWS * _shares(counts)
                changes.append(log_lift(counts) - log_lift(overall))
                shares.append(_shares(counts))
        surge = np.log(np.max(surges, axis=0).clip(1))
        trust = min(1, dated.sum() / np.clip(_DATED_SHARE * len(dated), 1, _DATED_ROWS))
        table = np.column_stack([*changes, surge, *_lifetime(log, ages)]) * trust
        table = table if trust else table[:, :0]
        return cls(table.astype(np.float32), np.mean(shares, axis=0).astype(np.float32))

    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        change, effect = values[: 2 * len(_HALF_LIVES)].mean(), float(effects.sum())
        if effect > 0:
            text = "trending" if change > _RISING else "still in demand"
        else:
            text = "fading" if change < -_RISING else "no lasting trend"
        return [Part("trend", effect, text=text)] if effect else []


@inner
def retrieve(table: Floats, shares: Floats) -> Floats:
    """The chances that the other groups add to."""
    return shares.copy()


@inner
def compute(
    state: UserState, candidates: Candidates, values: Floats, table: Floats, shares: Floats
) -> None:
    gather(table, candidates.items, values)


def _lifetime(log: TrainingLog, ages: Floats) -> tuple[Floats, Floats]:
    """Per item, the logs of the rows that it has missed since its last, and of how new it is."""
    data, instant = log.data, _HALF_LIVES[-1]
    oldest, latest = np.zeros(data.n_items, np.float32), np.ones(data.n_items, np.float32)
    np.maximum.at(oldest, data.items, ages)
    np.minimum.at(latest, data.items, ages)
    missed = log.item_sums(data.dated) * latest / (np.maximum(oldest - latest, 0) + _HALF_LIVES[1])
    return np.log(np.maximum(missed / _CHANCE, 1)), np.log((1 + instant) / (oldest + instant))


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / (counts.sum() or 1)
    return shares
