"""Lists and predictions."""

import threading

import pandas as pd
import pytest

from situ.testing.planted import two_tastes
from tests.processes import eventually
from tests.service import refusal


def test_with_no_model_writes_work_and_queries_say_how_to_train(api):
    api.rate("u", "i", 4)
    assert "situ train" in refusal(api.get("/v1/recommendations?user=u"), 503)["detail"]
    refusal(api.get("/readyz"), 503)
    assert api.get("/healthz").is_success
    api.train()
    assert api.get("/readyz").is_success
    assert api.items("v") == ["i"]


def test_the_list_follows_the_situation_alike_by_get_and_post(served):
    for weather in ("sun", "rain"):
        answer = served.ask("u0", context={"Weather": weather.upper()}, n=3, exclude="none")
        assert all(weather in entry["item"] for entry in answer["items"])
        assert answer["items"][0].keys() == {"item", "score"}
        assert answer["model"] == {"name": "default", "version": 1, "algorithm": "fusion"}
        assert (
            answer
            == served.get(
                f"/v1/recommendations?user=u0&n=3&exclude=none&context.weather={weather}"
            ).json()
        )


def test_dimensions_that_cannot_be_used(served):
    problem = refusal(served.get("/v1/recommendations?user=u0&context.wether=sun"))
    assert (problem["field"], "mood, weather" in problem["detail"]) == ("context.wether", True)
    served.rate("u1", "a-sun-0", 3, place="home")
    answer = served.ask("u0", context={"place": "home", "weather": "hail", "mood": None})
    assert answer["ignored"] == ["place", "weather"]
    assert answer["items"] == served.ask("u0")["items"]


def test_exclusion_and_candidates(served, make_api):
    served.rate("new", "a-sun-0", 5, weather="sun")
    served.rate("new", "unheard", 5)
    choice = {"candidates": ["unheard", "other", "a-sun-0", "a-sun-1", "a-sun-1"]}
    assert served.items("new", **choice) == ["a-sun-1", "other"]
    assert served.items("new", **choice, exclude="situation", context={"weather": "sun"}) == [
        "a-sun-1",
        "unheard",
        "other",
    ]
    assert "a-sun-0" in served.items(
        "new", **choice, exclude="situation", context={"weather": "rain"}
    )
    assert served.items("new", candidates=[]) == []
    assert len(served.items("new", n=1000)) == 31
    assert len(make_api(exclude="none").items("new", n=1000)) == 32


def test_a_new_user_becomes_personal_without_retraining(served):
    before = served.ask("new", n=5)
    history = [{"item": f"b-rain-{k}", "rating": 5} for k in range(3)]
    served.ok("POST", "/v1/ratings", [{"user": "new", **row} for row in history])
    after = served.ask("new", n=5)
    assert (before["basis"], after["basis"]) == ("fallback", "personal")
    assert all(entry["item"].startswith("b-") for entry in after["items"][:3])
    assert served.ask(None, history=history, n=5) == after


@pytest.mark.on_both
def test_a_rating_through_one_worker_leaves_the_list_of_another(served, make_api):
    other = make_api()
    best = other.items("u0")[0]
    served.rate("u0", best, 5)
    assert best not in served.items("u0")
    eventually(lambda: best not in other.items("u0"), 5)
    assert best in other.items("u0", exclude="none", n=100)
    served.ok("DELETE", "/v1/ratings", user="u0", item=best)
    assert served.items("u0")[0] == best


def test_a_history_from_the_database_equals_the_one_from_training(api):
    api.load(
        two_tastes(users=30).assign(
            timestamp=lambda f: pd.date_range("2024-01-01", periods=len(f), freq="7h", tz="+02:00")
        )
    )
    api.ok("POST", "/v1/events", [{"user": "u0", "item": f"b-sun-{k % 3}"} for k in range(7)])
    api.train(derive=["daypart"])
    question = {"timestamp": "2030-01-01T20:00:00+02:00", "exclude": "none"}
    before = api.ask("u0", **question)
    api.rate("u0", "passing", 3)
    api.ok("DELETE", "/v1/ratings", user="u0", item="passing")
    assert (
        api.ask("u0", **question)
        == before
        == api.ask("u0", context={"daypart": "evening"}, exclude="none")
    )


def test_ids_are_text_and_may_hold_separators(api):
    users = ["7", "007", "1e3", "NA", "a/b?c"]
    api.load(
        pd.DataFrame(
            {"user": users, "item": [*"abcd", "AC/DC: Live"], "rating": 4, "mood": "a:b,c"}
        )
    )
    api.train()
    assert api.model()["versions"][0]["data"]["users"] == 5
    answer = api.ask(7, context={"mood": "a:b,c"})
    assert (answer["basis"], answer["ignored"]) == ("personal", [])
    assert {entry["item"] for entry in answer["items"]} == {*"bcd", "AC/DC: Live"}
    assert len(api.ok("GET", "/v1/recommendations", user="a/b?c")["items"]) == 4


