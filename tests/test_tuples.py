from collections import Counter

import numpy as np
import pytest
from corpora import conllu
from hypothesis import given
from hypothesis import strategies as st

import lookwise
from lookwise.core.tables import NO_TERM
from lookwise.core.words import LINKS
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import Pack
from lookwise.text.annotators import Parser
from lookwise.text.tuples import KeyCounter


def mined_from(folder, text, **options):
    (folder / "corpus.txt").write_text(text, encoding="utf-8")
    lookwise.mine(folder / "corpus.txt", folder / "out.pack", methods="typedm", **options)
    return Mined(Pack(folder / "out.pack"))


def rows(mined, table, column):
    names = dict(enumerate(mined.lexicon.names)) | {NO_TERM: "-"}
    keys = zip(table.first, table.link, table.second, strict=True)
    return {
        f"{names[a]} {LINKS[link]} {names[b]}": n
        for (a, link, b), n in zip(keys, column.tolist(), strict=True)
    }


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    return mined_from(tmp_path_factory.mktemp("parsed"), conllu())


def test_every_kind_of_link_is_read(mined):
    assert rows(mined, mined.tuples, mined.tuples.count) == {
        "ride obj horse": 3,
        "ride sbj_tr man": 2,
        "man verb horse": 2,
        "sit on bench": 1,
        "peel obj carrot": 1,
        "peel obj onion": 1,
        "carrot coord onion": 1,
        "feed passive horse": 1,
        "cup on bench": 1,
        "run sbj_intr dog": 1,
    }


def test_the_weight_is_lmi_of_distinct_forms_with_inverses_counted(mined):
    forms = rows(mined, mined.tuples, mined.tuples.forms)
    assert forms["ride obj horse"] == 2
    tensor = {tuple(key.split()): n for key, n in forms.items()}
    tensor |= {(b, f"{link}-1", a): n for (a, link, b), n in tensor.items()}
    total = sum(tensor.values())
    for key, score in rows(mined, mined.tuples, mined.tuples.score).items():
        margins = [
            sum(n for k, n in tensor.items() if k[at] == part)
            for at, part in enumerate(key.split())
        ]
        assert score == pytest.approx(forms[key] * np.log(forms[key] * total**2 / np.prod(margins)))


def test_events_know_who_acts(mined):
    events = mined.events("events")
    by_person = rows(mined, events, events.by_person)
    assert (by_person["ride obj horse"], by_person["peel obj onion"], by_person["run obj -"]) == (
        3,
        1,
        0,
    )
    assert not any(key.startswith("feed") for key in by_person)


def test_ukwac_columns(tmp_path):
    sentences = [
        "She she PP 1 2 SBJ|is be VBZ 2 0 ROOT|riding ride VVG 3 2 VC|"
        "a a DT 4 5 NMOD|horse horse NN 5 3 OBJ",
        "Cats cat NNS 1 2 SBJ|sit sit VVP 2 0 ROOT|on on IN 3 2 ADV|"
        "mats mat NNS 4 3 PMOD|. . SENT 5 2 P",
        "Cats cat NNS 1 2 SBJ|are be VBP 2 0 ROOT|fed feed VVN 3 2 VC",
    ]
    body = "".join(
        "<s>\n" + s.replace(" ", "\t").replace("|", "\n") + "\n</s>\n" for s in sentences
    )
    mined = mined_from(tmp_path, f'<text id="a">\n{body}</text>\n')
    found = set(rows(mined, mined.tuples, mined.tuples.count))
    assert found == {"ride obj horse", "sit on mat", "sit sbj_intr cat", "feed passive cat"}


def test_the_published_tuple_file(tmp_path):
    lines = [
        "book-n obj read-v 30",
        "read-v obj-1 book-n 30",
        "book-n obj burn-v 10",
        "old-j nmod book-n 5",
    ]
    mined_from(tmp_path, "\n".join(lines).replace(" ", "\t"))
    answers = lookwise.Knowledge.load(tmp_path / "out.pack", "typedm").verbs(
        "book", among="read,burn"
    )
    assert [a.probability for a in answers] == pytest.approx([0.75, 0.25], abs=0.01)


@pytest.mark.parser
def test_spacy_parses_give_the_same_links(tmp_path):
    text = "A man rides a horse.\nThe woman sat on a bench.\nHe peeled the carrots and onions.\n"
    mined = mined_from(tmp_path, text + "She is swinging a baseball bat.\nThe horse was fed.\n")
    assert set(rows(mined, mined.tuples, mined.tuples.count)) >= {
        "ride obj horse", "man verb horse", "sit on bench", "peel obj onion",
        "swing obj baseball bat", "feed passive horse",
    }  # fmt: skip


@pytest.mark.parser
def test_parsing_less_gives_spacys_own_parse():
    import spacy

    paragraphs = [
        "There is a mouse, and y'all ain't gonna catch it. Let's go! It is there.",
        "They've had the leaves raked by the men who'd been here; that is that.",
        "Chapter 7",
        "Cups and saucers",
    ]
    shard = Parser.find("en_core_web_sm").annotate(paragraphs)
    columns = (shard.form, shard.lemma, shard.pos, shard.tag, shard.relation)
    ours = [tuple(shard.strings[at] for at in row) for row in zip(*columns, strict=True)]
    documents = list(spacy.load("en_core_web_sm").pipe(paragraphs))
    assert ours == [
        (t.text, t.lemma_, t.pos_, t.tag_, "" if d.text == "Chapter 7" else t.dep_)
        for d in documents
        for t in d
    ]
    assert shard.head[: len(documents[0])].tolist() == [t.head.i for t in documents[0]]


@given(st.lists(st.lists(st.integers(0, 20), max_size=10), max_size=6))
def test_the_key_counter_equals_a_counter(batches):
    counter = KeyCounter()
    for batch in batches:
        counter.add(np.array(batch, np.uint64))
        counter.totals()
    keys, counts = counter.totals()
    assert list(zip(keys.tolist(), counts.tolist(), strict=True)) == sorted(
        Counter(k for b in batches for k in b).items()
    )
