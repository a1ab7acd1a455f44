"""The look-up table that stands in for the parser's lemmas when text is not parsed."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from lookwise.core.english import looks_plural, singulars
from lookwise.runtime.files import atomic_path
from lookwise.text.shard import Shard
from lookwise.text.terms import Terms

_LEAST_USES = 4


def write_lemma_table(shards: Iterable[Path], path: Path) -> None:
    """Each form's most frequent lemma, wherever the rule for regular plurals would not give it."""
    spellings = Counter[tuple[str, str]]()
    for shard in shards:
        spellings.update(Terms(Shard.from_bytes(shard.read_bytes())).spellings())
    lemmas: dict[str, str] = {}
    for (form, lemma), uses in spellings.most_common():
        if uses >= _LEAST_USES and form.isascii() and form.isalpha() and lemma.isalpha():
            lemmas.setdefault(form, lemma)
    rows = [
        f"{form}\t{lemma}\n"
        for form, lemma in sorted(lemmas.items())
        if lemma != (singulars(form)[0] if len(form) > 3 and looks_plural(form) else form)
    ]
    with atomic_path(path) as temporary:
        temporary.write_text("".join(rows), encoding="utf-8")
