"""The main job, against a real uvicorn process."""

import json
import re
import shlex
import subprocess

import pandas as pd
import pytest

from tests.processes import eventually


def listed(http, user, **question):
    reply = http.post("/v1/recommendations", json={"user": user, **question})
    assert reply.status_code == 200, reply.text
    return reply.json()


def items(answer):
    return [entry["item"] for entry in answer["items"]]


@pytest.fixture(
    params=[
        "sample",
        *(pytest.param(name, marks=pytest.mark.drill) for name in ("depaul", "frappe")),
    ]
)
def ratings_file(request, sample_files):
    if request.param == "sample":
        return sample_files[0]
    return request.getfixturevalue("datasets") / f"{request.param}.csv"


@pytest.mark.parametrize(
    "database_url", ["sqlite", pytest.param("postgresql", marks=pytest.mark.drill)], indirect=True
)
def test_a_posted_rating_reaches_the_list_the_database_and_the_next_version(site, ratings_file):
    rows = pd.read_csv(ratings_file, dtype=str, keep_default_na=False)
    user, context = rows["user"][0], rows.iloc[0, 3:].to_dict()
    server = site.serve(ratings_file, schedule="* * * * * *")
    http = server.http

    before = listed(http, user, context=context)
    assert (len(before["items"]), before["basis"], before["model"]["version"]) == (
        10,
        "personal",
        1,
    )
    best = items(before)[0]
    predicted = http.post(
        "/v1/predictions", json={"user": user, "items": [best], "context": context}
    )
    scale = http.get("/v1/scale").json()
    assert scale["low"] <= predicted.json()["predictions"][0]["rating"] <= scale["high"]

    rating = {"user": user, "item": best, "rating": 4, "context": context}
    assert http.post("/v1/ratings", json=rating).status_code == 201
    assert best not in items(listed(http, user, context=context))
    [stored] = http.get("/v1/ratings", params={"user": user, "item": best}).json()["ratings"]
    assert stored["rating"] == 4

    eventually(lambda: listed(http, user)["model"]["version"] == 2)
    assert best not in items(listed(http, user, context=context))
    [model] = http.get("/v1/models").json()["models"]
    assert [version["data"]["ratings"] for version in model["versions"]] == [
        len(rows) + 1,
        len(rows),
    ]
    assert server.stop() == 0


@pytest.mark.drill
def test_the_printed_requests_work_and_a_restart_changes_nothing(site, sample_files):
    server = site.serve(sample_files[0])
    lines = re.findall(r"curl .*", server.output())
    first, second = (
        json.loads(subprocess.check_output([*shlex.split(line), "-s", "--noproxy", "*"]))
        for line in lines
    )
    assert items(first) != items(second)
    assert server.http.delete("/v1/users", params={"user": "ana"}).status_code == 204
    server.stop()

    again = site.serve(sample_files[0])
    answer = listed(again.http, "ana")
    assert (answer["basis"], answer["model"]["version"]) == ("fallback", 1)
    assert again.http.get("/v1/ratings", params={"user": "ana"}).json()["ratings"] == []
