"""What the server refuses: other sites, too much at once, and uploads that are too large."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, TypeVar

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

Outcome = TypeVar("Outcome")

_SECONDS_OF_SILENCE = 30
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; media-src blob:; "
    "frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class RefusalError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def response(self) -> JSONResponse:
        message = str(self).encode(errors="backslashreplace").decode()
        headers = {"Retry-After": "1"} if self.code == "busy" else None
        return JSONResponse(
            {"error": {"code": self.code, "message": message}}, self.status, headers
        )


class OwnPageOnly:
    """Any site can make a browser call a local port, and can point a name of its own at it."""

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal.response() if refusal else self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> RefusalError | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        if (name if port.isdecimal() else host) not in self._hosts:
            return RefusalError(403, "foreign_host", "Lookwise answers only under its own address.")
        is_own = headers.get("origin", f"http://{host}").lower() == f"http://{host}"
        is_sent_by_page = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if not is_own or (is_sent_by_page and scope["path"] != "/"):
            return RefusalError(403, "foreign_origin", "Lookwise does not answer other sites.")
        return None


class Queue:
    """Work runs on `threads` of its own, so the page stays quick. At most `length` may wait."""

    def __init__(self, length: int, threads: int = 1) -> None:
        self.executor = ThreadPoolExecutor(threads)
        self._length, self._taken = length, 0

    @contextmanager
    def place(self) -> Iterator[None]:
        """It is taken before an upload is read, which bounds the memory that uploads hold."""
        if self._taken >= self._length:
            raise RefusalError(
                503, "busy", f"Lookwise is busy with {self._length} requests. Try again."
            )
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1

    async def run(self, work: Callable[[], Outcome]) -> Outcome:
        return await asyncio.wrap_future(self.executor.submit(work))

    async def do(self, work: Callable[[], Outcome]) -> Outcome:
        with self.place():
            return await self.run(work)


async def receive_upload(request: Request, file: IO[bytes], most: int) -> None:
    if request.headers.get("content-type", "").startswith("multipart/"):
        message = "Send the file itself as the body, as `curl --data-binary @FILE` does."
        raise RefusalError(415, "not_a_file", message)
    too_large = RefusalError(
        413, "too_large", f"The upload is over the limit of {most >> 20:,} MB."
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    async for chunk in _patiently(request.stream()):
        if file.tell() + len(chunk) > most:
            raise too_large
        file.write(chunk)
    file.flush()


async def _patiently(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """An upload that stalls would keep its place in the queue for ever."""
    try:
        while chunk := await asyncio.wait_for(anext(chunks, b""), _SECONDS_OF_SILENCE):
            yield chunk
    except TimeoutError as error:
        raise RefusalError(408, "stalled", "The upload stopped coming.") from error
