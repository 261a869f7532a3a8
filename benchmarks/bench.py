"""The data, the trained sites and the clocks that the benchmarks share."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.large_data import generate
from tests.processes import COMMAND, Site


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


@dataclass
class Bench:
    folder: Path
    large_rows: int
    seconds: int

    def file(self, size):
        """A ratings file: `small` is Frappe, and a number is that many generated rows."""
        if size == "small":
            return Path(os.environ["SITU_DATASETS"]).resolve() / "frappe.csv"
        path = self.folder / f"{size}.csv"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            generate(size).to_csv(path, index=False)
        return path

    def frame(self, size, rows=None):
        return pd.read_csv(self.file(size), dtype=str, nrows=rows, keep_default_na=False).astype(
            {"rating": float}
        )

    def questions(self, size, count=5_000):
        """Users drawn evenly, each in the situation of some row."""
        rows = self.frame(size, 2_000_000)
        rng = np.random.default_rng(0)
        contexts = rows.iloc[rng.integers(len(rows), size=count), 3:].to_dict("records")
        users = rng.choice(rows["user"].unique().to_numpy(object), count)
        return [{"user": u, "context": c, "n": 10} for u, c in zip(users, contexts, strict=True)]

    @contextmanager
    def empty_site(self, database_url="sqlite:///situ.db"):
        self.folder.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=self.folder) as folder,
            closing(Site(Path(folder), database_url)) as site,
        ):
            yield site

    @contextmanager
    def site(self, size):
        """A copy of a site with these ratings imported and the default algorithm trained."""
        original = self.folder / f"site-{size}"
        if not original.exists():
            with self.empty_site() as site:
                print(f"situ import, {size}: {situ(site, 'import', self.file(size))}", flush=True)
                print(f"situ train, {size}: {situ(site, 'train')}", flush=True)
                shutil.copytree(site.folder, original)
        with self.empty_site() as site:
            shutil.copytree(original, site.folder, dirs_exist_ok=True)
            yield site


def situ(site, *arguments):
    return cost([*COMMAND, *map(str, arguments)], cwd=site.folder, env=site.environment({}))


def cost(command, **options):
    """GNU time reports the command's own peak; a forked child would inherit this process's."""
    started = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return Cost(time.perf_counter() - started, int(done.stderr.split()[-1]) / 1000)


def median_seconds(call, arguments=(None,) * 3):
    times = []
    for argument in arguments:
        started = time.perf_counter()
        call(argument)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def compare(work, ours, baseline, theirs, unit, more_is_better=True):
    ratio = ours / theirs if more_is_better else theirs / ours
    print(
        f"{work}: {ours:,.2f} {unit}; {baseline}: {theirs:,.2f} {unit}; {ratio:.2f}× as fast",
        flush=True,
    )
