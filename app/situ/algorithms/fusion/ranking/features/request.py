"""The user and the moment. These are the same for every item, so they only change how the network
reads the other features: trusting habits more for a regular, say, or trends less as they age."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from situ.algorithms.base import Part
from situ.algorithms.fusion.ranking.features.base import Candidates, Feature, FeatureGroup, log_lift
from situ.algorithms.fusion.ranking.training_log import DAY, TrainingLog
from situ.algorithms.fusion.ranking.user_state import LASTING, UserState
from situ.data.arrays import Floats
from situ.data.vocabulary import UNKNOWN
from situ.numerics.jit import inner

_NAMES = (
    "rows", "baskets", "rows per item", "days since the last row", "days since the first row",
    "mean rating", "rows here", "conditions", "mainstream", "up to date", "age of the tables",
)  # fmt: skip


@dataclass(frozen=True)
class Request(FeatureGroup):
    features = tuple(map(Feature, _NAMES))
    of_items = False

    item_traits: Floats
    """Items × (popularity, the mean position in time of its rows)."""
    end: int
    """The time of the latest training row."""
    oldest: float
    """In days: the greatest age of the tables that the ranker can have been trained on."""

    @classmethod
    def fit(cls, log: TrainingLog) -> Self:
        data = log.data
        times = data.times[data.dated]
        oldest = float(np.diff(np.quantile(times, [0.8, 0.9]))[0] / DAY) if len(times) else 0.0
        rows = log.item_sums(log.weights)
        ages = log.item_sums(log.weights * (log.positions.max(initial=0) - log.positions))
        traits = np.column_stack([log_lift(rows), np.log((ages + 0.5) / (rows + 1))])
        return cls(traits.astype(np.float32), data.end, oldest)

    def explain(self, state: UserState, item: int, values: Floats, effects: Floats) -> list[Part]:
        return []


@inner
def compute(
    state: UserState,
    candidates: Candidates,
    values: Floats,
    item_traits: Floats,
    end: int,
    oldest: float,
) -> None:
    baskets_ago, days_ago, ratings = state.baskets_ago, state.days_ago, state.ratings
    voters, votes = state.voters, state.votes
    age = min(max((state.moment - end) / DAY / oldest, 0.0), 1.0) if oldest else 0.0
    n = len(baskets_ago)
    rating = rated = here = conditions = mainstream = recency = 0.0
    for row in range(n):
        here += state.differences[row] == 0
        if not np.isnan(ratings[row]):
            rating, rated = rating + ratings[row], rated + 1
    for condition in state.situation:
        conditions += condition != UNKNOWN
    for voter, item in enumerate(state.voter_items):
        mainstream += votes[voter, LASTING] ** 2 * item_traits[item, 0]
        recency += votes[voter, LASTING] ** 2 * item_traits[item, 1]
    described = (
        np.log1p(n),
        np.log(baskets_ago[0] + 2.0) if n else 0.0,
        np.log((n - voters[-1]) / len(voters)) if n else 0.0,
        np.log(days_ago[-1] + 0.001) if n else 0.0,
        np.log(days_ago[0] + 1.0) if n else 0.0,
        rating / (rated + 1),
        np.log1p(here),
        np.log1p(conditions),
        mainstream,
        recency,
        np.log(age + 0.01),
    )
    for feature, value in enumerate(described):
        for place in range(values.shape[1]):
            values[feature, place] = value
