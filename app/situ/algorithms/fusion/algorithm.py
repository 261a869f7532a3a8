"""The default algorithm."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from situ.algorithms.baselines import Mean, MeanParameters
from situ.algorithms.contract import Algorithm, Query, Wanted
from situ.algorithms.fusion.parameters import FusionParameters
from situ.algorithms.fusion.ranker import Ranker
from situ.data.arrays import Floats, Ints
from situ.data.ratings import Ratings
from situ.data.vocabulary import UNKNOWN


@dataclass(frozen=True)
class Fusion(Algorithm[FusionParameters]):
    """Popularity, the situation and the user's history, weighed on held-out rows."""

    Parameters = FusionParameters
    reorders = True
    reads_history = True
    ranks_unknown = True
    rates_unknown = True
    takes_events = True

    ranker: Ranker
    mean: Mean | None

    @classmethod
    def fit(cls, data: Ratings, parameters: FusionParameters, rng: np.random.Generator) -> Self:
        rated = data.rated()
        mean = Mean.fit(rated, MeanParameters(), rng) if len(rated) else None
        return cls(Ranker.fit(data, parameters, rng), mean)

    def score(self, query: Query, wanted: Wanted) -> Floats:
        items, scores = self.ranker.shortlist(query, wanted)
        everything = np.full(len(wanted.eligible), scores.min(initial=0) - 1, np.float32)
        everything[items] = scores
        return everything

    def rate(self, query: Query, items: Ints) -> Floats:
        assert self.mean is not None
        visitor = query._replace(user=UNKNOWN)
        history = query.history.take(~np.isnan(query.history.values))
        residuals = history.values - self.mean.rate(visitor, history.items)
        alike = np.exp(-(history.conditions != query.situation).sum(axis=1) / 2)
        weights = 0.1 + 3 * alike * (items[:, None] == history.items)
        shift = weights @ residuals / (weights.sum(axis=1) + 0.3)
        return np.asarray(self.mean.rate(visitor, items) + shift, np.float32)
