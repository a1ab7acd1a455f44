"""Join a video's looks into stretches that show one thing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lookwise.core.arrays import Floats, unit_length

# Two looks in a row that are less like their stretch than this start a new one.
_ALIKE = 0.86


@dataclass
class Stretch:
    """`total` is the sum of its looks' embeddings. It ends where the next one starts."""

    start: float
    total: Floats
    follows_cut: bool

    def is_like(self, embedding: Floats) -> bool:
        return float(unit_length(self.total) @ embedding) >= _ALIKE


def stretches(looks: Iterable[Stretch]) -> Iterator[Stretch]:
    """From a stretch for each look. A cut always splits, and one odd look never does."""
    current: Stretch | None = None
    odd: Stretch | None = None
    for look in looks:
        if current and odd and not look.follows_cut and not current.is_like(look.total):
            yield current
            current, odd = odd, None
            current.total = current.total + look.total
        elif current and not look.follows_cut and not current.is_like(look.total):
            odd = look
        elif current and not look.follows_cut:
            current.total, odd = current.total + look.total, None
        else:
            yield from filter(None, [current])
            current, odd = look, None
    yield from filter(None, [current])
