"""A tagged collection over HTTP. A photo is asked for by its number, never by a path."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from lookwise.media.photos import read_photo
from lookwise.render.captions import caption
from lookwise.runtime.executors import core_count
from lookwise.tasks.collection import Collection
from lookwise.web.guards import Queue, RefusalError
from lookwise.web.looking import jpeg


def browsing_routes(collection: Collection, models: Queue, quick: Queue) -> APIRouter:
    routes, thumbnails = APIRouter(prefix="/collection"), Queue(512, min(core_count(), 4))

    @routes.get("")
    async def search(
        q: Annotated[str, Query(max_length=300, description="Such as `feeding horse`.")] = "",
        by: Literal["labels", "likeness"] = "labels",
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=500)] = 48,
    ) -> Response:
        """The `total` found, and some `photos`, each with its `number`, `caption` and `result`."""
        if by == "likeness" and q.strip():
            found = await models.do(lambda: collection.nearest(q))
        else:
            found = await quick.do(lambda: collection.search(q))
        photos = [
            {"number": number, "caption": caption(result), "result": result.to_dict()}
            for number in found[offset : offset + limit].tolist()
            for result in [collection[number]]
        ]
        return Response(
            json.dumps({"total": len(found), "photos": photos}), media_type="application/json"
        )

    @routes.get("/{number}.jpg", response_class=Response)
    async def photo(number: int, side: Annotated[int, Query(ge=16, le=2000)] = 1400) -> Response:
        """It is decoded and encoded again, so only pixels ever leave."""
        if not 0 <= number < len(collection):
            raise RefusalError(404, "not_found", f"The collection has no photo {number}.")
        return await thumbnails.do(
            lambda: jpeg(read_photo(collection.photo(number), side).image, side)
        )

    return routes
