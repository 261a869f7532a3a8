"""What each part of fusion is worth: its accuracy with one part taken out at a time.

python -m benchmarks.fusion_ablation lists
python -m benchmarks.fusion_ablation ratings
"""

import argparse
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.fusion_folds import NAMES, Figures, Fold, over_folds, print_table, read
from situ.algorithms.fusion import distances, levels, ranker, rater, signals
from situ.algorithms.fusion.chooser import Choice, Chooser, learn_chooser
from situ.data.arrays import Floats
from situ.data.table import Table
from situ.evaluation.holdout import judge

Removal = AbstractContextManager[Any]


def setting(**parameters: object) -> Removal:
    fit = Fold.fit
    return patch.object(Fold, "fit", lambda fold, **given: fit(fold, **given, **parameters))


def hiding(half: object, names: Sequence[str], *words: str) -> Removal:
    """Blank every signal whose name holds one of the words."""
    shown = np.array([not any(word in name for word in words) for name in names])

    def learn(choices: Sequence[Choice], rule: Floats, *rest: Any) -> Chooser:
        for choice in choices:
            choice.signals[:, ~shown] = 0
        return learn_chooser(choices, rule * shown, *rest)

    return patch.object(half, "learn_chooser", learn)


in_lists = partial(hiding, ranker, signals.SIGNALS)
LISTS = {
    "nothing": setting(),
    "all context": setting(dimensions=[]),
    "lifts": in_lists("lift"),
    "pairs of dimensions": setting(interactions=False),
    "ridge neighbours": in_lists("ridge"),
    "walk neighbours": in_lists("walk"),
    "support weighted by situation": in_lists("situation"),
    "support weighted by rating": in_lists("by rating"),
    "own rows": in_lists("own"),
    "hidden units": setting(units=0),
}
RATINGS = {
    "nothing": setting(),
    "all context": setting(dimensions=[]),
    "pairs of dimensions": setting(interactions=False),
    "factors": setting(factors=0),
    "learned distances": patch.object(distances.Layout, "gradient", lambda _, point, __: 0 * point),
    "favourite levels": hiding(rater, levels.SIGNALS, "share", "votes"),
    "hidden units": setting(units=0),
}


def lists(fold: Fold) -> Figures:
    with patch.object(rater.Rater, "fit", return_value=None):
        model = fold.fit(liked=fold.liked)
    liked = fold.test[fold.test["rating"] >= fold.liked]
    test = Table.from_frame(liked.drop(columns="rating"))
    return {"liked": judge(model, test, protocol="any").overall["ndcg"]}


def ratings(fold: Fold) -> Figures:
    with patch.object(ranker.Ranker, "fit"):
        model = fold.fit()
    return {"MAE": abs(model.predict(fold.test) - fold.test["rating"]).mean()}


def ablate(measure: Callable[[Fold], Figures], removals: dict[str, Removal]) -> pd.DataFrame:
    """Removals × data sets, and the change in their geometric mean."""
    rows = {}
    for part, removal in removals.items():
        with removal:
            rows[part] = {name: over_folds(read(name), measure).item() for name in NAMES}
    table = pd.DataFrame(rows).T
    relative = table / table.loc["nothing"]
    return table.assign(change=relative.prod(axis=1) ** (1 / len(NAMES)) - 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["lists", "ratings"])
    of_lists = parser.parse_args().half == "lists"
    print_table(ablate(lists, LISTS) if of_lists else ablate(ratings, RATINGS))
