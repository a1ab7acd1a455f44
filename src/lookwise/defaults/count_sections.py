"""The default pack's count tables, trimmed to what questions about photos can reach."""

from dataclasses import replace

import numpy as np

from lookwise.core.tables import NO_TERM, Events, PairCounts
from lookwise.core.words import Kind
from lookwise.defaults.corpus_counts import Counted
from lookwise.defaults.wordnet import THINGS, WordNet
from lookwise.knowledge.lexicon import Lexicon
from lookwise.knowledge.pack import Section
from lookwise.knowledge.vocabularies import default_names
from lookwise.text.counting import Tally

_MOST_PAIRS = {"window2": 500_000, "window20": 1_700_000}
_MOST_TUPLES = 450_000


def count_sections(counted: Counted, nouns: WordNet) -> dict[str, Section]:
    names = {term.name for term in counted.terms if term.kind is Kind.NOUN}
    labels = default_names()
    is_thing = np.zeros(NO_TERM + 1, bool)
    is_thing[: len(counted.terms)] = [
        term.kind is Kind.NOUN
        and (
            term.name in labels
            or term.name not in nouns.senses
            or nouns.share_in(term.name, THINGS) > 0.1
        )
        for term in counted.terms
    ]

    def about_things(pairs: PairCounts) -> PairCounts:
        return pairs.where(
            np.concatenate([is_thing[a] | is_thing[b] for a, b, _ in pairs.entries()])
        )

    def done_to_things(events: Events) -> Events:
        return events.where(is_thing[events.second] | (events.second == NO_TERM))

    tuples = counted.everything.tuples
    tuples = tuples.where((is_thing[tuples.first] | is_thing[tuples.second]) & (tuples.count > 1))
    tuples = tuples.strongest(tuples.score, _MOST_TUPLES)
    total = Tally.sum(counted.tallies)
    relatives = {
        word: nouns.relatives(word, names)
        for word in nouns.senses
        if word not in names and word.count(" ") < 2
    }
    return {
        "lexicon": Lexicon.build(
            counted.terms,
            total.frequencies,
            total.inflections,
            {k: v for k, v in relatives.items() if v},
        ),
        **{
            name: about_things(counted.everything.pairs[name]).commonest(most).to_arrays()
            for name, most in _MOST_PAIRS.items()
        },
        "typedm": replace(tuples, score=tuples.score.astype(np.float16)).to_arrays(),
        "events": done_to_things(counted.everything.events).to_arrays(),
        "captions/window20": about_things(counted.captions.pairs["window20"]).to_arrays(),
        "captions/events": done_to_things(counted.captions.events).to_arrays(),
    }
