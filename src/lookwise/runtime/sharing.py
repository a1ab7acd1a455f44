"""One copy of a large object for the whole process, for as long as anything uses it."""

from collections.abc import Callable
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Shared = TypeVar("Shared")

_IN_USE: WeakValueDictionary[tuple[object, str], Any] = WeakValueDictionary()
_LOCK = Lock()


def shared(kind: Callable[..., Shared], name: str, *arguments: object) -> Shared:
    """`kind(*arguments)`, unless one of this kind and name is alive."""
    with _LOCK:
        if (found := _IN_USE.get((kind, name))) is None:
            found = _IN_USE[kind, name] = kind(*arguments)
    return found


def everything_shared() -> list[object]:
    """Whoever holds this list keeps what is in use now from being loaded again."""
    with _LOCK:
        return list(_IN_USE.values())
