"""`situ import`, as a whole command."""

import statistics
import sys

from benchmarks.bench import compare, cost, situ


def a_million_rows(bench):
    file, ours, theirs = bench.file(1_000_000), [], []
    for _ in range(3):
        with bench.empty_site() as site:
            ours.append(situ(site, "import", file).seconds)
            theirs.append(
                cost(
                    [sys.executable, "-m", "benchmarks.peers.to_sql", file, site.folder / "peer.db"]
                ).seconds
            )
    compare(
        "import",
        statistics.median(ours),
        "read_csv and to_sql",
        statistics.median(theirs),
        "s",
        more_is_better=False,
    )


def growth(bench):
    costs = []
    for size in (bench.large_rows // 10, bench.large_rows):
        with bench.empty_site() as site:
            costs.append(situ(site, "import", bench.file(size)))
            disk = (site.folder / "situ.db").stat().st_size / 1e6
            print(f"{size:,} rows: {costs[-1]}; {disk:,.0f} MB on disk")
    time, memory = (more / fewer for fewer, more in zip(*costs, strict=True))
    print(f"ten times the rows: {time:.1f}× the time, {memory:.1f}× the memory")
