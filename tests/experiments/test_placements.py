"""Stored fields, arms, and what a server does when its log cannot be written."""

from collections import Counter

import pytest
from prometheus_client.parser import text_string_to_metric_families

from situ.errors import Unavailable
from situ.experiments import buffer
from situ.storage.experiments import lists
from tests.experiments.shop import ARMS, item
from tests.service import refusal


def test_stored_fields_apply_on_every_list_route_and_filters_add_up(shop):
    api, names = shop.api, [f"a-sun-{k}" for k in range(8)]
    api.ok("POST", "/v1/items", [{"item": n, "attributes": {"size": int(n[-1])}} for n in names])
    stored = {"n": 3, "filter": {"size": {"min": 2}}, "exclude_items": ["a-sun-3"]}
    shop.put(request=stored, arms={"only": {"share": 1, "request": {"n": 2}}})
    for route, own in {
        "": {"user": "new"},
        "/similar": {"item": "a-sun-0"},
        "/together": {"items": ["a-sun-0"]},
        "/trending": {},
    }.items():
        path, body = f"/v1/recommendations{route}", own | {"placement": "home"}
        reply = api.ok("POST", path, body)
        assert (len(reply["items"]), reply["arm"]) == (2, "only")
        sent = {"n": 9, "filter": {"size": {"max": 5}}, "exclude_items": ["a-sun-4"]}
        listed = api.ok("POST", path, body | sent)["items"]
        assert {entry["item"] for entry in listed} == {"a-sun-2", "a-sun-5"}
        assert not {"id", "arm"} & api.ok("POST", path, own).keys()
    assert len(api.ok("GET", "/v1/recommendations", user="new", placement="home")["items"]) == 2
    assert shop.counts() == (1, 9, 0, 0)


def test_a_request_overrules_a_stored_field_that_contradicts_it(shop):
    shop.put(request={"exclude_within": "30d"})
    assert shop.show("u0", exclude="none")["items"]
    shop.put(request={"exclude": "new"})
    reply = shop.api.post("/v1/recommendations/trending", json={"placement": "home"})
    assert refusal(reply)["field"] == "exclude"


def test_a_generated_client_has_no_default_with_which_to_overrule_an_arm(api):
    document = api.get("/openapi.json").json()
    parameters = document["paths"]["/v1/recommendations"]["get"]["parameters"]
    fields = document["components"]["schemas"]["RecommendRequest"]["properties"].values()
    assert not any("default" in schema for schema in [*fields, *(p["schema"] for p in parameters)])


def test_settings_that_would_fail_every_list_are_refused(shop):
    for settings, field in [
        ({"request": {"n": 0}}, "request.n"),
        ({"request": {"length": 3}}, "request.length"),
        ({"request": {"user": "ana"}}, "request.user"),
        ({"request": {"context": {"moon": "full"}}}, "request.context"),
        ({"request": {"max_per": {"brand": 2}}}, "request.max_per"),
        ({"arms": {"a": {"share": 1, "request": {"model": "typo"}}}}, "arms.a.request.model"),
        ({"arms": {"a": {"share": 0.5}, "b": {"share": 0.6}}}, "arms"),
        ({"arms": {"a": {"share": 1}, "b": {"share": 0}}}, "arms.b.share"),
    ]:
        assert refusal(shop.api.put("/v1/placements/home", json=settings))["field"] == field
    assert shop.api.ok("GET", "/v1/placements/home")["experiment"] == 1
    refusal(shop.api.delete("/v1/models/other"), 409)
    refusal(shop.api.post("/v1/recommendations", json={"user": "u0", "placement": "hme"}), 404)
    for by in ("week", "context.moon", "context."):
        refusal(shop.api.get("/v1/placements/home/report", params={"by": by}))


def test_replicas_agree_on_arms_until_the_arms_change(shop, make_api):
    replica, users = make_api(), [f"v{k}" for k in range(60)]
    arms = [shop.show(user)["arm"] for user in users]
    assert arms == [replica.ask(user, placement="home")["arm"] for user in users]
    assert min(Counter(arms).values()) > 10
    assert shop.show(users[arms.index("b")])["model"]["name"] == "other"
    replica.app.state.service.placements.flush()

    assert shop.put(request={"n": 3})["experiment"] == 1
    assert shop.put(arms=dict(reversed(ARMS.items())))["experiment"] == 2
    assert arms != [shop.show(user)["arm"] for user in users]
    shop.act("v0", "x", "purchase")
    assert (shop.counts(experiment=1), shop.counts()) == ((60, 121, 0, 0), (60, 60, 0, 1))
    assert [arm["arm"] for arm in shop.report()["arms"]] == ["b", "a"]

    shop.api.ok("DELETE", "/v1/placements/home")
    assert shop.api.ok("GET", "/v1/placements") == {"placements": []}
    refusal(shop.api.get("/v1/placements/home/report"), 404)
    shop.put()
    assert shop.counts() == (0, 0, 0, 0)


def test_lists_go_on_while_the_log_cannot_be_written_and_drops_are_counted(shop, monkeypatch):
    def refuse(*_):
        raise Unavailable("The database is not available.")

    shop.put(arms=None)
    with monkeypatch.context() as outage:
        outage.setattr(lists, "add_batch", refuse)
        outage.setattr(buffer, "_CAPACITY_BYTES", 2_000)
        shown = [shop.show("ana") for _ in range(10)]
        assert shop.counts() == (0, 0, 0, 0)
    shop.act("ana", item(shown[0]), "purchase", recommendation=shown[0]["id"])
    assert shop.counts() == (1, 4, 1, 1)
    families = text_string_to_metric_families(shop.api.get("/metrics").text)
    found = {
        sample.name.removeprefix("situ_placement_"): sample.value
        for family in families
        for sample in family.samples
        if sample.labels == {"placement": "home", "arm": "default"} and "_total" in sample.name
    }
    counted = {"lists": 10, "lists_dropped": 6, "users": 1, "clicked_lists": 1, "goals": 1}
    assert found == {f"{name}_total": count for name, count in counted.items()}


@pytest.mark.drill
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_lists_served_while_postgresql_is_down_are_logged_when_it_is_back(shop, postgresql):
    postgresql.stop()
    try:
        assert all(shop.show(f"v{k}")["items"] for k in range(5))
        shop.placements.flush()
        refusal(shop.api.get("/v1/placements/home/report"), 503)
    finally:
        postgresql.start()
    assert shop.counts() == (5, 5, 0, 0)


def test_a_dimension_that_a_placement_names_is_not_dropped(api):
    api.rate("u0", "i0", 5, mood="calm")
    arms = {"a": {"share": 0.5}, "b": {"share": 0.5, "request": {"context": {"Mood": "calm"}}}}
    api.ok("PUT", "/v1/placements/home", {"arms": arms})
    assert "'home'" in refusal(api.delete("/v1/context?dimension=mood"), 409)["detail"]
    api.ok("PUT", "/v1/placements/home", {})
    assert api.delete("/v1/context?dimension=mood").status_code == 204
