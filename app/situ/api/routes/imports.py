"""Uploading a file, and undoing an import."""

from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, get_args

import anyio
from fastapi import HTTPException, Query, Request
from fastapi import Path as PathParameter
from pydantic import Field, create_model
from starlette.requests import ClientDisconnect

from situ import limits
from situ.api.middleware.request_limits import UPLOAD_PATH
from situ.api.routes import new_router
from situ.api.service import service
from situ.data.fields import Body, Id, Number
from situ.data.io.read_options import LISTS, ReadOptions
from situ.errors import InvalidInput
from situ.storage.imports import import_records, undoing
from situ.storage.imports.import_records import ImportList
from situ.storage.receipts import Imported

router = new_router("imports")


class _Upload(Body):
    format: str = Field(
        "csv",
        pattern=r"^[a-z]{2,8}(\.gz)?$",
        description="The file's suffix, such as xlsx or tsv.gz.",
    )
    scale: list[Number] | None = Field(
        None, min_length=2, max_length=2, description="Low, then high."
    )
    items: bool = Field(False, description="The file is a catalogue of items.")
    dry_run: bool = Field(False, description="Say what would be stored, and store nothing.")
    columns_only: bool = Field(False, description="Only list the file's columns, with examples.")
    name: Id | None = Field(None, description="What the list of imports is to call the file.")
    kind: list[str] = Field([], description="What a dimension holds, as name=number. Repeatable.")


class ImportsQuery(Body):
    limit: int = Field(100, ge=1, le=limits.REQUEST_ROWS)


_READING: dict[str, Any] = {
    field.name: (
        str | None if field.name in LISTS else get_args(field.type)[0],
        Field(field.default, description=get_args(field.type)[1]),
    )
    for field in fields(ReadOptions)
    if field.name != "kinds"
}
Upload: Any = create_model("Upload", __base__=_Upload, **_READING)

_ANY_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@router.post(UPLOAD_PATH, openapi_extra={"requestBody": {"required": True, "content": _ANY_BYTES}})
async def import_file(upload: Annotated[Upload, Query()], request: Request) -> Imported:
    """Import the file that is the request's body, as `situ import` would."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the body, as curl --data-binary does")
    options = ReadOptions.from_text(upload.kind, **upload.model_dump(include=set(_READING)))
    with TemporaryDirectory(prefix="situ-") as folder:
        path = Path(folder) / f"upload.{upload.format}"
        await _receive(request, path)
        return await service(request).uploads.import_file(
            path,
            options,
            upload.scale,
            upload.items,
            upload.dry_run,
            upload.name,
            upload.columns_only,
        )


@router.get("/v1/imports")
def list_imports(query: Annotated[ImportsQuery, Query()], request: Request) -> ImportList:
    """The imports that stored something, newest first."""
    with service(request).database.reading() as tx:
        return import_records.describe(tx, query.limit)


@router.delete("/v1/imports/{id}", status_code=204)
def undo_import(id: Annotated[int, PathParameter(ge=0, lt=2**62)], request: Request) -> None:
    """Take out what an import added and put back what it replaced, so that it can be redone."""
    undoing.undo_import(service(request).database, id)
    service(request).model_cache.follow()


async def _receive(request: Request, path: Path) -> None:
    def check(size: int) -> None:
        if size > limits.FILE_BYTES:
            raise HTTPException(413, f"A file can have at most {limits.FILE_BYTES // 10**9} GB")

    check(int(request.headers.get("content-length", 0)))
    async with await anyio.open_file(path, "wb") as file:
        size = 0
        try:
            async for chunk in request.stream():
                check(size := size + len(chunk))
                await file.write(chunk)
        except ClientDisconnect:
            raise InvalidInput("The upload broke off.", "body") from None
