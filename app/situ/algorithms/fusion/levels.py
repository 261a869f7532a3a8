"""From a mean and a variance to the chance of each level of the scale.

People do not rate on a bell curve: they repeat themselves, and have favourite levels. A chooser
learns that, and both the rating and its interval are read from the chances that it gives.
"""

import numpy as np

from situ.algorithms.fusion.taste import Forecast
from situ.data.arrays import Doubles, Floats, Ints

COVERAGE = 0.8

_MOST_LEVELS = 21
_SQUARED_ERROR_WEIGHT = 2.0

RULE = {
    "squared distance": -0.5, "distance": 0.0, "side": 0.0, "squared distance by unrest": 0.0,
    "share": 0.0, "item's share": 0.0, "user's share": 0.0, "share in like situations": 0.0,
    "user's votes on the item": 0.0, "user's share on the item": 0.0,
    "level": 0.0, "lowest": 0.0, "highest": 0.0, "mean": 0.0, "spread": 0.0, "unrest": 0.0,
    "rows on the item": 0.0,
}  # fmt: skip
"""The signals in order, each with its weight before anything is learned."""


def choose_levels(ratings: Floats) -> Floats:
    """The distinct ratings, or where there are too many, some that span them."""
    distinct = np.unique(ratings)
    if len(distinct) <= _MOST_LEVELS:
        return distinct
    steps = np.linspace(0, 1, _MOST_LEVELS)
    picked = [
        np.quantile(r, steps[k::2], method="nearest") for k, r in enumerate((ratings, distinct))
    ]
    return np.unique(np.concatenate(picked))


def nearest_level(levels: Floats, ratings: Floats) -> Ints:
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, ratings).astype(np.int32)


def level_signals(levels: Floats, shares: Floats, item_votes: Floats, forecast: Forecast) -> Floats:
    """Rows × levels × signals."""
    means, variances, unrest = (column[:, None] for column in forecast[:3])
    anywhere, nearby, on_item = forecast.votes.transpose(1, 0, 2)
    gap = (levels - means) / np.sqrt(variances)
    gap = gap.clip(-8, 8)
    usual = _damped(anywhere, shares, 4)
    columns = (
        gap**2, abs(gap), gap, gap**2 / unrest,
        np.log(shares), np.log(_damped(item_votes, shares, 8) / shares), np.log(usual / shares),
        np.log(_damped(nearby, usual, 2) / usual),
        np.log1p(on_item), on_item / (on_item.sum(axis=1, keepdims=True) + 0.1),
        levels, levels == levels[0], levels == levels[-1], means, np.log(variances), np.log(unrest),
        np.log1p(on_item.sum(axis=1, keepdims=True)),
    )  # fmt: skip
    signals = np.empty((*gap.shape, len(columns)), np.float32)
    for k, column in enumerate(columns):
        signals[..., k] = column
    return signals


def _damped(votes: Floats, prior: Floats, weight: float) -> Floats:
    damped: Floats = (votes + weight * prior) / (votes.sum(axis=1, keepdims=True) + weight)
    return damped


def best_guess(levels: Floats, chances: Doubles) -> Doubles:
    """The rating that minimises E[|e| + w·e²]: near the mean, but drawn to a likely level.

    Between two levels the minimum is the mean, shifted by the chances above less those below.
    """
    below = chances.cumsum(axis=1) - chances
    between = (chances @ levels)[:, None] + (1 - 2 * below) / (2 * _SQUARED_ERROR_WEIGHT)
    guess: Doubles = np.minimum(between, levels).max(axis=1)
    return guess


def interval(levels: Floats, chances: Doubles, tail: float) -> Doubles:
    """Rows × (low, high), leaving out about the given chance on each side."""
    low = (chances.cumsum(axis=1) < tail).sum(axis=1)
    high = len(levels) - 1 - (chances[:, ::-1].cumsum(axis=1) < tail).sum(axis=1)
    guess = best_guess(levels, chances)
    return np.column_stack([np.minimum(levels[low], guess), np.maximum(levels[high], guess)])


def calibrate_tail(levels: Floats, chances: Doubles, ratings: Floats) -> float:
    """The widest tail whose intervals still cover enough held-out ratings, with a margin."""
    needed = COVERAGE + 1 / np.sqrt(len(ratings) + 1)
    for tail in np.arange(0.45, 0.02, -0.01):
        low, high = interval(levels, chances, tail).T
        if ((low <= ratings) & (ratings <= high)).sum() >= needed * (len(ratings) + 1):
            return float(tail)
    return (1 - COVERAGE) / 2
