"""The default algorithm."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from situ.algorithms.contract import Algorithm, Estimates, Query, Wanted
from situ.algorithms.fusion.parameters import FusionParameters
from situ.algorithms.fusion.ranker import Ranker
from situ.algorithms.fusion.rater import Rater
from situ.data.arrays import Floats, Ints
from situ.data.ratings import Ratings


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
    rater: Rater | None

    @classmethod
    def fit(cls, data: Ratings, parameters: FusionParameters, rng: np.random.Generator) -> Self:
        rated = data.rated()
        rater = Rater.fit(rated, parameters, rng) if len(rated) else None
        return cls(Ranker.fit(data, parameters, rng), rater)

    def score(self, query: Query, wanted: Wanted) -> Floats:
        items, scores = self.ranker.shortlist(query, wanted)
        everything = np.full(len(wanted.eligible), scores.min(initial=0) - 1, np.float32)
        everything[items] = scores
        return everything

    def rate(self, query: Query, items: Ints) -> Floats:
        return self.estimate(query, items).ratings

    def estimate(self, query: Query, items: Ints) -> Estimates:
        assert self.rater is not None, "Model asks for ratings only where it was given some."
        return self.rater.estimate(query, items)
