"""What every built-in algorithm must do."""

import json
import subprocess
import sys

import pytest

import situ
from situ.algorithms.registry import ALGORITHMS
from situ.testing import AlgorithmContract
from situ.testing.contract import RATINGS, SUN


class TestBuiltIn(AlgorithmContract):
    algorithms = tuple(ALGORITHMS)


def test_mean_lists_by_the_sum_of_ratings():
    totals = RATINGS.groupby("item")["rating"].sum()
    assert situ.fit(RATINGS, "mean").recommend("u0", exclude="none")[0].item == totals.idxmax()


_SERVE = """
import json, sys, situ
for folder in sys.argv[1:]:
    print(json.dumps([e.score for e in situ.load(folder).recommend("u0", {"weather": "sun"})]))
print(json.dumps("pandas" in sys.modules or "scipy.sparse" in sys.modules))
"""


@pytest.mark.drill
def test_a_new_process_scores_the_same_without_the_training_libraries(tmp_path):
    models = [situ.fit(RATINGS, name) for name in ALGORITHMS if name != "fusion"]
    for model in models:
        model.save(tmp_path / model.name)
    command = [sys.executable, "-c", _SERVE, *(tmp_path / model.name for model in models)]
    *scores, heavy = map(json.loads, subprocess.check_output(command).splitlines())
    for model, theirs in zip(models, scores, strict=True):
        assert theirs == [entry.score for entry in model.recommend("u0", SUN)]
    assert not heavy
