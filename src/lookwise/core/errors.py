"""The errors Lookwise raises on purpose. Each message names the cause, and any fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class LookwiseError(Exception):
    """Base of every error that is the input's or the set-up's fault."""


class UsageError(LookwiseError, ValueError):
    """An option, label or argument that cannot be used."""


class SetupError(LookwiseError):
    """A model, parser or optional package is missing."""


class PackError(LookwiseError):
    """A pack is damaged, or comes from a newer version."""


class CorpusError(LookwiseError):
    """A corpus cannot be read, or holds nothing to count."""


class DatasetError(LookwiseError):
    """A file of annotations cannot be read, or lacks what a job needs."""


class SensorError(LookwiseError):
    """A sensor failed, or gave an answer that is not a number."""


class PhotoError(LookwiseError):
    """One photo cannot be read. `code` is a stable word for programs."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


@contextmanager
def needs_extra(extra: str | None) -> Iterator[None]:
    """Turn a failed import into an error that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        raise SetupError(
            f"This needs {error.name}, which comes with the `{extra}` extra: "
            f"run `pip install '.[{extra}]'` in the Lookwise folder."
        ) from error
