"""The catalogue."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from situ import limits
from situ.api.access import Permission, needs
from situ.api.one_or_many import OneOrMany, as_list
from situ.api.routes import new_router
from situ.api.service import service
from situ.data.fields import Body, Id, SearchText, cleaned
from situ.data.items import AttributeChanges, Scalar, clean_attributes, clean_title, edit
from situ.storage import attribute_counts, catalogue, removal
from situ.storage.attribute_counts import AttributeList
from situ.storage.catalogue import ItemsPage

router = new_router("items")


class NewItem(
    Body,
    json_schema_extra={
        "examples": [
            {
                "item": "m1",
                "title": "Moon Rabbit",
                "attributes": {"genre": ["animation"], "year": 2021},
            }
        ]
    },
):
    """What is left out stays as it is stored."""

    item: Id
    title: Annotated[str, cleaned(clean_title, str)] | None = None
    attributes: (
        Annotated[
            AttributeChanges, cleaned(clean_attributes, dict[str, Scalar | list[Scalar] | None])
        ]
        | None
    ) = Field(None, description="Merged by name with those stored; null removes one.")
    hidden: bool | None = Field(None, description="A hidden item is in no list.")


class ItemKey(Body):
    item: Id


class ItemsQuery(Body):
    item: list[Id] = Field([], description="Only these. Repeatable.")
    search: SearchText = Field("", description="Words in the id or the title, in any case.")
    limit: int = Field(100, ge=1, le=limits.REQUEST_ROWS)
    cursor: Id | None = None


@dataclass
class ItemsReceipt:
    stored: int
    """The items that were new or different."""


@router.post("/v1/items", status_code=201)
@needs(Permission.WRITE)
def add_items(body: OneOrMany[NewItem], request: Request) -> ItemsReceipt:
    """Add, amend, hide or show one item or a list, all or nothing."""
    entries = [edit(e.item, e.title, e.attributes or {}, e.hidden) for e in as_list(body)]
    with service(request).writing() as tx:
        return ItemsReceipt(catalogue.put(tx, entries))


@router.get("/v1/items")
def list_items(query: Annotated[ItemsQuery, Query()], request: Request) -> ItemsPage:
    """A page of the catalogue, by id."""
    with service(request).database.reading() as tx:
        return catalogue.page(tx, query.item, query.search, query.limit, query.cursor)


@router.delete("/v1/items", status_code=204)
def delete_item(key: Annotated[ItemKey, Query()], request: Request) -> None:
    """Delete an item with its ratings and events. To keep those, hide it instead."""
    with service(request).writing() as tx:
        removal.delete_item(tx, key.item)


@router.get("/v1/attributes")
def list_attributes(request: Request) -> AttributeList:
    """The catalogue's attributes, each with its commonest values and their numbers of items."""
    with service(request).database.reading() as tx:
        return attribute_counts.describe(tx)
