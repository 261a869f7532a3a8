"""The queue of training runs. A worker holds one by a lease that it keeps renewing."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from situ.errors import NotFound
from situ.storage.models import Version
from situ.storage.tables import folders, trainings, versions

Status = Literal["queued", "running", "succeeded", "rejected", "failed"]
Cause = Literal["request", "schedule", "refit"]

ATTEMPTS = 3

_PENDING = trainings.c.status.in_(["queued", "running"])


@dataclass(frozen=True)
class Training:
    id: int
    model: str
    cause: Cause
    algorithm: str | None
    """None: the model's own, whose parameters those given here amend. At the end, as fitted."""
    parameters: dict[str, Any]
    status: Status
    reason: str | None
    version: int | None
    attempts: int
    folder: str | None
    lease_until: datetime | None
    created_at: datetime
    finished_at: datetime | None


def get(tx: Connection, number: int) -> Training:
    for training in _find(tx, trainings.c.id == number):
        return training
    raise NotFound(f"There is no training {number}.")


def pending(tx: Connection) -> list[Training]:
    """Those queued or running, oldest first."""
    return _find(tx, _PENDING)


def recent(tx: Connection, limit: int) -> list[Training]:
    query = select(trainings).order_by(trainings.c.id.desc()).limit(limit)
    return [Training(*row) for row in tx.execute(query)]


def refits_since(tx: Connection, model: str, since: datetime) -> list[Training]:
    ended = trainings.c.finished_at > since
    return _find(tx, trainings.c.cause == "refit", trainings.c.model == model, ended)


def outcomes(tx: Connection) -> list[tuple[str, Status, int]]:
    """How many trainings each model has had in each status."""
    by = (trainings.c.model, trainings.c.status)
    return [(m, status, n) for m, status, n in tx.execute(select(*by, func.count()).group_by(*by))]


def enqueue(
    tx: Connection,
    model: str,
    cause: Cause,
    algorithm: str | None = None,
    parameters: dict[str, Any] | None = None,
) -> Training:
    new = trainings.insert().values(
        model=model,
        cause=cause,
        algorithm=algorithm,
        parameters=parameters or {},
        status="queued",
        attempts=0,
        created_at=datetime.now(UTC),
    )
    return get(tx, tx.execute(new.returning(trainings.c.id)).scalar_one())


def claimable(tx: Connection, model: str | None = None) -> Training | None:
    """The oldest training that nobody holds. A model's trainings run one at a time, in order."""
    first: dict[str, Training] = {}
    for training in pending(tx):
        first.setdefault(training.model, training)
    now = datetime.now(UTC)
    free = (t for t in first.values() if t.lease_until is None or t.lease_until < now)
    return next((t for t in free if model in (None, t.model)), None)


def claim(tx: Connection, lease: timedelta, model: str | None = None) -> Training | None:
    """Take the next training, and reserve a new folder for this attempt at it."""
    training = claimable(tx, model)
    if training is None:
        return None
    if training.status == "running":
        give_up(tx, training, "Its worker stopped answering.")
        return claim(tx, lease, model)
    now = datetime.now(UTC)
    folder = f"{training.model}/{now:%Y%m%dT%H%M%S}-{secrets.token_hex(4)}"
    tx.execute(folders.insert().values(name=folder))
    claimed = {"attempts": training.attempts + 1, "folder": folder, "lease_until": now + lease}
    _change(tx, training, status="running", **claimed)
    return get(tx, training.id)


def renew(tx: Connection, attempt: Training, lease: timedelta) -> bool:
    """Extend a lease. False once the attempt has ended or has been taken over."""
    return _change(tx, attempt, lease_until=datetime.now(UTC) + lease)


def finish(
    tx: Connection, attempt: Training, status: Status, reason: str, version: Version | None = None
) -> bool:
    """Record the outcome. False, and nothing recorded, if the attempt has been taken over."""
    ended: dict[str, object] = {"finished_at": datetime.now(UTC), "lease_until": None}
    if version:
        ended |= {"version": version.version, **version.recipe._asdict()}
    return _change(tx, attempt, status=status, reason=reason, **ended)


def fail(tx: Connection, attempt: Training, reason: str) -> None:
    finish(tx, attempt, "failed", reason)


def give_up(tx: Connection, attempt: Training, cause: str) -> None:
    """End an attempt that died. The training is queued again until it has had its attempts."""
    reason = f"Attempt {attempt.attempts} of {ATTEMPTS}: {cause}"
    if attempt.attempts >= ATTEMPTS:
        fail(tx, attempt, reason)
    else:
        _change(tx, attempt, status="queued", reason=reason, folder=None, lease_until=None)


def hand_back(tx: Connection, attempt: Training) -> None:
    """Queue a training again because its worker is stopping, which costs it no attempt."""
    unclaimed = {"attempts": attempt.attempts - 1, "folder": None, "lease_until": None}
    _change(tx, attempt, status="queued", **unclaimed)


def unused_folders(tx: Connection) -> list[str]:
    """Folders of pruned versions and of attempts that came to nothing."""
    running = select(trainings.c.folder).where(trainings.c.status == "running")
    in_use = select(versions.c.folder).union(running)
    return list(tx.scalars(select(folders.c.name).where(folders.c.name.not_in(in_use))))


def forget_folder(tx: Connection, name: str) -> None:
    tx.execute(delete(folders).where(folders.c.name == name))


def _find(tx: Connection, *conditions: ColumnElement[bool]) -> list[Training]:
    query = select(trainings).where(*conditions).order_by(trainings.c.id)
    return [Training(*row) for row in tx.execute(query)]


def _change(tx: Connection, attempt: Training, **columns: object) -> bool:
    this = (trainings.c.id == attempt.id) & (trainings.c.folder == attempt.folder) & _PENDING
    return bool(tx.execute(update(trainings).where(this).values(**columns)).rowcount)
