"""Named models, their versions and trainings, and the erasures that those must follow."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Path, Query, Request
from pydantic import Field

from situ.algorithms.overview import AlgorithmView, algorithm_views
from situ.api.routes import new_router
from situ.api.service import Service, service
from situ.data.fields import Body, ModelName
from situ.settings import Schedule
from situ.storage import trainings
from situ.training import promotion, requests
from situ.training.overview import (
    ErasureView,
    ModelView,
    TrainingView,
    erasure_views,
    model_view,
    model_views,
)

router = new_router("models")

TrainingId = Annotated[int, Path(ge=0, lt=2**31)]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Choice(Body):
    algorithm: str | None = Field(None, description="Default: the model's own.")
    parameters: dict[str, Any] = Field(default_factory=dict)


class NewTraining(
    Choice,
    json_schema_extra={
        "examples": [{"model": "trial", "algorithm": "camf-ci", "parameters": {"factors": 20}}]
    },
):
    """A named algorithm starts from its defaults; parameters alone amend the model's own."""

    model: ModelName = "default"


class ModelSettings(
    Choice,
    json_schema_extra={
        "examples": [{"algorithm": "fusion", "parameters": {"liked": 4}, "schedule": "0 3 * * *"}]
    },
):
    """What is left out stays, except that another algorithm starts from its own defaults."""

    schedule: Schedule | None = Field(
        None, description="Cron in UTC, or `off`. Null is SITU_SCHEDULE."
    )


class Promotion(Body):
    version: int | None = Field(None, description="Default: the newest.")


class Rollback(Body):
    leaving: int | None = Field(
        None, alias="from", description="The version to leave. If it is not live, nothing changes."
    )


@dataclass
class Erasures:
    erasures: list[ErasureView]


@dataclass
class Models:
    models: list[ModelView]


@dataclass
class Trainings:
    trainings: list[TrainingView]


@router.post("/v1/trainings", status_code=202)
def start_training(request: Request, body: NewTraining | None = None) -> TrainingView:
    """Queue a training. What it names becomes the model's settings if it succeeds."""
    body = body or NewTraining()
    with service(request).writing() as tx:
        return TrainingView.of(
            requests.request_training(tx, body.model, body.algorithm, body.parameters)
        )


@router.get("/v1/trainings")
def list_trainings(request: Request, limit: Limit = 20) -> Trainings:
    """The latest trainings, newest first."""
    with service(request).database.reading() as tx:
        return Trainings([TrainingView.of(training) for training in trainings.recent(tx, limit)])


@router.get("/v1/trainings/{id}")
def get_training(id: TrainingId, request: Request) -> TrainingView:
    """A training's status. Once it reads `succeeded`, this process serves the version."""
    with service(request).database.reading() as tx:
        training = trainings.get(tx, id)
    if training.status == "succeeded":
        service(request).model_cache.refresh()
    return TrainingView.of(training)


@router.delete("/v1/trainings/{id}", status_code=204)
def cancel_training(id: TrainingId, request: Request) -> None:
    """Cancel a training that is queued or running."""
    with service(request).writing() as tx:
        requests.cancel_training(tx, id)


@router.get("/v1/erasures")
def list_erasures(request: Request, limit: Limit = 20) -> Erasures:
    """The erasures that are not complete, oldest first, and then the latest complete ones."""
    running = service(request)
    with running.database.reading() as tx:
        return Erasures(erasure_views(tx, running.settings.erasure_hours, limit)[:limit])


@router.get("/v1/algorithms")
def list_algorithms() -> list[AlgorithmView]:
    """What can be trained."""
    return algorithm_views()


@router.get("/v1/models")
def list_models(request: Request) -> Models:
    """Every model with its settings, and its versions with their figures."""
    running = service(request)
    with running.database.reading() as tx:
        return Models(model_views(tx, running.settings.schedule))


@router.put("/v1/models/{name}")
def configure_model(name: ModelName, body: ModelSettings, request: Request) -> ModelView:
    """Change what scheduled retraining fits, and when."""
    sent = body.model_fields_set
    with service(request).writing() as tx:
        requests.set_recipe(
            tx, name, body.algorithm, body.parameters if "parameters" in sent else None
        )
        if "schedule" in sent:
            requests.set_schedule(tx, name, body.schedule)
    return _refreshed_view(service(request), name)


@router.delete("/v1/models/{name}", status_code=204)
def delete_model(name: ModelName, request: Request) -> None:
    """Delete a model with its versions, and cancel its trainings."""
    with service(request).writing() as tx:
        requests.delete_model(tx, name)


@router.post("/v1/models/{name}/promote")
def promote(name: ModelName, request: Request, body: Promotion | None = None) -> ModelView:
    """Make a version and its settings live, and end the hold of a rollback."""
    running = service(request)
    promotion.promote(running.database, running.store, name, body.version if body else None)
    return _refreshed_view(running, name)


@router.post("/v1/models/{name}/rollback")
def roll_back(name: ModelName, request: Request, body: Rollback | None = None) -> ModelView:
    """Return to the version that was live before, with its settings, until someone promotes."""
    running = service(request)
    promotion.roll_back(running.database, running.store, name, body.leaving if body else None)
    return _refreshed_view(running, name)


def _refreshed_view(running: Service, name: str) -> ModelView:
    running.model_cache.refresh()
    with running.database.reading() as tx:
        return model_view(tx, name, running.settings.schedule)
