"""Listing, merging and erasing users."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from situ import limits
from situ.api.access import Permission, needs
from situ.api.query_strings import openapi_parameters, parse_query
from situ.api.routes import new_router
from situ.api.service import service
from situ.data.fields import Body, Id, SearchText
from situ.storage import merging, reads, removal
from situ.storage.reads import UsersPage

router = new_router("users")


class UserKey(Body):
    user: Id


class UsersQuery(Body):
    prefix: SearchText = ""
    limit: int = Field(100, ge=1, le=limits.REQUEST_ROWS)
    cursor: Id | None = None


class UserMerge(Body, json_schema_extra={"examples": [{"from": "visitor-81", "into": "ana"}]}):
    visitor: Id = Field(alias="from")
    into: Id


@router.get("/v1/users")
def list_users(query: Annotated[UsersQuery, Query()], request: Request) -> UsersPage:
    """A page of the ids that have a rating or an event."""
    with service(request).database.reading() as tx:
        return reads.users_page(tx, query.prefix, query.limit, query.cursor)


@router.post("/v1/users/merge", status_code=204)
@needs(Permission.WRITE)
def merge_users(body: UserMerge, request: Request) -> None:
    """Give all that a visitor did to the user as whom they have logged in."""
    with service(request).writing() as tx:
        merging.merge_users(tx, body.visitor, body.into)


@router.delete("/v1/users", status_code=204, openapi_extra=openapi_parameters(UserKey, "user"))
def erase_user(request: Request) -> None:
    """Delete all that a user did, and make them unknown to every version."""
    key = parse_query(request, UserKey)
    with service(request).writing() as tx:
        removal.erase_user(tx, key.user)
