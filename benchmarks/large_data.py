"""Generated ratings at any size, with long tails, tastes and planted context effects.

    python -m benchmarks.large_data 1000000 large.csv

Ten million ratings come from 200,000 users on 100,000 items. Every item belongs to a genre, and
every genre suits one condition of each dimension but `mood`, which is noise. People pick from
their two favourite genres, from one that suits the situation, or from everything, and they come
back to some of what they picked.
"""

import sys

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DIMENSIONS = {
    "time": ["morning", "noon", "afternoon", "evening", "night"],
    "companion": ["alone", "partner", "family", "friends"],
    "weather": ["sun", "cloud", "rain"],
    "mood": ["calm", "happy", "tired"],
}

_RATINGS_PER_USER = 50
_RATINGS_PER_ITEM = 100
_GENRES = 60
_FACTORS = 4
_REPEAT_SHARE = 0.15
_SPARE_ROWS = 1.3
"""Rows drawn per row wanted, because a user, item and situation can be drawn twice."""

Indices = NDArray[np.int64]


def generate(n_ratings: int, seed: int = 0) -> pd.DataFrame:
    """Rows of user, item, rating (1–5) and four dimensions, each with its own identity."""
    rng = np.random.default_rng(seed)
    n_users = max(n_ratings // _RATINGS_PER_USER, 20)
    n_items = max(n_ratings // _RATINGS_PER_ITEM, _GENRES)
    sizes = [len(conditions) for conditions in DIMENSIONS.values()]
    n_drawn = int(n_ratings * _SPARE_ROWS) + 10

    activity = rng.lognormal(0, 1.1, n_users)
    users = np.arange(n_users).repeat(rng.multinomial(n_drawn, activity / activity.sum()))
    situations = rng.integers(np.prod(sizes), size=n_drawn)
    items = _pick(users, situations // sizes[-1], n_items, rng)
    identities = (users * n_items + items) * np.prod(sizes) + situations
    rows = rng.permutation(np.unique(identities, return_index=True)[1])[:n_ratings]
    users, items, situations = users[rows], items[rows], situations[rows]

    conditions = np.unravel_index(situations, sizes)
    suited = np.unravel_index(items % _GENRES, sizes[:-1])
    fits = [condition == best for condition, best in zip(conditions, suited, strict=False)]
    ratings = 3.1 + 0.25 * np.sum(fits, axis=0) + 0.4 * (fits[0] & fits[1])
    ratings += rng.normal(0, 0.4, n_users)[users] + rng.normal(0, 0.4, n_items)[items]
    for _ in range(_FACTORS):
        ratings += rng.normal(0, 0.55, n_users)[users] * rng.normal(0, 0.55, n_items)[items]
    ratings += rng.normal(0, 0.5, len(rows))

    columns = {
        "user": pd.Categorical.from_codes(users, pd.Index([f"u{k}" for k in range(n_users)])),
        "item": pd.Categorical.from_codes(items, pd.Index([f"i{k}" for k in range(n_items)])),
        "rating": ratings.round().clip(1, 5),
    }
    for (name, names), codes in zip(DIMENSIONS.items(), conditions, strict=True):
        columns[name] = pd.Categorical.from_codes(codes, pd.Index(names))
    return pd.DataFrame(columns)


def _pick(users: Indices, suitable: Indices, n_items: int, rng: np.random.Generator) -> Indices:
    """An item for each row, given the genre that suits it. Rows come grouped by user."""
    n_rows = len(users)
    favourites = rng.integers(_GENRES, size=(users[-1] + 1, 2))
    reason = rng.random(n_rows)
    genres = np.select(
        [reason < 0.35, reason < 0.55, reason < 0.8],
        [favourites[users, 0], favourites[users, 1], suitable],
        rng.integers(_GENRES, size=n_rows),
    )
    popularity = 1 / (np.arange(-(-n_items // _GENRES)) + 3)
    ranks = rng.choice(len(popularity), n_rows, p=popularity / popularity.sum())
    items: Indices = (ranks * _GENRES + genres) % n_items
    again = np.flatnonzero((rng.random(n_rows - 1) < _REPEAT_SHARE) & (np.diff(users) == 0))
    items[again + 1] = items[again]
    return items


if __name__ == "__main__":
    generate(int(sys.argv[1])).to_csv(sys.argv[2], index=False)
