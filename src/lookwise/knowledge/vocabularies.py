"""The default scenes, objects and actions, which ship as tables in the package."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from lookwise.core.english import looks_plural, singulars, with_article, without_determiner
from lookwise.core.knowing import Role
from lookwise.core.labels import Label, Phrase, fold
from lookwise.core.words import PEOPLE
from lookwise.runtime.files import PACKAGE_DATA

_MORE_ANIMALS = "animal ape baboon beast chimp chimpanzee gorilla mammal orangutan primate".split()


@dataclass(frozen=True)
class Entry:
    """A default scene or object. Its label's other names are its synonyms."""

    label: Label
    article: str
    category: str = ""
    preposition: str = ""
    is_boxed: bool = False
    """False for what actions are done to but nobody wants a box around: the floor, lunch, chess."""

    @property
    def phrase(self) -> str:
        """As in "a horse", "water" or "the floor"."""
        return with_article(self.label.name, self.article)


@cache
def default_scenes() -> tuple[Entry, ...]:
    return tuple(_entries("scenes.tsv"))


@cache
def default_objects() -> tuple[Entry, ...]:
    return tuple(_entries("objects.tsv"))


@cache
def default_actions() -> tuple[Phrase, ...]:
    return tuple(
        Phrase(
            row["label"],
            row["label"],
            row["verb"],
            row["preposition"] or None,
            row["object"] or None,
            float(row["support"]),
        )
        for row in read_table("actions.tsv")
    )


@cache
def _verb_uses() -> dict[str, set[bool]]:
    """For each default verb, with its preposition, whether it comes with and without an object."""
    uses: dict[str, set[bool]] = {}
    for action in default_actions():
        uses.setdefault(action.full_verb, set()).add(action.object is not None)
    return uses


def default_verbs() -> list[Label]:
    return [Label(name, (name,)) for name in sorted(_verb_uses())]


def is_used(verb: Label, with_object: bool) -> bool:
    """False for "sit" with an object, and for "sit on" without one."""
    return with_object in _verb_uses().get(verb.name, {with_object})


def default_labels(role: Role) -> list[Label]:
    if role is Role.VERB:
        return default_verbs()
    return [
        entry.label for entry in (default_scenes() if role is Role.SCENE else default_objects())
    ]


@cache
def synonyms(role: Role) -> dict[str, tuple[str, ...]]:
    """For each folded name of a default scene or object, all the names of that entry."""
    groups = [tuple(map(fold, label.names)) for label in default_labels(role)]
    return {name: group for group in groups for name in group}


def spelling(label: Label) -> str:
    """The same for "the Kitchens" and "kitchen"."""
    name = without_determiner(fold(label.name))
    is_own_name = name in synonyms(Role.OBJECT) or name in synonyms(Role.SCENE)
    return singulars(name)[0] if looks_plural(name) and not is_own_name else name


def meaning(label: Label) -> str:
    """The same for synonyms too, such as "tv" and "television"."""
    name = spelling(label)
    return (synonyms(Role.OBJECT).get(name) or synonyms(Role.SCENE).get(name) or (name,))[0]


def is_person(label: Label) -> bool:
    head = label.name.split()[-1]
    words = PEOPLE | {"baby", "toddler", "human", "pedestrian", "rider", "face"}
    return meaning(label) == "person" or not words.isdisjoint([head, *singulars(head)])


def is_animal(label: Label) -> bool:
    """By its name or its last word, so that "polar bear" is one and "hot dog" is not."""
    names = (
        meaning(label),
        meaning(Label.parse(label.name.split()[-1].strip(",;/|") or label.name)),
    )
    category = next(filter(None, map(_categories().get, names)), None)
    return category == "animal" or (category is None and names[1] in _MORE_ANIMALS)


@cache
def _categories() -> dict[str, str]:
    return {fold(entry.label.name): entry.category for entry in default_objects()}


def default_names() -> set[str]:
    entries = (*default_scenes(), *default_objects())
    return {fold(name) for entry in entries for name in entry.label.names}


def read_table(file_name: str) -> Iterator[dict[str, str]]:
    with (PACKAGE_DATA / file_name).open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def _entries(file_name: str) -> Iterator[Entry]:
    for row in read_table(file_name):
        name, synonyms = row.pop("name"), row.pop("synonyms")
        is_boxed = row.pop("boxed", "no") == "yes"
        label = Label(name, (name, *filter(None, synonyms.split(", "))))
        yield Entry(label, is_boxed=is_boxed, **row)
