"""Builds the FastAPI app from its routers and middleware.

A request costs little because busy routes are `async`, have no dependencies and declare their
return types, which Pydantic writes straight to JSON, and because all middleware is plain ASGI.
"""

import gc
from functools import cache, partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from situ.api import openapi
from situ.api.access import Permission, needs
from situ.api.docs_page import mount_docs
from situ.api.middleware.access_log import AccessLog
from situ.api.middleware.key_check import KeyCheck
from situ.api.middleware.request_limits import RequestLimits
from situ.api.problems import add_problem_handlers
from situ.api.routes import (
    context,
    events,
    health,
    imports,
    items,
    keys,
    models,
    placements,
    predictions,
    ratings,
    recommendations,
    users,
)
from situ.api.service import Service
from situ.console import mount_console
from situ.logs import log_as_json
from situ.settings import Settings, load_settings

_COLLECT_AFTER_OBJECTS = 20_000


def create_app(settings: Settings) -> FastAPI:
    """An app on a database that has been migrated."""
    service = Service(settings)
    app = FastAPI(
        title="situ",
        version=version("situ"),
        summary="What should this user have in this situation?",
        lifespan=lambda _: service.running(),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,  # Its redirects are absolute; see problems.py.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.service = service
    mount_console(app)
    mount_docs(app)
    for page in iter_route_contexts(app.routes):  # The console, /docs and /openapi.json.
        needs(Permission.PUBLIC)(page.endpoint or page.app)
    # Routes are tried in this order, so the busiest come first. `include_router` would add a level
    # of matching, which costs a request a tenth of FastAPI's own time.
    resources = (
        recommendations,
        events,
        ratings,
        predictions,
        items,
        context,
        users,
        imports,
        models,
        placements,
        keys,
        health,
    )
    app.router.routes[:0] = [route for module in resources for route in module.router.routes]
    add_problem_handlers(app)
    # The middleware that is added last sees a request first.
    app.add_middleware(RequestLimits)
    app.add_middleware(KeyCheck, routes=app.routes, settings=settings)
    app.add_middleware(AccessLog, metrics=service.metrics, access_log=settings.access_log)
    app.openapi = cache(partial(openapi.build_document, app))  # type: ignore[method-assign]
    return app


def from_environment() -> FastAPI:
    """The app that each uvicorn worker runs, with the settings of the environment."""
    log_as_json()
    app = create_app(load_settings())
    # Collections would otherwise walk all that has been imported, many times a second.
    gc.freeze()
    gc.set_threshold(_COLLECT_AFTER_OBJECTS)
    return app
