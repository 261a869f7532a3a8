"""Named models: their settings, their versions, and which version is live."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, select, update

from situ.errors import InvalidInput, NotFound
from situ.storage.database import insert_new
from situ.storage.tables import erasures, models, versions

_LIVE = select(models.c.name, models.c.live)


class Recipe(NamedTuple):
    """What to fit."""

    algorithm: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class NamedModel:
    name: str
    algorithm: str
    parameters: dict[str, Any]
    schedule: str | None
    checked_at: datetime
    live: int | None
    held: bool
    last_version: int

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.algorithm, self.parameters)


@dataclass(frozen=True)
class Version:
    model: str
    version: int
    folder: str
    algorithm: str
    revision: int
    parameters: dict[str, Any]
    change: int
    """The change number of the data that it was trained on."""
    data: dict[str, int]
    """How many ratings, events, users and items that was."""
    figures: dict[str, float]
    """What the gate measured, for it and for the version that was live then."""
    created_at: datetime
    seconds: float
    was_live: bool = False
    problem: str | None = None

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.algorithm, self.parameters)


def all_models(tx: Connection) -> list[NamedModel]:
    return [NamedModel(*row) for row in tx.execute(select(models).order_by(models.c.name))]


def live_numbers(tx: Connection) -> dict[str, int | None]:
    """Every model's live version."""
    return {row.name: row.live for row in tx.execute(_LIVE)}


def find(tx: Connection, name: str) -> NamedModel | None:
    row = tx.execute(select(models).where(models.c.name == name)).first()
    return NamedModel(*row) if row else None


def get(tx: Connection, name: str) -> NamedModel:
    if model := find(tx, name):
        return model
    raise NotFound(f"There is no model {name!r}.")


def create(tx: Connection, name: str, recipe: Recipe) -> None:
    """Add a model, unless it exists."""
    new = NamedModel(name, *recipe, None, datetime.now(UTC), None, held=False, last_version=0)
    insert_new(tx, models, [asdict(new)])


def change(tx: Connection, name: str, **columns: object) -> None:
    tx.execute(update(models).where(models.c.name == name).values(**columns))


def versions_of(tx: Connection, name: str) -> list[Version]:
    """Newest first."""
    query = select(versions).where(versions.c.model == name).order_by(versions.c.version.desc())
    return [Version(*row) for row in tx.execute(query)]


def live_version(tx: Connection, model: NamedModel) -> Version | None:
    return next((v for v in versions_of(tx, model.name) if v.version == model.live), None)


def add_version(tx: Connection, version: Version) -> None:
    tx.execute(versions.insert().values(asdict(version)))
    change(tx, version.model, last_version=version.version)


def change_version(tx: Connection, version: Version, **columns: object) -> None:
    this = (versions.c.model == version.model) & (versions.c.version == version.version)
    tx.execute(update(versions).where(this).values(**columns))


def make_live(tx: Connection, version: Version, held: bool) -> None:
    change_version(tx, version, was_live=True)
    change(tx, version.model, live=version.version, held=held)


def promote(tx: Connection, name: str, number: int | None = None) -> None:
    """Make a version live, by default the newest, and end the hold of a rollback."""
    get(tx, name)
    for version in versions_of(tx, name):
        if number in (None, version.version):
            if version.problem:
                raise InvalidInput(f"Version {version.version} cannot be loaded: {version.problem}")
            return make_live(tx, version, held=False)
    raise NotFound(f"The model {name!r} has no version{'' if number is None else f' {number}'}.")


def roll_back(tx: Connection, name: str) -> None:
    """Return to the version that was live before, and hold it until someone promotes."""
    live = live_version(tx, get(tx, name))
    for version in versions_of(tx, name):
        if live and version.was_live and version.version < live.version and not version.problem:
            change_version(tx, live, was_live=False)  # No later rollback returns to it.
            return make_live(tx, version, held=True)
    raise InvalidInput(f"The model {name!r} has no earlier version to return to.", "model")


def latest_erasure(tx: Connection, until: datetime) -> int:
    """The change number below which a version may hold a user who was erased by that time."""
    query = select(func.max(erasures.c.change)).where(erasures.c.erased_at <= until)
    return tx.scalar(query) or 0


def forget(tx: Connection, old: list[Version]) -> None:
    """Remove versions. Their folders are then left to `trainings.unused_folders`."""
    tx.execute(delete(versions).where(versions.c.folder.in_([v.folder for v in old])))
