"""The default algorithm."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from situ.algorithms.base import Algorithm, Estimates, ListSpec, Part, Query
from situ.algorithms.fusion.parameters import FusionParameters
from situ.algorithms.fusion.ranking.ranker import Ranker
from situ.algorithms.fusion.ranking.training import fit_ranker, with_tables_of
from situ.algorithms.fusion.rating.predictor import RatingPredictor
from situ.algorithms.similarity.tables import tabulated_conditions
from situ.data.arrays import Floats, Ints
from situ.data.context.dimensions import Dimensions
from situ.data.interactions import Interactions
from situ.numerics.blocks import concurrently


@dataclass(frozen=True)
class Fusion(Algorithm[FusionParameters]):
    """Habits, trends, related items and the situation, weighed on held-out rows.

    One half orders lists and the other predicts ratings. Neither keeps anything per user: both
    read the history in each request. Memory is items × neighbours, plus the distinct pairs of an
    item and a condition.
    """

    Parameters = FusionParameters
    revision = 6
    log_odds = True
    reorders = True
    reads_history = True
    ranks_unknown = True
    rates_unknown = True
    takes_events = True

    dimensions: Dimensions
    ranker: Ranker
    rating_predictor: RatingPredictor | None
    """None where there were only events to learn from."""

    @classmethod
    def fit(
        cls, data: Interactions, parameters: FusionParameters, rng: np.random.Generator
    ) -> Self:
        for_lists, for_ratings = rng.spawn(2)
        return cls._of(
            data, parameters, partial(fit_ranker, data, parameters, for_lists), for_ratings
        )

    def fit_trial(
        self, data: Interactions, parameters: FusionParameters, rng: np.random.Generator
    ) -> Self:
        return self._of(
            data, parameters, partial(with_tables_of, data, parameters, self.ranker), rng
        )

    @classmethod
    def _of(
        cls,
        data: Interactions,
        parameters: FusionParameters,
        fit_lists: Callable[[], Ranker],
        rng: np.random.Generator,
    ) -> Self:
        """Fit the two halves side by side."""
        import scipy.linalg  # noqa: F401  Its BLAS must be loaded for the limit to reach it.

        def fit_ratings() -> RatingPredictor | None:
            rated = data.rated()
            return RatingPredictor.fit(rated, parameters, rng) if len(rated) else None

        with threadpool_limits(1, "blas"):  # On matrices this small, threads double the time.
            return cls(data.dimensions, *concurrently(fit_lists, fit_ratings))

    def score(self, query: Query, wanted: ListSpec) -> Floats:
        return self.ranker.score(query, wanted)

    def explain(self, query: Query, wanted: ListSpec, items: Ints) -> list[list[Part]]:
        return self.ranker.explain(query, wanted, items)

    def rate(self, query: Query, items: Ints) -> Floats:
        return self.estimate(query, items).ratings

    def estimate(self, query: Query, items: Ints) -> Estimates:
        assert self.rating_predictor is not None, (
            "Model asks for ratings only where it was given some."
        )
        return self.rating_predictor.estimate(query, items)

    def similarities(self) -> dict[str, Floats]:
        """How far lists count what a user did under one condition when asked under another."""
        names, similarity = list(self.dimensions.conditions), self.ranker.reader.similarity
        return {
            name: similarity.between(names.index(name), conditions)
            for name, conditions in tabulated_conditions(self.dimensions).items()
        }
