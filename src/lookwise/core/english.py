"""The little English grammar that phrases need. A pack's own word forms come before these rules."""

import re

_IRREGULAR_PLURALS = {
    "person": "people", "child": "children", "man": "men", "woman": "women", "tooth": "teeth",
    "foot": "feet", "goose": "geese", "mouse": "mice", "sheep": "sheep", "fish": "fish",
    "deer": "deer", "leaf": "leaves", "knife": "knives", "shelf": "shelves", "loaf": "loaves",
    "wolf": "wolves", "calf": "calves", "scarf": "scarves", "potato": "potatoes",
    "tomato": "tomatoes",
}  # fmt: skip
_IRREGULAR_SINGULARS = {plural: singular for singular, plural in _IRREGULAR_PLURALS.items()}

PLURAL_ONLY = ("glasses", "shorts", "spectacles")
"""Plurals that name another thing than their singulars do."""


DETERMINERS = ("a", "an", "the", "some", "his", "her", "their", "my", "your", "one's")


def without_determiner(name: str) -> str:
    first, _, rest = name.partition(" ")
    return rest if rest and first in DETERMINERS else name


def with_article(name: str, article: str = "a") -> str:
    if article == "a" and re.match(r"(?!uni|uk|u[st]|eu|one\b)[aeiou]|hour", name):
        article = "an"
    return f"{article} {name}".strip()


def plural(name: str) -> str:
    opening, _, word = name.rpartition(" ")
    if word in _IRREGULAR_PLURALS:
        word = _IRREGULAR_PLURALS[word]
    elif re.search(r"[^aeiou]y$", word):
        word = word[:-1] + "ies"
    else:
        word += "es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s"
    return f"{opening} {word}".strip()


def looks_plural(name: str) -> bool:
    word = name.split(" of ")[0].rpartition(" ")[2]
    return word in _IRREGULAR_SINGULARS.keys() - _IRREGULAR_PLURALS.keys() or bool(
        (re.search(r"[^sua]s$", word) and not word.endswith("nnis")) or re.search(r"\w{3}as$", word)
    )


def is_there(noun_phrase: str) -> str:
    """As in "Is there a sink?" and "Are there stairs?"."""
    is_many = not noun_phrase.startswith(("a ", "an ")) and looks_plural(noun_phrase)
    if noun_phrase.startswith("the "):
        return f"{'Are' if is_many else 'Is'} {noun_phrase} in view?"
    return f"{'Are' if is_many else 'Is'} there {noun_phrase}?"


def singulars(name: str) -> list[str]:
    """What `name` could be the plural of."""
    opening, _, word = name.rpartition(" ")
    stems = [_IRREGULAR_SINGULARS[word]] if word in _IRREGULAR_SINGULARS else []
    if re.search(r"(x|ch|sh|ss|zz)es$", word):
        stems.append(word[:-2])
    for ending, replacement in (("ies", "y"), ("s", ""), ("es", "")):
        if word.endswith(ending) and not word.endswith("ss"):
            stems.append(word.removesuffix(ending) + replacement)
    return [f"{opening} {stem}".strip() for stem in stems if stem]


def gerund(verb: str) -> str:
    if verb.endswith("ie"):
        return verb[:-2] + "ying"
    if re.search(r".[^eoy]e$", verb):
        return verb[:-1] + "ing"
    if re.fullmatch(r"(qu|[^aeiou])*[aeiou][^aeiouwxy]", verb):
        return verb + verb[-1] + "ing"
    return verb + "ing"


def is_gerund(word: str) -> bool:
    """True of "riding", and not of "sing" or "string"."""
    return bool(re.search(r"[aeiouy].*ing$", word))


def verb_stems(word: str) -> list[str]:
    """What `word` could be a form of, the likeliest first."""
    if not is_gerund(word):
        return [word, *singulars(word)]
    stem = word[:-3]
    stems = [stem, stem + "e", stem[:-1], stem[:-1] + "ie"]
    # Few verbs end in a doubled letter such as "runn".
    return sorted(stems, key=lambda s: (gerund(s) != word, bool(re.search(r"([bgmnprt])\1e?$", s))))
