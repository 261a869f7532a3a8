"""Whether a difference between two models is more than chance."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special


class Difference(NamedTuple):
    """The mean difference per user, its confidence interval, and the two-sided p-value."""

    mean: float
    low: float
    high: float
    p: float
    users: int


def paired_test(
    first: "pd.Series[float]", second: "pd.Series[float]", confidence: float = 0.95
) -> Difference:
    """Student's t-test of `first − second`, over the users that both hold.

    Under two users prove nothing: the interval is then unbounded and p is 1.
    """
    gaps = (first - second).dropna().to_numpy()
    users, mean = len(gaps), float(gaps.mean()) if len(gaps) else 0.0
    if users < 2:
        return Difference(mean, -np.inf, np.inf, 1.0, users)
    error = float(gaps.std(ddof=1) / np.sqrt(users))
    margin = error * float(special.stdtrit(users - 1, (1 + confidence) / 2))
    p = 2 * special.stdtr(users - 1, -abs(mean) / error) if error else mean == 0
    return Difference(mean, mean - margin, mean + margin, float(p), users)
