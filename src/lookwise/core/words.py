"""The words that knowledge is about, and the links between them."""

from enum import IntFlag
from typing import NamedTuple


class Kind(IntFlag):
    NOUN = 1
    VERB = 2
    EITHER = 3
    """Unparsed text cannot tell the noun `walk` from the verb, so they share counts."""


class Term(NamedTuple):
    """A lemma, or several words that name one thing, in folded spelling."""

    name: str
    kind: Kind


PREPOSITIONS = tuple(
    "about above across against along among around at behind below beneath beside between by "
    "down for from in inside into near of off on onto out outside over past through to toward "
    "under up with within without".split()
)

LINKS = ("obj", "iobj", "passive", "sbj_tr", "sbj_intr", "verb", "coord", "nmod", *PREPOSITIONS)
"""How a tuple's first word governs its second: `ride obj horse`, `cup on table`.

`verb` joins the subject and the object of one verb. Each link also stands for its inverse.
"""

LINK = {name: index for index, name in enumerate(LINKS)}

PEOPLE = frozenset(
    "person people man woman boy girl child kid lady guy friend family couple player worker "
    "student mother father".split()
)

ARTICLES = ("", "a", "the", "their", "other")
"""The classes of determiner. `their` stands for any possessive."""

EDGE_RELATIONS = (
    "AtLocation", "LocatedNear", "RelatedTo", "PartOf", "HasA",
    "UsedFor", "ReceivesAction", "CapableOf", "Phrase",
)  # fmt: skip
"""The ConceptNet relations that are counted. `Phrase` joins the two words of "ride horse"."""
