"""What a rating is, on both databases."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from situ.data.values import clean_context, clean_id
from situ.errors import InvalidInput
from tests.service import refusal

pytestmark = pytest.mark.on_both


def test_a_repeat_replaces_and_another_situation_adds(api):
    assert api.rate("u", "i", 3, time="Weekend ") == {
        "stored": 1,
        "superseded": 0,
        "new_dimensions": ["time"],
    }
    assert api.rate("u", "i", 4, TIME="weekend") == {
        "stored": 1,
        "superseded": 0,
        "new_dimensions": [],
    }
    api.rate("u", "i", 2, time="weekday")
    assert sorted(row[2] for row in api.stored()) == [2, 4]
    [dimension] = api.ok("GET", "/v1/context")["dimensions"]
    assert dimension == {
        "name": "time",
        "conditions": [{"name": "weekday", "count": 1}, {"name": "weekend", "count": 1}],
    }


def test_unknown_conditions_and_new_dimensions_leave_a_situation_the_same(api):
    api.rate("u", "i", 1)
    api.rate("v", "i", 1, mood="calm")
    for rating, unknown in enumerate([None, "", "NA", "n/a", "NULL"], 1):
        api.rate("u", "i", rating, mood=unknown)
    assert api.stored(user="u") == [("u", "i", 5, {})]


def test_the_later_timestamp_wins_and_keeps_its_offset(api):
    api.rate("u", "i", 5, "2024-03-09T18:30:00+01:00")
    assert api.rate("u", "i", 1, "2024-03-09T17:00:00")["superseded"] == 1
    [stored] = api.ok("GET", "/v1/ratings")["ratings"]
    assert (stored["rating"], stored["timestamp"]) == (5, "2024-03-09T18:30:00+01:00")
    api.rate("u", "i", 2, "2024-03-09T17:30:00Z")
    assert api.stored()[0][2] == 2


def test_in_one_list_the_later_row_wins(api):
    rows = [{"user": "u", "item": "i", "rating": rating} for rating in (1, 2, 3)]
    assert api.ok("POST", "/v1/ratings", rows) == {
        "stored": 1,
        "superseded": 2,
        "new_dimensions": [],
    }
    assert api.stored() == [("u", "i", 3, {})]


def test_a_list_with_one_bad_row_stores_nothing(api):
    good = {"user": "u", "item": "i", "rating": 3, "context": {"mood": "calm"}}
    soon = (datetime.now(UTC) + timedelta(minutes=10)).isoformat()
    faults = [
        ("rating", 6),
        ("rating", True),
        ("user", " "),
        ("item", "a\0"),
        ("item", "x" * 257),
        ("timestamp", soon),
        ("context", {"rating": "x"}),
        ("stars", 3),
    ]
    for field, value in faults:
        assert (
            refusal(api.post("/v1/ratings", json=[good, good | {field: value}]))["field"]
            == f"1.{field}"
        )
    assert api.stored() == []
    assert api.ok("GET", "/v1/context") == {"dimensions": []}


def test_pages_of_one_give_each_item_once(api):
    for item in "abAB":
        api.rate("u", item, 3)
    seen, cursor = [], {}
    while cursor is not None:
        page = api.ok("GET", "/v1/ratings", limit=1, **cursor)
        seen += [row["item"] for row in page["ratings"]]
        cursor = page["next"] and {"cursor": page["next"]}
    assert seen == list("ABab")
    assert refusal(api.get("/v1/ratings?cursor=nonsense"))["field"] == "cursor"


def test_deletion_takes_exactly_one_rating(api):
    api.rate("u", "i", 3)
    api.rate("u", "i", 4, time="weekend")
    api.ok("DELETE", "/v1/ratings", user="u", item="i", **{"context.time": "Weekend"})
    assert api.stored() == [("u", "i", 3, {})]
    refusal(api.delete("/v1/ratings?user=u&item=i&context.time=weekend"), 404)
    refusal(api.delete("/v1/ratings?user=u&item=i&time=weekend"))
    assert api.stored() == [("u", "i", 3, {})]


def test_ten_thousand_rows_are_the_most(api):
    rows = [{"user": k, "item": k, "rating": 3, "context": {"shop": k}} for k in range(10_001)]
    assert "10000" in refusal(api.post("/v1/ratings", json=rows))["detail"]
    assert api.ok("POST", "/v1/ratings", rows[:-1])["stored"] == 10_000
    assert refusal(api.post("/v1/ratings", json=rows[-1]))["field"] == "context.shop"
    api.ok("PUT", "/v1/context", {"dimension": "shop", "kind": "number"})
    assert api.ok("POST", "/v1/ratings", rows[-1])["stored"] == 1


def test_there_are_at_most_64_dimensions(api):
    api.rate("u", "i", 3, **{f"d{k}": "x" * 256 for k in range(64)})
    row = {"user": "u", "item": "i", "rating": 3, "context": {"another": "x"}}
    assert "64" in refusal(api.post("/v1/ratings", json=row))["detail"]


def test_dropping_a_dimension_keeps_the_latest_rating(api):
    api.rate("u", "i", 1, "2024-01-01", mood="sad", time="weekend")
    api.rate("u", "i", 5, "2024-03-01", mood="calm", time="weekend")
    api.rate("u", "i", 3, "2024-02-01", time="weekend")
    api.ok("DELETE", "/v1/context", dimension="Mood")
    assert api.stored() == [("u", "i", 5, {"time": "weekend"})]
    refusal(api.delete("/v1/context?dimension=mood"), 404)


def test_the_scale_must_hold_what_is_stored(api):
    assert api.ok("GET", "/v1/scale") == {"low": 1, "high": 5}
    api.ok("PUT", "/v1/scale", {"low": 0, "high": 10})
    api.rate("u", "i", 0)
    assert refusal(api.put("/v1/scale", json={"low": 1, "high": 10}))["field"] == "low"
    assert api.stored() == [("u", "i", 0, {})]


def test_an_event_with_an_id_counts_once(api):
    click = {"user": "u", "item": "i", "context": {"time": "weekend"}}
    for event in (click, click, click | {"id": "a"}, [click | {"id": "a"}] * 2):
        api.ok("POST", "/v1/events", event)
    assert api.ok("GET", "/v1/context")["dimensions"][0]["conditions"][0]["count"] == 3


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(user=st.text(min_size=1), item=st.text(min_size=1), condition=st.text())
def test_any_text_is_refused_or_comes_back_and_can_be_deleted(api, user, item, condition):
    row = {"user": user, "item": item, "rating": 3, "context": {"mood": condition}}
    try:
        expected = (clean_id(user), clean_id(item), 3, clean_context(row["context"]))
    except InvalidInput:
        refusal(api.post("/v1/ratings", json=row))
        return
    api.ok("POST", "/v1/ratings", row)
    assert api.stored(user=user) == [expected]
    api.ok("DELETE", "/v1/ratings", user=user, item=item, **{"context.mood": condition})
    assert api.stored() == []
