"""Events, and the roles of their types."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from situ import limits
from situ.api.access import Permission, needs
from situ.api.body_route import BodyRoute
from situ.api.one_or_many import OneOrMany, as_list
from situ.api.routes import new_router
from situ.api.service import service
from situ.data.fields import Body, EventType, Id, PastTime, Quantity, Situation
from situ.data.values import Event, Role
from situ.storage import event_types, reads, removal
from situ.storage.event_types import EventTypeList
from situ.storage.reads import EventsPage
from situ.storage.receipts import Receipt

router = new_router("events", BodyRoute)


class NewEvent(
    Body,
    json_schema_extra={
        "examples": [{"user": "ana", "item": "Moon Rabbit", "type": "purchase", "id": "line-1"}]
    },
):
    user: Id
    item: Id
    type: EventType | None = Field(None, description="Such as view, purchase or dislike.")
    value: Quantity | None = Field(
        None, description="A quantity or play count; negative for a return. Default: 1."
    )
    basket: Id | None = Field(None, description="The id of the order or session.")
    context: Situation = Field(default_factory=dict)
    timestamp: PastTime = Field(None, description="Default: the time of arrival.")
    id: Id | None = Field(None, description="A user's event with this id is counted only once.")
    recommendation: Id | None = Field(None, description="The id of the list that it came from.")


class EventsQuery(Body):
    user: Id | None = None
    item: Id | None = None
    type: EventType | None = None
    limit: int = Field(100, ge=1, le=limits.REQUEST_ROWS)
    cursor: str | None = None


class EventsKey(Body):
    user: Id
    item: Id | None = None
    type: EventType | None = None
    id: Id | None = None


class TypeRole(Body, json_schema_extra={"examples": [{"type": "share", "role": "interest"}]}):
    type: EventType
    role: Role


@router.post("/v1/events", status_code=201)
@needs(Permission.WRITE)
async def add_events(body: OneOrMany[NewEvent], request: Request) -> Receipt:
    """Count one click, order line or the like, or a list of them, all or nothing."""
    rows = [
        Event(
            e.user,
            e.item,
            e.context,
            e.timestamp,
            e.id,
            e.type,
            e.value or 1.0,
            e.basket,
            e.recommendation,
        )
        for e in as_list(body)
    ]
    return await service(request).writer.add(rows)


@router.get("/v1/events")
def list_events(query: Annotated[EventsQuery, Query()], request: Request) -> EventsPage:
    """A page of events, by user, and each user's newest first."""
    with service(request).database.reading() as tx:
        return reads.events_page(tx, query.user, query.item, query.type, query.limit, query.cursor)


@router.delete("/v1/events", status_code=204)
def delete_events(key: Annotated[EventsKey, Query()], request: Request) -> None:
    """Delete a user's events on an item, perhaps only those of a type, or the one with an id."""
    with service(request).writing() as tx:
        removal.delete_events(tx, key.user, key.item, key.type, key.id)


@router.get("/v1/event-types")
def list_event_types(request: Request) -> EventTypeList:
    """Each type with its role and its number of events."""
    with service(request).database.reading() as tx:
        return event_types.describe(tx)


@router.put("/v1/event-types")
def set_event_type(body: TypeRole, request: Request) -> EventTypeList:
    """Give a type its role. Models follow it from their next training."""
    with service(request).writing() as tx:
        event_types.declare(tx, body.type, body.role)
    return list_event_types(request)
