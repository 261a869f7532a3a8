"""Models, versions and trainings as users see them."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Self

from sqlalchemy import Connection

from situ.storage import models
from situ.storage.trainings import Cause, Status


@dataclass
class _View:
    @classmethod
    def of(cls, record: object, **others: Any) -> Self:
        shared = {f.name: getattr(record, f.name) for f in fields(cls) if f.name not in others}
        return cls(**shared, **others)


@dataclass
class TrainingView(_View):
    id: int
    status: Status
    model: str
    cause: Cause
    algorithm: str | None
    parameters: dict[str, Any]
    attempts: int
    reason: str | None
    version: int | None
    created_at: datetime
    finished_at: datetime | None


@dataclass
class VersionView(_View):
    version: int
    live: bool
    algorithm: str
    parameters: dict[str, Any]
    data: dict[str, int]
    figures: dict[str, float]
    created_at: datetime
    seconds: float
    problem: str | None


@dataclass
class ModelView(_View):
    name: str
    algorithm: str
    parameters: dict[str, Any]
    schedule: str
    live: int | None
    held: bool
    versions: list[VersionView]


def model_view(tx: Connection, name: str, default_schedule: str) -> ModelView:
    model = models.get(tx, name)
    versions = [
        VersionView.of(v, live=v.version == model.live) for v in models.versions_of(tx, name)
    ]
    return ModelView.of(model, schedule=model.schedule or default_schedule, versions=versions)


def model_views(tx: Connection, default_schedule: str) -> list[ModelView]:
    return [model_view(tx, model.name, default_schedule) for model in models.all_models(tx)]
