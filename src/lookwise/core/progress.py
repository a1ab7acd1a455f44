"""How the library reports progress without printing."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the units done, and the total if it is known."""


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass
