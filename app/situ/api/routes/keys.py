"""What a key allows."""

from dataclasses import dataclass

from fastapi import Request

from situ.api.access import Keys, Permission, needs
from situ.api.routes import new_router
from situ.api.service import service

router = new_router("health")


@dataclass
class Key:
    permission: str
    """`read`, `write` or `admin`."""


@router.get("/v1/key")
@needs(Permission.READ)
async def get_key(request: Request) -> Key:
    """What the key of this request allows. With no keys set, that is everything."""
    return Key(Keys(service(request).settings).held(dict(request.headers.raw)).name.lower())
