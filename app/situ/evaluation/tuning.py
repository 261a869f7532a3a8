"""Searching an algorithm's parameters."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from situ.algorithms import registry
from situ.data.table import Table
from situ.errors import InvalidInput, TrainingFailed
from situ.evaluation.comparison import Evaluation
from situ.evaluation.extra import require
from situ.evaluation.metrics import ERRORS, ListQuality
from situ.evaluation.plan import Plan
from situ.evaluation.splits import make_folds, without_repeats
from situ.evaluation.validation import Contender, Progress, validator


@dataclass(frozen=True)
class Tuning:
    algorithm: str
    parameters: dict[str, Any]
    """The best found, with those that were held fixed: ready for `fit` or `situ train`."""
    metric: str
    trials: list[dict[str, Any]]
    """Each trial's `parameters` and its `value` on the inner folds, None where the fit failed."""
    held_out: Evaluation
    """`tuned` beside `defaults`, on the test rows that the search never saw."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"held_out": self.held_out.to_dict()}


def tune(
    ratings: pd.DataFrame | Table,
    algorithm: str = registry.DEFAULT,
    *,
    metric: str | None = None,
    trials: int = 30,
    search: Sequence[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Tuning:
    """Search parameters on folds of the training rows, then test the best on the rows left over.

    `metric` is MAE by default, or NDCG where there are only lists. `search` names the parameters
    to vary. `options` are those of `evaluate`; a parameter among them is held fixed.
    """
    require("optuna", "Tuning")
    table = without_repeats(Table.of(ratings))
    asked, fixed = Plan.take_from(options)
    metric = _choose_metric(metric, registry.find(algorithm).rates and "rating" in table.rows)
    if trials < 1:
        raise InvalidInput("There must be at least one trial.", "trials")
    training = table.take(make_folds(table, asked)[0].train)
    plan = asked.for_table(training)

    def measure(parameters: Mapping[str, Any]) -> float:
        contender = Contender(algorithm, {**fixed, **parameters})
        [scores] = inner.run([contender])
        if metric not in scores.per_fold:
            raise InvalidInput(f"No test row could be a hit, so there is no {metric} to improve.")
        return float(scores.per_fold[metric].mean())

    space = _narrow_space(algorithm, fixed, search)
    defaults = registry.check_parameters(algorithm, fixed).model_dump(mode="json")
    start = {name: defaults[name] for name in space}
    with validator(training, plan, jobs, cluster) as inner:
        tried, best = _search(measure, metric, space, start, trials, plan.random_state, progress)
    contenders = [Contender(algorithm, fixed | best), Contender(algorithm, fixed)]
    with validator(table, plan.model_copy(update={"first": 1}), jobs, cluster) as outer:
        tuned, untuned = outer.run(contenders)
    held_out = Evaluation(outer.plan, {"tuned": tuned, "defaults": untuned}, "defaults")
    given = asked.model_dump(include={"liked"}, exclude_none=True)
    return Tuning(algorithm, given | fixed | best, metric, tried, held_out)


def _choose_metric(metric: str | None, rates: bool) -> str:
    choices = [*(ERRORS if rates else ()), *ListQuality._fields]
    if metric is None:
        return "mae" if rates else "ndcg"
    if metric not in choices:
        raise InvalidInput(f"The metric must be one of: {', '.join(choices)}.", "metric")
    return metric


def _narrow_space(
    algorithm: str, fixed: Mapping[str, Any], search: Sequence[str] | None
) -> dict[str, Any]:
    from situ.evaluation.space import search_space

    space = search_space(registry.find(algorithm).Parameters)
    free = [name for name in space if name not in fixed]
    if not free:
        raise InvalidInput(f"{algorithm} has no parameter left to search.", "search")
    for name in search or ():
        if name not in free:
            message = f"{name!r} cannot be searched; choose from: {', '.join(free)}."
            raise InvalidInput(message, "search")
    return {name: space[name] for name in search or free}


def _search(
    measure: Callable[[Mapping[str, Any]], float],
    metric: str,
    space: dict[str, Any],
    start: dict[str, Any],
    trials: int,
    seed: int,
    progress: Progress | None,
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Every trial, and the best one's parameters. The first trial is `start`."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(start)
    tried: list[dict[str, Any]] = []
    for number in range(trials):
        trial = study.ask(space)
        parameters = {name: _rounded(value) for name, value in trial.params.items()}
        try:
            value = measure(parameters)
        except (InvalidInput, TrainingFailed):
            if not number:  # What fails at the start is a fault of the input, not of the search.
                raise
            value = None
        study.tell(trial, math.inf if value is None else value if metric in ERRORS else -value)
        tried.append({"parameters": parameters, "value": value})
        if progress:
            progress(number + 1, trials)
    return tried, tried[study.best_trial.number]["parameters"]


def _rounded(value: object) -> object:
    """Three significant digits, so that what is printed is what was measured."""
    return float(f"{value:.3g}") if isinstance(value, float) else value
