"""From named rows to a fitted model."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from situ.algorithms import registry
from situ.algorithms.baselines import Mean, MeanParameters, Popular, PopularParameters
from situ.algorithms.model import Model
from situ.data.encoding import encode
from situ.data.table import Table
from situ.errors import InvalidInput


def fit(ratings: pd.DataFrame, algorithm: str = registry.DEFAULT, **parameters: object) -> Model:
    """Fit an algorithm to a frame of user, item, rating, [timestamp] and a column per dimension.

    Every algorithm accepts `liked`, `scale`, `dimensions` and `random_state` besides its own
    parameters. A frame with no rating column is read as events, such as clicks.
    """
    return fit_table(Table.from_frame(ratings), algorithm, parameters)


def fit_table(table: Table, algorithm: str, parameters: Mapping[str, object]) -> Model:
    """`fit`, for rows that are already clean."""
    kind = registry.find(algorithm)
    checked = registry.check_parameters(algorithm, parameters)
    data, users, items = encode(table, checked.dimensions, checked.scale, checked.liked)
    rated = data.rated()
    if not len(rated) and not kind.takes_events:
        raise InvalidInput(f"{algorithm} learns from ratings, and there is no 'rating' column.")
    rng = np.random.default_rng(checked.random_state)
    return Model(
        algorithm=kind.fit(data if kind.takes_events else rated, checked, rng),
        parameters=checked.model_dump(mode="json"),
        data=data,
        users=users,
        items=items,
        columns=table.dimensions,
        mean=Mean.fit(rated, MeanParameters(), rng) if len(rated) else None,
        popular=Popular.fit(data, PopularParameters(), rng),
    )
