"""Fit times beside the peers', and how they grow."""

import sys

import numpy as np
from scipy import sparse

import situ
from benchmarks import algorithms
from benchmarks.bench import compare, cost, median_seconds


def against_peers(bench):
    from lightfm import LightFM

    rows = bench.frame("small")
    rows = rows[np.arange(len(rows)) % 5 != 0]
    situ.fit(rows.head(2000))
    pairs = rows[["user", "item"]].astype("category")
    seen = sparse.coo_matrix((np.ones(len(pairs)), [pairs[name].cat.codes for name in pairs]))
    theirs = median_seconds(
        lambda _: LightFM(no_components=64, loss="warp", max_sampled=50).fit(seen, epochs=60)
    )
    compare(
        "fusion fit, Frappe",
        median_seconds(lambda _: situ.fit(rows)),
        "LightFM",
        theirs,
        "s",
        more_is_better=False,
    )


def published(bench):
    algorithms.speed(list(algorithms.CARSKIT_SECONDS))


def sizing(bench):
    costs = []
    for size in (bench.large_rows // 10, bench.large_rows):
        fit = f"import situ; situ.fit(situ.read_ratings({str(bench.file(size))!r}))"
        costs.append(cost([sys.executable, "-c", fit]))
        print(f"reading and fitting fusion, {size:,} rows: {costs[-1]}", flush=True)
    time, memory = (more / fewer for fewer, more in zip(*costs, strict=True))
    print(f"ten times the rows: {time:.1f}× the time, {memory:.1f}× the memory")
