"""`ask`, and twenty questions, over HTTP."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from lookwise.tasks.ask import Answer, Knowledge
from lookwise.tasks.dialogue import twenty_questions
from lookwise.web.guards import Queue
from lookwise.web.looking import Listed, labels
from lookwise.web.studio import Studio

_SHOWN = 10


class Asked(BaseModel):
    model_config = ConfigDict(extra="forbid")

    among: Listed = None
    top: int | None = Field(None, ge=1)
    explain: bool = False
    prior: str | None = None


class Verbs(Asked):
    object: str | None = None
    scene: str | None = None


class Objects(Asked):
    scene: str | None = None
    near: Listed = None


class Scenes(Asked):
    seen: Listed = None
    absent: Listed = None


class Where(Asked):
    object: str
    searched: Listed = None


class Game(Asked):
    yes: Listed = None
    no: Listed = None
    unsure: Listed = None


def asking_routes(studio: Studio, queue: Queue) -> APIRouter:
    """Each question gives a list of the lines that `lookwise ask --json` prints."""
    routes = APIRouter(prefix="/ask")

    async def answers(
        asked: Asked, question: Callable[..., list[Answer]], **given: Any
    ) -> list[dict[str, Any]]:
        among = labels(asked.among)
        found = await queue.do(
            lambda: question(
                studio.knowledge(asked.prior), among=among, explain=asked.explain, **given
            )
        )
        return [
            each.to_dict(asked.explain)
            for each in found[: asked.top or (None if among else _SHOWN)]
        ]

    @routes.get("/verbs")
    async def verbs(asked: Annotated[Verbs, Query()]) -> list[dict[str, Any]]:
        """What do people do with an object, or in a scene?"""
        return await answers(asked, Knowledge.verbs, object=asked.object, scene=asked.scene)

    @routes.get("/objects")
    async def objects(asked: Annotated[Objects, Query()]) -> list[dict[str, Any]]:
        """Which objects are found in a scene, or near other objects?"""
        return await answers(
            asked, Knowledge.objects, scene=asked.scene, near=labels(asked.near) or ()
        )

    @routes.get("/scenes")
    async def scenes(asked: Annotated[Scenes, Query()]) -> list[dict[str, Any]]:
        """Which scene has these objects, and lacks those?"""
        seen, absent = labels(asked.seen) or (), labels(asked.absent) or ()
        return await answers(asked, Knowledge.scenes, seen=seen, absent=absent)

    @routes.get("/where")
    async def where(asked: Annotated[Where, Query()]) -> list[dict[str, Any]]:
        """Where should one look for an object?"""
        searched = labels(asked.searched) or ()
        return await answers(asked, Knowledge.where, object=asked.object, searched=searched)

    @routes.get("/next")
    async def next_question(game: Annotated[Game, Query()]) -> dict[str, Any]:
        """Twenty questions: from the answers so far, the `belief` and any next `question`."""
        told = {True: labels(game.yes), False: labels(game.no), None: labels(game.unsure)}

        def step() -> dict[str, Any]:
            dialogue = twenty_questions(studio.knowledge(game.prior), labels(game.among))
            for answer, things in told.items():
                for thing in things or ():
                    dialogue.answer(thing, answer)
            question, belief = dialogue.next_question(), dialogue.belief[: game.top or _SHOWN]
            return {"question": question and asdict(question), "belief": list(map(asdict, belief))}

        return await queue.do(step)

    return routes
