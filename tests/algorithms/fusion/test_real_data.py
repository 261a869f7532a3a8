"""Accuracy bands on the first fold of two public data sets."""

from itertools import product

import pytest

import situ
from benchmarks.fusion_folds import folds, read


@pytest.mark.usefixtures("datasets")
@pytest.mark.parametrize(("name", "ndcg", "mae"), [("depaul", 0.81, 0.59), ("frappe", 0.6, 0.42)])
def test_accuracy_stays_in_its_band(name, ndcg, mae):
    fold = next(folds(read(name)))
    figures = fold.accuracy(fold.fit(liked=fold.liked))
    assert figures["liked"] > ndcg
    assert figures["MAE"] < mae


def test_what_was_rated_lowest_one_dimension_away_is_never_first(datasets):
    ratings = situ.read_ratings(datasets / "sts.csv")
    model, moved = situ.fit(ratings), 0
    lowest = ratings[ratings.groupby(["user", "item"])["rating"].transform("max") == 1]
    for (_, row), name in product(lowest.iterrows(), ratings.columns[3:]):
        context = row.iloc[3:].dropna().to_dict()
        context[name] = min(set(ratings[name].dropna()) - {context.get(name)})
        listed = model.recommend(row["user"], context, 3, "situation", explain=True)
        assert listed[0].item != row["item"]
        for entry in listed:
            assert sum(part.value for part in entry.parts) == pytest.approx(entry.score, abs=2e-3)
            moved += entry.parts[-1].name == "rated lowest"
    assert moved
