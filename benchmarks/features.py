"""Every feature and every algorithm, through Python, the command line and HTTP."""

import time

import numpy as np
import pandas as pd

import situ as library
from benchmarks.bench import median_seconds, situ
from situ.algorithms.registry import ALGORITHMS

_CALLS = 200


def live_model(site, name="default"):
    return library.load(max((site.folder / "models" / name).iterdir()))


def milliseconds(call, questions):
    call(questions[0])
    return f"{median_seconds(call, questions) * 1000:.2f} ms"


def over_http(http, path, questions):
    return milliseconds(lambda body: http.post(path, json=body).raise_for_status(), questions)


def every_feature(bench):
    for size in ("small", bench.large_rows):
        with bench.site(size) as site:
            print(f"### {size}")
            model, questions = live_model(site), bench.questions(size, _CALLS)
            _import_catalogue(site, model)
            server = site.serve()
            _answers(model, server.http, questions)
            server.stop()
            _commands(bench, site, size, questions[0])


def _import_catalogue(site, model):
    rng, n = np.random.default_rng(0), len(model.items)
    attributes = {
        "genre": rng.choice(list("abcdefgh"), n),
        "price": rng.uniform(1, 100, n).round(2),
    }
    pd.DataFrame({"item": model.items.names, "title": model.items.names, **attributes}).to_csv(
        site.folder / "items.csv", index=False
    )
    print(f"situ import --items, {n:,} items: {situ(site, 'import', 'items.csv', '--items')}")


def _answers(model, http, questions):
    names = list(model.items.names)
    many = names[:: len(names) // 1000][:1000]
    busiest = model.users.names[0]
    lists = {
        "top-10": {},
        "a new user": {"user": "new"},
        f"the busiest user ({len(model.profile(busiest).history.items):,} ratings)": {
            "user": busiest
        },
        "n = 1,000": {"n": 1000},
        "1,000 candidates": {"candidates": many},
        "explained": {"explain": True},
    }
    print(
        f"HTTP's floor with this client: {milliseconds(lambda _: http.get('/healthz'), questions)}"
    )
    for name, more in lists.items():
        asked = [question | more for question in questions]
        python = milliseconds(lambda question: model.recommend(**question), asked)
        print(f"{name}: Python {python}, HTTP {over_http(http, '/v1/recommendations', asked)}")

    heavy = [
        {
            "user": "heavy",
            "item": names[k % len(names)],
            "rating": 1,
            "context": questions[k % _CALLS]["context"],
        }
        for k in range(5000)
    ]
    print(f"posting 5,000 ratings: HTTP {over_http(http, '/v1/ratings', [heavy] * 3)}")
    started = time.perf_counter()
    http.get("/v1/recommendations?user=heavy").raise_for_status()
    print(f"that user's first list: HTTP {(time.perf_counter() - started) * 1000:.2f} ms")
    history = [{"item": item, "rating": 1} for item in many[:20]]
    for name, path, ask in [
        ("that user's later lists", "recommendations", lambda q: q | {"user": "heavy"}),
        (
            "two filters",
            "recommendations",
            lambda q: q | {"filter": {"genre": ["a", "b"], "price": {"max": 50}}},
        ),
        (
            "a visitor with 20 ratings",
            "recommendations",
            lambda q: q | {"user": None, "history": history},
        ),
        (
            "best situations",
            "predictions/situations",
            lambda q: {"user": q["user"], "item": names[0]},
        ),
    ]:
        print(f"{name}: HTTP {over_http(http, f'/v1/{path}', list(map(ask, questions)))}")
    asked = [{"item": item} for item in many[:_CALLS]]
    python = milliseconds(lambda question: model.similar(**question), asked)
    served = over_http(http, "/v1/recommendations/similar", asked)
    print(f"similar items: Python {python}, HTTP {served}")
    for items in (many[:1], many):
        asked = [
            {"user": q["user"], "context": q["context"], "items": items} for q in questions[:30]
        ]
        frames = [pd.DataFrame({"user": q["user"], "item": items, **q["context"]}) for q in asked]
        python, served = (
            milliseconds(model.predict, frames),
            over_http(http, "/v1/predictions", asked),
        )
        print(f"{len(items):,} predictions: Python {python}, HTTP {served}")


def _commands(bench, site, size, question):
    conditions = [
        f"--context={name}={condition}" for name, condition in question["context"].items()
    ]
    commands = [
        ["--help"],
        ["recommend", question["user"], *conditions],
        ["export", "lists.parquet", "--lists", *conditions],
        ["export", "backup.parquet"],
        ["export", "ratings.csv"],
        ["evaluate", bench.file(size if size == "small" else size // 100)],
    ]
    for command in commands:
        print(f"situ {' '.join(map(str, command[:3]))}: {situ(site, *command)}", flush=True)


def every_algorithm(bench):
    questions = bench.questions("small", _CALLS)
    with bench.site("small") as site:
        http = site.serve().http
        for name in ALGORITHMS:
            training = situ(site, "train", "--model", name, "--algorithm", name)
            http.post(f"/v1/models/{name}/promote").raise_for_status()
            model = live_model(site, name)
            python = milliseconds(
                lambda question, model=model: model.recommend(**question), questions
            )
            served = over_http(
                http, "/v1/recommendations", [q | {"model": name} for q in questions]
            )
            print(
                f"{name}: situ train {training}; top-10: Python {python}, HTTP {served}", flush=True
            )
