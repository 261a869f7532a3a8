"""What every registered algorithm must do."""

import numpy as np
import pandas as pd
import pytest

import situ
from situ.algorithms.registry import ALGORITHMS
from tests.planted import two_tastes

SUN, RAIN = {"weather": "sun"}, {"weather": "rain"}

# Beside the steady users, some enjoy `a` items in the sun and put up with `b` items in the rain.
FICKLE = pd.DataFrame(
    [
        (f"f{user}", f"{taste}-{weather}-{k}", rating - (user + k) % 2, weather, "calm")
        for user in range(12)
        for taste, weather, rating in (("a", "sun", 5.0), ("b", "rain", 3.0))
        for k in range(8)
        if (user + k) % 4
    ],
    columns=["user", "item", "rating", "weather", "mood"],
)
RATINGS = pd.concat([two_tastes(), FICKLE], ignore_index=True)


@pytest.fixture(scope="module", params=ALGORITHMS)
def model(request):
    return situ.fit(RATINGS, request.param, random_state=7)


def answers(model):
    lists = [model.recommend(user, SUN, 32, "none") for user in ("u0", "u1", "stranger")]
    return lists, model.predict(RATINGS.head(50)).tolist() if model.rates else None


def test_the_same_seed_gives_the_same_scores(model):
    assert answers(situ.fit(RATINGS, model.name, random_state=7)) == answers(model)


def test_saving_keeps_the_scores(model, tmp_path):
    model.save(tmp_path)
    assert answers(situ.load(tmp_path)) == answers(model)


@pytest.mark.parametrize("user", ["u0", "stranger"])
@pytest.mark.parametrize("context", [{}, SUN, {"weather": "hail"}, {"mood": "calm", **RAIN}])
def test_lists_are_full_finite_and_ordered(model, user, context):
    ranked = model.recommend(user, context, n=20, exclude="none")
    scores = [entry.score for entry in ranked]
    assert len({entry.item for entry in ranked}) == 20
    assert np.isfinite(scores).all()
    assert scores == sorted(scores, reverse=True)


def test_unknowns_get_a_rating_on_the_scale_or_a_clear_refusal(model):
    rows = [(u, i, w) for u in ("u0", "?") for i in ("a-sun-0", "?") for w in ("sun", "?", None)]
    frame = pd.DataFrame(rows, columns=["user", "item", "weather"])
    if model.rates:
        assert all(1 <= rating <= 5 for rating in model.predict(frame))
    else:
        with pytest.raises(situ.SituError, match="only ranks"):
            model.predict(frame)


def test_every_way_to_say_unknown_scores_the_same(model):
    lists = [model.recommend("u0", {"weather": blank}) for blank in (None, "", "NA", np.nan)]
    assert lists == [model.recommend("u0", {})] * 4


def test_it_says_truly_whether_the_situation_reorders_lists(model):
    def order(user, context):
        return [entry.item for entry in model.recommend(user, context, 32, "none")]

    changed = any(order(user, SUN) != order(user, RAIN) for user in RATINGS["user"].unique())
    assert changed == model.algorithm.reorders


@pytest.mark.parametrize(
    "rows",
    [
        [("ana", "tea", 3.0)],
        [("ana", "tea", 0.0), ("bo", "tea", 0.0), ("bo", "jam", 0.0)],
        [("ana", "tea", -10.0), ("bo", "tea", 100.0), ("bo", "jam", 55.5)],
    ],
)
def test_tiny_data_without_context_gives_a_model(model, rows):
    frame = pd.DataFrame(rows, columns=["user", "item", "rating"])
    tiny = situ.fit(frame, model.name)
    ranked = tiny.recommend("ana", exclude="none")
    assert {entry.item for entry in ranked} == set(frame["item"])
    assert np.isfinite([entry.score for entry in ranked]).all()
    assert not tiny.rates or np.isfinite(tiny.predict(frame)).all()
