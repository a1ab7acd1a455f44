"""Choose the default pack's terms, and count them in the open corpora."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lookwise.core.english import is_gerund, looks_plural, singulars, verb_stems
from lookwise.core.labels import fold
from lookwise.core.progress import Progress
from lookwise.core.words import Kind, Term
from lookwise.defaults.wordnet import BODILY_VERBS, THINGS, WordNet
from lookwise.knowledge.vocabularies import default_names
from lookwise.runtime.executors import core_count, process_pool
from lookwise.runtime.label_lists import read_labels
from lookwise.text.annotators import Parser
from lookwise.text.corpus import CorpusFile
from lookwise.text.counting import WINDOWS, Counts, Tally, count_pairs, tally_corpus

# Lists of class names that say which nouns people label photos with.
_PUBLIC_LISTS = ("lvis", "objects365", "openimages_v7", "ade847", "places365", "sun397")
# The mentions that a term needs. One in a caption counts ten times.
_LEAST_THING, _LEAST_COMPOUND, _LEAST_OTHER_NOUN = 40, 25, 900
_LEAST_BODILY_VERB, _LEAST_VERB = 15, 150


@dataclass(frozen=True)
class Counted:
    terms: list[Term]
    tallies: list[Tally]
    everything: Counts
    captions: Counts
    caption_frequencies: Counter[Term]


def count_corpora(
    files: list[CorpusFile],
    lists: Path,
    nouns: WordNet,
    verbs: WordNet,
    parser: Parser,
    progress: Progress,
) -> Counted:
    """Captions are also counted alone, since they are the only text about what photos show."""
    labels = default_names() | set(_listed_names(lists, nouns))
    compounds = {
        word for word in nouns.senses if " " in word and nouns.share_in(word, THINGS) > 0.5
    }
    with process_pool(core_count()) as pool:
        # The first pass finds which compounds are common; the second leaves the others' words free.
        units = {name for name in labels | compounds if " " in name}
        found = Tally.sum(tally_corpus(file, parser, units, pool, progress) for file in files)
        units = {
            u
            for u in units
            if u in labels or found.frequencies[Term(u, Kind.NOUN)] >= _LEAST_COMPOUND
        }
        tallies = [tally_corpus(file, parser, units, pool, progress) for file in files]
        total = Tally.sum(tallies)
        captions = Tally.sum(
            t for file, t in zip(files, tallies, strict=True) if "caption" in file.path.name
        )

        def is_kept(term: Term, frequency: int) -> bool:
            frequency += 10 * captions.frequencies[term]
            if term.kind is Kind.VERB:
                is_bodily = verbs.share_in(term.name, BODILY_VERBS) > 0.5
                return term.name in verbs.senses and frequency >= (
                    _LEAST_BODILY_VERB if is_bodily else _LEAST_VERB
                )
            is_thing = term.name in units or nouns.share_in(term.name, THINGS) > 0.15
            return frequency >= (_LEAST_THING if is_thing else _LEAST_OTHER_NOUN)

        kept = {term for term, frequency in total.frequencies.items() if is_kept(term, frequency)}
        kept |= {Term(name, Kind.NOUN) for name in labels}
        kept |= {Term(verb, Kind.VERB) for verb in listed_verbs(lists, verbs, total.frequencies)}
        terms = sorted(kept, key=lambda term: (-total.frequencies[term], term))
        everything = count_pairs(total.shards, terms, units, WINDOWS, True, pool, progress)
        in_captions = count_pairs(captions.shards, terms, units, ["window20"], True, pool, progress)
    return Counted(terms, tallies, everything, in_captions, captions.frequencies)


def _listed_names(folder: Path, nouns: WordNet) -> Iterator[str]:
    for name in _PUBLIC_LISTS:
        for label in read_labels(folder / f"{name}.txt"):
            text = fold(label.names[-1] if label.text.startswith("/") else label.name)
            if looks_plural(text) and text not in nouns.senses:
                text = next(
                    (stem for stem in singulars(text) if stem.split()[-1] in nouns.senses), text
                )
            if text.replace(" ", "").isalpha() and text.count(" ") < 3:
                yield text


def listed_actions(folder: Path) -> Iterator[str]:
    """Kinetics-700's class names, without their remarks in brackets."""
    for label in read_labels(folder / "kinetics700.txt"):
        name = fold(label.text.partition(" (")[0])
        first, *alternatives = name.split(" or ")
        # "catching or throwing frisbee" is two actions.
        yield from (
            (" ".join([first, *alternatives[0].split()[1:]]), *alternatives)
            if alternatives
            else [name]
        )


def listed_verbs(folder: Path, verbs: WordNet, frequencies: Counter[Term]) -> Iterator[str]:
    for word in {
        word for action in listed_actions(folder) for word in action.split() if is_gerund(word)
    }:
        stems = verb_stems(word)
        known = [stem for stem in stems if stem in verbs.senses] or stems[:1]
        yield max(known, key=lambda stem: frequencies[Term(stem, Kind.VERB)])