def test_predictions(served):
    question = {
        "user": "u0",
        "items": ["a-sun-0", "b-rain-0", "unheard"],
        "context": {"weather": "sun"},
    }
    loved, hated, unheard = served.ok("POST", "/v1/predictions", question)["predictions"]
    assert 5 >= loved["rating"] > hated["rating"] + 1 >= 2
    assert loved["interval"]["low"] <= loved["rating"] <= loved["interval"]["high"]
    assert [p["basis"] for p in (loved, unheard)] == ["personal", "fallback"]
    assert served.ok("POST", "/v1/predictions", question | {"items": []})["predictions"] == []
    served.train("popular", "ranks")
    assert (
        "only ranks"
        in refusal(served.post("/v1/predictions", json=question | {"model": "ranks"}))["detail"]
    )
    refusal(served.post("/v1/predictions", json=question | {"model": "absent"}), 404)


def test_an_explanation_adds_up_and_names_conditions_and_past_ratings(served):
    entries = served.ask("u0", context={"weather": "sun"}, explain=True, n=5)["items"]
    for entry in entries:
        assert sum(part["value"] for part in entry["parts"]) == pytest.approx(
            entry["score"], abs=1e-3
        )
    parts = [part for entry in entries for part in entry["parts"]]
    assert ("weather", "sun") in {(part.get("dimension"), part.get("condition")) for part in parts}
    cited = [
        ("u0", part["item"], part["rating"], part["context"]) for part in parts if "item" in part
    ]
    assert cited
    assert all(row in served.stored(user="u0") for row in cited)


def test_the_best_situations_for_an_item(served):
    served.train("popular", "ranks")
    for model, figure in (("default", "rating"), ("ranks", "place")):
        question = {"user": "u0", "item": "a-rain-1", "n": 2, "model": model}
        best = served.ok("POST", "/v1/predictions/situations", question)["situations"]
        assert [(one["context"]["weather"], figure in one) for one in best] == [("rain", True)] * 2


def test_similarities_are_square_per_dimension(served):
    found = {d["name"]: d for d in served.ok("GET", "/v1/context/similarities")["dimensions"]}
    assert found["weather"]["conditions"] == ["rain", "sun"]
    [[same, different], _] = found["weather"]["matrix"]
    assert same > different


def test_similarities_cover_the_commonest_conditions(api):
    cities = [f"city-{k:03}" for k in range(210)] + 3 * ["zurich"]
    rows = [(f"u{k % 9}", f"i{k % 7}", 1 + k % 5, city) for k, city in enumerate(cities)]
    api.load(pd.DataFrame(rows, columns=["user", "item", "rating", "city"]))
    api.train()
    [found] = api.ok("GET", "/v1/context/similarities")["dimensions"]
    assert (len(found["conditions"]), len(found["matrix"]), found["total"]) == (200, 200, 211)
    assert (found["conditions"][-1], found["counts"][-2:]) == ("zurich", [1, 3])


def test_a_model_lists_the_dimensions_that_it_derives(api):
    times = ["2024-03-09T08:00", "2024-03-09T20:00", "2024-03-10T21:00"]
    api.load(pd.DataFrame({"user": "u", "item": list("abc"), "timestamp": times}))
    api.train("popular", derive=["daypart"])
    conditions = [{"name": "evening", "count": 2}, {"name": "morning", "count": 1}]
    assert api.ok("GET", "/v1/context/derived") == {
        "dimensions": [{"name": "daypart", "conditions": conditions}]
    }


def test_clicks_alone_train_a_list_model(api):
    api.load(two_tastes(users=30).drop(columns="rating"))
    api.train()
    api.ok("POST", "/v1/events", [{"user": "new", "item": f"b-sun-{k}"} for k in range(4)])
    assert api.ask("new")["basis"] == "personal"
    assert api.items("new", context={"weather": "sun"})[0] in {f"b-sun-{k}" for k in range(4, 8)}
    refusal(api.post("/v1/predictions", json={"user": "u0", "items": ["a-sun-0"]}))


def test_a_slow_question_does_not_stall_the_others(served, monkeypatch):
    entered, release = threading.Event(), threading.Event()
    recommender = served.app.state.service.recommender
    answer = recommender.recommend

    def slow_if_explained(question, **options):
        if question.explain:
            entered.set()
            assert release.wait(30)
        return answer(question, **options)

    monkeypatch.setattr(recommender, "recommend", slow_if_explained)
    slow = threading.Thread(target=served.ask, args=["u0"], kwargs={"explain": True})
    slow.start()
    entered.wait()
    assert len(served.items("u1")) == 10
    assert slow.is_alive()
    release.set()
    slow.join()


def test_a_charset_in_the_content_type_changes_no_reply(served):
    questions = {
        "recommendations": {
            "user": 7,
            "context": {"Weather": " SUN", "mood": None},
            "n": "3",
            "explain": True,
        },
        "predictions": {"user": "u0", "items": [1.0, "a-sun-0"]},
        "ratings": [{"user": "u0", "item": "é", "rating": 4, "timestamp": 1700000000}],
        "events": {"user": "u0", "item": "i", "context": {"nothing": None}},
    }
    for path, body in questions.items():
        short, long = (
            served.post(f"/v1/{path}", json=body, headers={"Content-Type": kind})
            for kind in ("application/json", "application/json; charset=utf-8")
        )
        assert short.is_success
        assert (short.status_code, short.content) == (long.status_code, long.content)
