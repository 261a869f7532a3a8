"""Cross-validation: the one loop under comparisons, context reports and tuning."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import pandas as pd

from situ.algorithms import registry
from situ.algorithms.fitting import fit_table
from situ.data.table import Table
from situ.errors import UnknownDimension
from situ.evaluation.holdout import Judgement, judge
from situ.evaluation.parallel import Workers, workers
from situ.evaluation.plan import Plan
from situ.evaluation.splits import Fold, make_folds

Progress = Callable[[int, int], None]
"""Told how many steps are done, out of how many."""

_Shared = tuple[Table, list[Fold]]


class Contender(NamedTuple):
    algorithm: str
    parameters: Mapping[str, Any]

    def dimensions(self, table: Table) -> list[str]:
        """The dimensions that it would use. Refuses parameters that no fit would accept."""
        chosen = registry.check_parameters(self.algorithm, self.parameters).dimensions
        for name in chosen or ():
            if name not in table.dimensions:
                raise UnknownDimension(name, table.dimensions)
        return table.dimensions if chosen is None else chosen


class Scores(NamedTuple):
    """One contender's figures, with a column per metric."""

    per_fold: pd.DataFrame
    per_user: pd.DataFrame
    """Averaged over the folds that tested the user."""


class Validator(NamedTuple):
    """Workers that hold a table and its folds."""

    table: Table
    folds: int
    plan: Plan
    pool: Workers[_Shared]

    def run(
        self, contenders: Sequence[Contender], progress: Progress | None = None
    ) -> list[Scores]:
        """Fit and judge each contender on each fold."""
        for contender in contenders:
            contender.dimensions(self.table)
        tasks = [(each, fold, self.plan) for each in contenders for fold in range(self.folds)]
        judged: list[Judgement] = []
        for judgement in self.pool.map(_run, tasks):
            judged.append(judgement)
            if progress:
                progress(len(judged), len(tasks))
        return [_gather(judged[at : at + self.folds]) for at in range(0, len(judged), self.folds)]


@contextmanager
def validator(
    table: Table, plan: Plan, jobs: int | None = None, cluster: str | None = None
) -> Iterator[Validator]:
    """Split a table by a plan, and hand it to `jobs` local processes or to a cluster."""
    folds = make_folds(table, plan)
    with workers((table, folds), jobs, cluster) as pool:
        yield Validator(table, len(folds), plan, pool)


def _run(shared: _Shared, task: tuple[Contender, int, Plan]) -> Judgement:
    (table, folds), (contender, fold, plan) = shared, task
    train, test = map(table.take, folds[fold])
    parameters = {"liked": plan.liked, "random_state": plan.random_state, **contender.parameters}
    started = time.perf_counter()
    model = fit_table(train, contender.algorithm, parameters)
    seconds = time.perf_counter() - started
    judged = judge(model, test, protocol=plan.protocol, liked=plan.liked, n=plan.n)
    return judged._replace(overall=judged.overall | {"fit_seconds": seconds})


def _gather(folds: list[Judgement]) -> Scores:
    per_user = pd.concat(pd.DataFrame(fold.per_user) for fold in folds)
    return Scores(pd.DataFrame(fold.overall for fold in folds), per_user.groupby(level=0).mean())
