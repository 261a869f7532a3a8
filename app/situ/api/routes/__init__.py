"""One router per resource, each added in `app.py`.

A route translates between HTTP and the layers below, and declares its key with `access.needs`.
"""

from fastapi import APIRouter
from fastapi.routing import APIRoute


def new_router(tag: str, route_class: type[APIRoute] = APIRoute) -> APIRouter:
    """A router whose operations are named after their functions, as generated clients show them."""
    return APIRouter(
        tags=[tag], route_class=route_class, generate_unique_id_function=lambda route: route.name
    )
