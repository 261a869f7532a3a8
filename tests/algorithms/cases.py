"""Small inputs for tests of single algorithms."""

import numpy as np
import pandas as pd

import situ


def frame(rows, *dimensions):
    return pd.DataFrame(rows, columns=["user", "item", "rating", *dimensions])


def encoded(rows):
    return situ.fit(rows, "mean", scale=(1, 5)).data


def rating(model, user, item, **context):
    return model.predict(pd.DataFrame([{"user": user, "item": item, **context}]))[0]


def scattered(size=400, users=12, items=10):
    """Random ratings in three dimensions, with repeats of an item and unknown conditions."""
    rng = np.random.default_rng(1)
    rows = {
        "user": rng.integers(users, size=size).astype(str),
        "item": rng.integers(items, size=size).astype(str),
        "rating": rng.integers(1, 6, size).astype(float),
    } | {name: rng.choice(["a", "b", "c", ""], size) for name in "xyz"}
    return pd.DataFrame(rows).drop_duplicates(["user", "item", *"xyz"], ignore_index=True)


def slopes(function, values, step=1e-2):
    """The gradient of `function()` in the array `values`, by central differences."""
    gradient = np.zeros(values.shape)
    for place in np.ndindex(values.shape):
        held = values[place]
        values[place] = held + step
        above = function()
        values[place] = held - step
        gradient[place] = (above - function()) / (2 * step)
        values[place] = held
    return gradient
