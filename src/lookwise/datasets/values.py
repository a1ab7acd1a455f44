"""Numbers, outlines and errors, as every reader meets them."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from lookwise.core.errors import DatasetError, LookwiseError
from lookwise.datasets.annotations import NO_BOX

ORIGINAL_SCORE = "original_score"


def number(value: Any) -> float:
    """A decimal comma is read as a point. What is empty is NaN."""
    if not isinstance(value, str):
        return np.nan if value is None else float(value)
    text = value.strip().replace(",", ".").replace("−", "-")
    if text.endswith("%"):
        return float(text[:-1]) / 100
    return float(text) if text else np.nan


def side(value: Any) -> float:
    """Tools write 0 for a width or height that they do not know."""
    return number(value) or np.nan


def bounds(xs: Sequence[Any], ys: Sequence[Any]) -> tuple[float, ...]:
    across, down = list(map(number, xs)), list(map(number, ys))
    return (min(across), min(down), max(across), max(down)) if across else NO_BOX


def shown(score: float) -> float:
    return float(f"{score:.6g}")


@contextmanager
def reading(place: object, what: str) -> Iterator[None]:
    """Turn what a malformed file raises into an error that names it."""
    try:
        yield
    except LookwiseError:
        raise
    except KeyError as error:
        raise DatasetError(f"{place} cannot be read as {what}: {error} is missing.") from error
    except RecursionError as error:
        raise DatasetError(f"{place} is nested past the limit of about 1,000 levels.") from error
    except (ValueError, TypeError, IndexError, AttributeError, ParseError, csv.Error) as error:
        raise DatasetError(f"{place} cannot be read as {what}: {error}.") from error
