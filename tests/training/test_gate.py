"""The gate passes honest versions and rejects broken ones; figures describe lists as served."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import situ
from situ.data.table import Table
from situ.evaluation.measuring import evaluate_model
from situ.evaluation.splits import default_holdout
from situ.testing.planted import two_tastes
from situ.training import candidate, figures, gate
from tests.experiments.shop import Shop, item
from tests.processes import eventually


@pytest.fixture
def scramble(monkeypatch):
    """Once called, every fit gets its rows with the items shuffled."""
    sound = candidate.fit

    def scrambled(data, *settings):
        rows = data.log.rows
        rows = rows.assign(item=rows["item"].array[np.random.default_rng(0).permutation(len(rows))])
        return sound(data._replace(log=replace(data.log, rows=rows)), *settings)

    return lambda on=True: monkeypatch.setattr(candidate, "fit", scrambled if on else sound)


def clicks(users, per_user, seed):
    """Each user clicks on the 20 items, of 200, that belong to their one of ten tastes."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"u{user}", f"i{user % 10}-{item}")
        for user in range(users)
        for item in rng.choice(20, per_user, replace=False)
    ]
    return pd.DataFrame(rows, columns=["user", "item"])


def send(api, frame):
    api.ok("POST", "/v1/ratings" if "rating" in frame else "/v1/events", frame.to_dict("records"))


def scheduled(api):
    assert api.fall_due() == ["default"]
    return api.work()


@pytest.mark.parametrize(
    ("algorithm", "new_rows"),
    [("slim", 1), ("slim", 300), pytest.param("fusion", 1, marks=pytest.mark.drill)],
)
def test_a_click_site_with_one_rating_is_gated_however_quiet(
    make_api, scramble, algorithm, new_rows
):
    api = make_api()
    send(api, clicks(200, 8, seed=0))
    api.rate("u0", "i0-0", 5)
    api.train(algorithm)
    send(api, clicks(new_rows, 1, seed=1))
    scramble()
    rejected = scheduled(api)
    assert (rejected.status, api.serving(), api.model()["rejections"]) == ("rejected", 1, 1)
    assert "NDCG is clearly worse" in rejected.reason
    assert 'situ_model_rejections{model="default"} 1' in api.get("/metrics").text
    scramble(False)
    assert (api.train().status, api.serving(), api.model()["rejections"]) == ("succeeded", 3, 0)


def test_remembering_fewer_rare_items_is_no_reason_to_reject():
    """A third of each user's clicks are on items of their own, which the new version never saw."""
    common = clicks(200, 8, seed=0)
    rare = pd.DataFrame([(f"u{k}", f"r{k}-{j}") for k in range(200) for j in range(4)])
    rows = pd.concat([common, rare.set_axis(["user", "item"], axis=1)], ignore_index=True)
    log = Table.from_frame(rows)
    log.rows["change"] = 1
    live, new = situ.fit(rows, "slim"), situ.fit(common, "slim")
    known, test = map(log.take, default_holdout(log))
    remembers, forgets = (
        evaluate_model(model, known, test, reference=live).overall["ndcg"] for model in (live, new)
    )
    assert forgets < 0.8 * remembers
    verdict = gate.examine(
        new, gate.LiveVersion(live, 1, 0), log, np.zeros(len(log), bool), "rated"
    )
    assert not verdict.rejected


def test_ratings_are_gated_by_their_error(api, scramble):
    api.train("camf-ci")
    api.load(two_tastes(users=30, seed=1))
    scramble()
    assert "MAE is clearly worse" in api.train().reason


@pytest.mark.drill
@pytest.mark.parametrize("algorithm", ["slim", "camf-lcs"])
def test_clicks_on_the_live_versions_lists_do_not_keep_it_live(make_api, scramble, algorithm):
    api, rng = make_api(), np.random.default_rng(0)
    rated = {} if algorithm == "slim" else {"rating": 5}
    send(api, clicks(200, 6, seed=0).assign(**rated))
    if rated:  # Something to dislike, or there would be nothing to learn.
        others = clicks(200, 6, seed=9)
        send(api, others.assign(user=others["user"].to_numpy()[np.arange(-6, 1194)], rating=1))
    api.train(algorithm)

    def browse(seed):
        shown = [(f"u{k}", rng.choice(api.items(f"u{k}", n=3))) for k in range(200)]
        caused = pd.DataFrame(shown, columns=["user", "item"])
        send(api, pd.concat([caused, clicks(200, 1, seed)]).assign(**rated))

    for seed in (1, 2, 3):
        browse(seed)
        assert scheduled(api).status == "succeeded"
    browse(4)
    scramble()
    assert scheduled(api).status == "rejected"


def test_rejections_come_to_an_end(api, scramble, monkeypatch):
    monkeypatch.setattr(figures, "measure", lambda *_: {})
    api.train("camf-ci")
    scramble()
    outcomes = [api.train()]
    while outcomes[-1].status == "rejected" and len(outcomes) < 20:
        outcomes.append(api.train())
    assert 3 < len(outcomes) < 20
    assert "It is worse, but" in outcomes[-1].reason


def test_new_settings_are_gated_on_the_schedule_but_not_on_request(api):
    api.train("camf-ci")
    api.ok("PUT", "/v1/models/default", {"algorithm": "mean"})
    assert scheduled(api).status == "rejected"
    training = api.train("mean")
    found = api.model()["versions"][0]["figures"]
    assert training.status == "succeeded"
    assert f"MAE {found['mae']:.3f}, from {found['live_mae']:.3f}" in training.reason
    assert found["mae"] == found["mean_mae"] > 1.2 * found["live_mae"]


def test_the_gate_and_the_figures_judge_lists_as_the_site_serves_them(make_api):
    """Each user buys one item again and again, which only a site that lists repeats can foresee."""
    days = pd.date_range("2024-01-01", periods=20, tz="UTC")
    rows = [(f"u{k}", f"i{k}", day + pd.Timedelta(minutes=k)) for day in days for k in range(50)]
    shop, library = make_api(exclude="none"), make_api(exclude="rated")
    shop.load(pd.DataFrame(rows, columns=["user", "item", "timestamp"]))
    shop.train("repeat")
    found = shop.model()["versions"][0]["figures"]
    assert found["ndcg"] == found["repeat_ndcg"] == 1
    assert max(found["popular_ndcg"], found["recent-popular_ndcg"]) < 0.5
    shop.ok("PUT", "/v1/models/default", {"algorithm": "popular"})
    assert scheduled(shop).status == "rejected"
    library.train("repeat")
    assert "ndcg" not in library.model()["versions"][0]["figures"]


def test_the_trial_fit_of_a_large_log_takes_a_small_share_of_it(make_api, monkeypatch):
    monkeypatch.setattr(figures, "_WHOLE_UP_TO_ROWS", 100)
    api = make_api()
    send(api, clicks(300, 8, seed=0))
    api.train("popular")
    assert 300 < api.model()["versions"][0]["figures"]["trial_rows"] < 2400 / 5


def test_rows_that_a_placements_lists_caused_are_kept_from_the_gate(api, monkeypatch):
    shop, seen = Shop(api), []
    api.ok("PUT", "/v1/placements/home", {})
    shown = shop.show("u0", n=1)
    shop.act("u0", item(shown), "purchase", recommendation=shown["id"])
    shop.act("u0", "found elsewhere", "purchase")
    eventually(lambda: shop.counts()[2])

    def examine(new, live, log, caused, exclude):
        seen.extend(log.rows["item"][caused])
        return gate.Verdict("")

    monkeypatch.setattr(gate, "examine", examine)
    api.train()
    assert seen == [item(shown)]
