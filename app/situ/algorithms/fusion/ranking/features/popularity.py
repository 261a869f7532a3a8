"""How widely an item is chosen and how well it is received, over the whole log."""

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
from situ.algorithms.fusion.rating.levels import mean_and_spread
from situ.data.arrays import Floats
from situ.numerics.jit import inner

_DAMPING = 5
"""Rows of an ordinary item that each item's means start from."""


@dataclass(frozen=True)
class Popularity(FeatureGroup):
    features = (
        Feature("users", 0.4),
        Feature("goals", 0.3),
        Feature("rows"),
        Feature("repeat rate"),
        Feature("mean rating", 0.3),
        Feature("dislikes", -1.0),
    )

    table: Floats
    """Items × features."""

    @classmethod
    def fit(cls, log: TrainingLog) -> Self:
        data = log.data
        users, rows = (
            log.item_sums(log.weights * log.firsts),
            log.item_sums(np.ones_like(log.gains)),
        )
        rated = ~np.isnan(data.ratings)
        mean, spread = mean_and_spread(data.ratings[rated])
        above = log.item_sums(np.where(rated, (data.ratings - mean) / spread, 0))
        columns = (
            log_lift(users),
            log_lift(log.item_sums(log.gains)),
            log_lift(rows),
            np.log((log.item_sums(log.weights) + _DAMPING) / (users + _DAMPING)),
            above / (log.item_sums(rated) + _DAMPING),
            log.item_sums(log.preferences < 0) / (rows + _DAMPING),
        )
        return cls(np.column_stack(columns).astype(np.float32))

    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        *chosen, rating, dislikes = effects.tolist()
        popularity = sum(chosen)
        texts = ("popular", "a niche choice") if popularity > 0 else ("too common", "little known")
        parts = [Part("popularity", popularity, text=texts[bool(values[:3].max() < 0)])]
        if rating:
            text = f"its ratings count {'for' if rating > 0 else 'against'} it"
            parts.append(Part("mean rating", rating, text=text))
        if dislikes:
            parts.append(Part("dislikes", dislikes, text="disliked by some users"))
        return parts


@inner
def compute(state: UserState, candidates: Candidates, values: Floats, table: Floats) -> None:
    gather(table, candidates.items, values)
