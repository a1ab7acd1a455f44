"""`serve`: the page and the API, on this machine's own address."""

import os
import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from lookwise.core.errors import LookwiseError, PhotoError, SetupError, UsageError
from lookwise.media.sample import sample_photos
from lookwise.runtime.files import Paths, as_paths
from lookwise.tasks.collection import Collection
from lookwise.tasks.see import model_name
from lookwise.tasks.taught_sensors import Sensors
from lookwise.web.asking import asking_routes
from lookwise.web.browsing import browsing_routes
from lookwise.web.guards import OwnPageOnly, Queue, RefusalError
from lookwise.web.looking import LARGEST_CLIP, LARGEST_PHOTO, looking_routes
from lookwise.web.studio import Studio

DEFAULT_PORT, MOST_WAITING = 8765, 12


def create_app(
    *,
    results: str | os.PathLike[str] | None = None,
    model: str | os.PathLike[str] | None = None,
    sensors: Paths = (),
    knowledge: Paths | None = None,
    prior: str | None = None,
) -> FastAPI:
    collection = None if results is None else Collection(results, model_name(model))
    for path in as_paths(sensors):
        Sensors.load(path)
    studio = Studio(as_paths(knowledge or ()), prior, model_name(model), as_paths(sensors))
    photos, clips, quick = Queue(MOST_WAITING), Queue(2), Queue(64)
    # The pages that show the API would load their scripts from another site.
    app = FastAPI(title="Lookwise", version=version("lookwise"), docs_url=None, redoc_url=None)
    app.add_middleware(OwnPageOnly, hosts=("127.0.0.1", "localhost", "[::1]"))
    for kind in (
        RefusalError,
        LookwiseError,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
    ):
        app.add_exception_handler(kind, _refuse)
    app.include_router(looking_routes(studio, photos, clips), prefix="/api")
    app.include_router(asking_routes(studio, quick), prefix="/api")
    if collection:
        app.include_router(browsing_routes(collection, photos, quick), prefix="/api")
    warming = photos.executor.submit(studio.see, sample_photos()[0].read_bytes(), explain=True)
    described = collection and {
        "size": len(collection),
        "has_embeddings": collection.has_embeddings,
        "commonest": collection.commonest(6),
    }

    @app.get("/api/about")
    async def about() -> dict[str, Any]:
        """The sources of knowledge, the limits in bytes, and the collection if there is one."""
        limits = {"photo": LARGEST_PHOTO, "clip": LARGEST_CLIP}
        return {
            "priors": studio.priors,
            "limits": limits,
            "is_ready": warming.done(),
            "collection": described,
        }

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
        error = RefusalError(400, "usage", faults)
    elif isinstance(error, HTTPException):
        error = RefusalError(error.status_code, "not_found", error.detail)
    elif isinstance(error, PhotoError):
        error = RefusalError(413 if error.code == "too_large" else 422, error.code, error.message)
    elif not isinstance(error, RefusalError):
        is_usage = isinstance(error, UsageError | ClientDisconnect)
        error = RefusalError(400 if is_usage else 500, "usage" if is_usage else "setup", str(error))
    return error.response()


def serve(
    port: int = DEFAULT_PORT, *, started: Callable[[str], object] | None = None, **options: Any
) -> None:
    """Serve until Ctrl-C. `started` is told the address; with port 0, a free one is taken.

    The other keywords are `results`, `model`, `sensors`, `knowledge` and `prior`.
    """
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise SetupError(f"Port {port} cannot be used ({error}). Give another.") from error
    with listener:
        # Without it, a reply's body waits 40 ms for its header to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(create_app(**options), log_level="warning", ws="none")
        if started:
            started(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])
