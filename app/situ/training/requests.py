"""What users ask of training: a run now, or a model's standing settings."""

from collections.abc import Mapping
from datetime import UTC, datetime

from sqlalchemy import Connection

from situ import limits
from situ.algorithms import registry
from situ.errors import TooMany
from situ.storage import models, trainings
from situ.storage.models import Recipe
from situ.storage.trainings import Training


def recipe_for(
    tx: Connection, model: str, algorithm: str | None, parameters: Mapping[str, object]
) -> Recipe:
    """A named algorithm starts from its defaults; parameters alone amend the model's own."""
    if algorithm is None:
        stored = models.find(tx, model)
        algorithm, own = stored.recipe if stored else (registry.DEFAULT, {})
        parameters = {**own, **parameters}
    checked = registry.check_parameters(algorithm, parameters)
    return Recipe(algorithm, checked.model_dump(mode="json", exclude_unset=True))


def request_training(
    tx: Connection, model: str, algorithm: str | None, parameters: Mapping[str, object]
) -> Training:
    """Queue a run. What it names becomes the model's settings if it succeeds."""
    if len(trainings.pending(tx)) >= limits.QUEUED_TRAININGS:
        raise TooMany(f"{limits.QUEUED_TRAININGS} trainings are waiting; is a worker running?")
    recipe = recipe_for(tx, model, algorithm, parameters)
    named = {name: value for name, value in recipe.parameters.items() if name in parameters}
    return trainings.enqueue(tx, model, "request", algorithm, named)


def configure(
    tx: Connection,
    model: str,
    algorithm: str | None,
    parameters: Mapping[str, object],
    schedule: str | None,
) -> None:
    """Replace what the schedule fits, and when."""
    stored = models.find(tx, model)
    algorithm = algorithm or (stored.algorithm if stored else registry.DEFAULT)
    recipe = recipe_for(tx, model, algorithm, parameters)
    models.create(tx, model, recipe)
    models.change(tx, model, schedule=schedule, checked_at=datetime.now(UTC), **recipe._asdict())
