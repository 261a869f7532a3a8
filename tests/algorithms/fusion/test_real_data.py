"""Accuracy bands on the first fold of two public data sets."""

import pytest

from benchmarks.fusion_folds import folds, read


@pytest.mark.usefixtures("datasets")
@pytest.mark.parametrize(("name", "ndcg", "mae"), [("depaul", 0.81, 0.59), ("frappe", 0.6, 0.42)])
def test_accuracy_stays_in_its_band(name, ndcg, mae):
    fold = next(folds(read(name)))
    figures = fold.accuracy(fold.fit(liked=fold.liked))
    assert figures["liked"] > ndcg
    assert figures["MAE"] < mae
