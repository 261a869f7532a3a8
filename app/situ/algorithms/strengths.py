"""Ratings as positive numbers, for the models in which 0 stands for an item that was not chosen."""

import numpy as np

from situ.data.arrays import Floats
from situ.data.ratings import Scale


def stars(values: Floats, scale: Scale) -> Floats:
    """Ratings moved onto 1–5, so that one set of defaults suits every scale.

    An event, and a rating on a scale of one value, count as 5.
    """
    if scale.low == scale.high:
        return np.full_like(values, 5)
    moved = (values - np.float32(scale.low)) * np.float32(4 / (scale.high - scale.low)) + 1
    return np.where(np.isnan(moved), np.float32(5), moved).clip(1, 5)


def from_stars(values: Floats, scale: Scale) -> Floats:
    """The inverse of `stars`."""
    star = (scale.high - scale.low) / 4
    return values * np.float32(star) + np.float32(scale.low - star)
