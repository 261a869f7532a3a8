"""Data at the edges of what is allowed still gives finite answers."""

import numpy as np
import pandas as pd
import pytest

import situ
from situ import limits


def frame(rows, users=10, items=10, ratings=(1, 2, 3, 4, 5), dimensions=1, conditions=3):
    rng = np.random.default_rng(0)
    columns = {f"d{t}": rng.permutation(rows) % conditions for t in range(dimensions)}
    return pd.DataFrame(
        {
            "user": rng.integers(users, size=rows),
            "item": rng.integers(items, size=rows),
            "rating": rng.choice(np.array(ratings, float), rows),
            **{name: [f"c{k}" for k in column] for name, column in columns.items()},
        }
    )


ODD = {
    "one row": (frame(1), {}),
    "two rows": (frame(2), {}),
    "one user": (frame(60, users=1), {}),
    "one item": (frame(60, items=1), {}),
    "no one twice": (frame(40, users=10**6, items=10**6), {}),
    "constant ratings": (frame(60, ratings=[3]), {}),
    "thumbs": (frame(60, ratings=[0, 1]), {}),
    "per cent": (frame(200, ratings=range(101)), {}),
    "huge numbers": (frame(60, ratings=[-1e9, 0, 1e-9, 1e9]), {}),
    "no dimensions": (frame(60, dimensions=0), {}),
    "always unknown": (frame(60).assign(d0=None), {}),
    "most dimensions": (frame(100, dimensions=limits.DIMENSIONS), {}),
    "most conditions": (frame(limits.CONDITIONS, conditions=limits.CONDITIONS), {"sweeps": 10}),
    "nothing liked": (frame(60, ratings=[1, 2]), {"liked": 5, "scale": (1, 5)}),
    "least settings": (frame(60), {"neighbours": 0, "units": 0, "factors": 0, "sweeps": 1}),
    "most settings": (frame(60), {"neighbours": 256, "units": 64, "factors": 64}),
}


@pytest.mark.parametrize("name", ODD)
def test_answers_are_finite_and_complete(name):
    ratings, parameters = ODD[name]
    model = situ.fit(ratings, **parameters)
    first = ratings.iloc[0]
    user, context = str(first["user"]), first.iloc[3:].dropna().to_dict()
    ranked = model.recommend(user, context, 1000, "none", explain=True)
    assert len(ranked) == ratings["item"].nunique()
    totals = [sum(part.value for part in entry.parts) for entry in ranked]
    assert totals == pytest.approx([entry.score for entry in ranked], abs=1e-2)
    items = model.items.encode([*model.items.names, "unknown"])
    guesses, ends = model.estimate(model.profile(user), context, items)
    assert ((ends[:, 0] <= guesses) & (guesses <= ends[:, 1])).all()
    assert all(np.isfinite(table).all() for table in model.algorithm.similarities().values())
