"""Requests per second over HTTP, beside FastAPI's ceiling and the peers' servers."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.bench import compare
from benchmarks.wrk import LOAD_CORE, SERVER_CORE, drive, in_turns, on_core, peer, posts
from tests.postgresql import PostgreSQL
from tests.processes import eventually

CONSTANT = ("uvicorn", "benchmarks.peers.constant:app")


def serve(site, *arguments, core=SERVER_CORE):
    with on_core(core):
        return site.serve(*arguments, schedule="")


def lists(bench, size, name, rival):
    """`rival` is a URL with its requests."""
    asked = posts("/v1/recommendations", bench.questions(size))
    with bench.site(size) as site, peer(*CONSTANT) as constant:
        loads = [(serve(site).url, asked), (constant, asked)]
        ours, ceiling, theirs = in_turns([*loads, rival], 16, bench.seconds)
        compare("top-10", ours.per_second, "constant route", ceiling.per_second, "/s")
        compare("top-10", ours.per_second, name, theirs.per_second, "/s")
        ours, ceiling = (lone.p99_microseconds for lone in in_turns(loads, 1, bench.seconds))
        times = f"{ours:.0f} µs; constant route: {ceiling:.0f} µs"
        print(f"p99 of a lone request: {times}; {ours / ceiling:.2f}× as long")


def small(bench):
    import cornac

    rows = bench.frame("small").drop_duplicates(["user", "item"])
    data = cornac.data.Dataset.from_uir(list(rows.iloc[:, :3].itertuples(index=False)))
    saved = cornac.models.MF(k=10).fit(data).save(bench.folder / "cornac", save_trainset=True)
    asked = [
        f"GET /recommend?uid={q['user']}&k=10&remove_seen=true " for q in bench.questions("small")
    ]
    with peer(
        "gunicorn", "cornac.serving.app:app", MODEL_PATH=saved, MODEL_CLASS="cornac.models.MF"
    ) as url:
        lists(bench, "small", "Cornac's server", (url, asked))


def large(bench):
    size = bench.large_rows
    with peer("uvicorn", "benchmarks.peers.als:app", RATINGS=str(bench.file(size))) as url:
        asked = posts("/v1/recommendations", bench.questions(size))
        lists(bench, size, "FastAPI with implicit ALS", (url, asked))
    with bench.site(size) as site:
        started = time.perf_counter()
        restarted = site.serve()
        restarted.http.get("/readyz").raise_for_status()
        print(f"a restart is ready in {time.perf_counter() - started:.1f} s")
        restarted.stop()
        server = site.serve("--workers", 2)
        eventually(lambda: server.output().count("version loaded") == 2)
        drive(server.url, asked, 16, 2 * bench.seconds)
        # Anonymous memory is a worker's own; the model's files are shared through the page cache.
        own = [
            sum(m.anonymous for m in child.memory_maps())
            for child in psutil.Process(server.popen.pid).children()
        ]
        print(f"each further worker: {max(own) / 1e6:.0f} MB of private memory")


def writes(bench):
    items = bench.frame("small")["item"].unique().tolist()
    rows = [
        {
            "user": question["user"],
            "item": items[(k + shift) % len(items)],
            "rating": 1,
            "context": question["context"],
        }
        for shift in range(20)
        for k, question in enumerate(bench.questions("small"))
    ]
    sent = posts("/v1/ratings", rows)
    with bench.site("small") as site, peer(*CONSTANT) as constant:
        ours, ceiling = in_turns([(serve(site).url, sent), (constant, sent)], 64, bench.seconds)
    compare("single durable ratings", ours.per_second, "constant route", ceiling.per_second, "/s")


def replicas(bench):
    """On two cores the second replica shares its core with wrk."""
    postgresql = PostgreSQL(os.environ["SITU_TEST_POSTGRESQL"])
    postgresql.start()
    asked = posts("/v1/recommendations", bench.questions("small"))
    try:
        with bench.empty_site(postgresql.new_database()) as site, ThreadPoolExecutor() as pool:
            urls = [serve(site, bench.file("small")).url, serve(site, core=LOAD_CORE).url]
            [one] = in_turns([(urls[0], asked)], 16, bench.seconds)
            two = pool.map(
                lambda url: in_turns([(url, asked)], 16, bench.seconds)[0].per_second, urls
            )
            compare("top-10, two replicas on PostgreSQL", sum(two), "one", one.per_second, "/s")
    finally:
        postgresql.remove()
