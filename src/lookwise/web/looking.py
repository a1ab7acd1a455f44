"""`see` and `watch` over HTTP. The body is the file, and the options are in the query."""

import io
from tempfile import NamedTemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from lookwise.core.errors import PhotoError
from lookwise.core.results import Failure, Result
from lookwise.core.video_results import VideoResult
from lookwise.render.result_files import json_line
from lookwise.tasks.jobs import renamed
from lookwise.web.guards import Queue, RefusalError, receive_upload
from lookwise.web.studio import Studio

LARGEST_PHOTO, LARGEST_CLIP = 64 << 20, 1024 << 20
MOST_LABELS = 500

Listed = Annotated[str | None, Field(description="A comma-separated list.", max_length=20_000)]
_UPLOAD = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


def labels(text: str | None) -> tuple[str, ...] | None:
    if (text or "").count(",") >= MOST_LABELS:
        raise RefusalError(400, "usage", f"Over HTTP, a list holds at most {MOST_LABELS} labels.")
    return tuple(text.split(",")) if text and text.strip() else None


class SeeOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, description="Echoed as the result's `path`.", max_length=1000)
    scenes: Listed = None
    objects: Listed = None
    verbs: Listed = None
    actions: Listed = None
    only: Listed = None
    top: int | None = Field(None, ge=1)
    threshold: float | None = Field(None, ge=0, le=1)
    budget: int | None = Field(None, ge=1)
    explain: bool = False
    prior: str | None = None

    def keywords(self) -> dict[str, Any]:
        given = self.model_dump(exclude={"name"}, exclude_defaults=True)
        lists = ("scenes", "objects", "verbs", "actions", "only", "activities")
        return {key: labels(value) if key in lists else value for key, value in given.items()}


class WatchOptions(SeeOptions):
    activities: Listed = None


def jpeg(image: Image.Image, side: int) -> Response:
    small, content = image.copy(), io.BytesIO()
    small.thumbnail((side, side))
    small.info.clear()
    small.save(content, "JPEG", quality=85)
    return Response(content.getvalue(), media_type="image/jpeg")


def looking_routes(studio: Studio, photos: Queue, clips: Queue) -> APIRouter:
    routes = APIRouter()

    async def uploaded(request: Request) -> bytes:
        content = io.BytesIO()
        await receive_upload(request, content, LARGEST_PHOTO)
        return content.getvalue()

    @routes.post("/see", response_model=Result, openapi_extra=_UPLOAD)
    async def see(request: Request, options: Annotated[SeeOptions, Query()]) -> Response:
        """What `lookwise see --json` prints. A photo that was just sent is not encoded again."""
        with photos.place():
            content, keywords = await uploaded(request), options.keywords()
            try:
                result = await photos.run(lambda: studio.see(content, **keywords))
            except PhotoError as error:
                result = Result("The image", error=Failure(error.code, error.message))
        return _reply(renamed(result, options.name))

    @routes.post("/watch", response_model=VideoResult, openapi_extra=_UPLOAD)
    async def watch(request: Request, options: Annotated[WatchOptions, Query()]) -> Response:
        """What `lookwise watch --json` prints."""
        with clips.place(), NamedTemporaryFile() as file:
            await receive_upload(request, file, LARGEST_CLIP)
            keywords = options.keywords()
            try:
                result = await clips.run(lambda: studio.watch(file.name, **keywords))
            except PhotoError as error:
                result = VideoResult(file.name, error=Failure(error.code, error.message))
        return _reply(renamed(result, options.name or "The clip"))

    @routes.post("/upright", response_class=Response, openapi_extra=_UPLOAD)
    async def upright(request: Request) -> Response:
        """The photo as Lookwise reads it, as a JPEG, since browsers lack HEIC and TIFF."""
        with photos.place():
            content = await uploaded(request)
            return await photos.run(lambda: jpeg(studio.photo(content).image, 1400))

    return routes


def _reply(result: Result | VideoResult) -> Response:
    status = 200 if not result.error else 413 if result.error.code == "too_large" else 422
    return Response(json_line(result), status, media_type="application/json")
