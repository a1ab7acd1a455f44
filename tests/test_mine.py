import bz2
import gzip
import json
import lzma
import os
import subprocess
import sys
import textwrap
import time
import zipfile

import numpy as np
import pytest
from corpora import FARM, PARSED, conllu
from xopen import xopen

import lookwise
from lookwise.knowledge.pack import Pack, write_pack
from lookwise.text.annotators import LookUp
from lookwise.text.chunks import LONGEST_PARAGRAPH
from lookwise.text.corpus import CorpusFile

CLEAN = "\n".join(FARM) + "\n"


def counts_of(folder, name, content):
    (folder / name).write_bytes(content)
    lookwise.mine(folder / name, folder / "out.pack", methods="window2,window20")
    with zipfile.ZipFile(folder / "out.pack") as pack:
        return {member: pack.read(member) for member in pack.namelist() if member.endswith(".npy")}


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(gzip.compress(CLEAN.encode()), id="gzip"),
        pytest.param(bz2.compress(CLEAN.encode()), id="bzip2"),
        pytest.param(lzma.compress(CLEAN.encode()), id="xz"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("cp1252"), id="windows"),
        pytest.param(CLEAN.encode("utf-16"), id="utf-16"),
        pytest.param(CLEAN.encode("utf-8-sig"), id="byte order mark"),
        pytest.param(f"\n{CLEAN}\n\n".encode(), id="blank lines at the ends"),
        pytest.param("\n \n".join(textwrap.fill(text, 25) for text in FARM).encode(), id="wrapped"),
        pytest.param("\n".join(json.dumps({"id": 1, "text": t}) for t in FARM).encode(), id="json"),
    ],
)
def test_a_corpus_as_people_save_it_gives_the_same_counts(tmp_path, content):
    assert counts_of(tmp_path, "other.dat", content) == counts_of(
        tmp_path, "clean.txt", CLEAN.encode()
    )


def test_zstandard_and_a_late_windows_letter(tmp_path):
    with xopen(tmp_path / "late.zst", "wb", threads=0) as file:
        file.write(b"plain words\n" * 100_000 + "the café\n".encode("cp1252"))
    assert list(CorpusFile(tmp_path / "late.zst").paragraphs())[-1] == "the café"


def test_one_huge_line_is_streamed_in_pieces_that_keep_every_word(tmp_path):
    text = " ".join(FARM * 2000)
    (tmp_path / "line.txt").write_text(text, encoding="utf-8")
    pieces = list(CorpusFile(tmp_path / "line.txt").paragraphs())
    assert " ".join(pieces) == text
    assert max(map(len, pieces)) <= LONGEST_PARAGRAPH


def test_unparsed_text_gets_lemmas_and_whole_labels(tmp_path):
    (tmp_path / "shop.txt").write_text(
        "She tightened sprockets with torque wrenches.\nMice sat in living rooms.\n"
    )
    lookwise.mine(
        tmp_path / "shop.txt", tmp_path / "shop.pack", parser=False, labels="torque wrench"
    )
    knowledge = lookwise.Knowledge.load(tmp_path / "shop.pack")
    assert {answer.label for answer in knowledge.objects()} == {
        "tighten",
        "sprocket",
        "torque wrench",
        "mouse",
        "sit",
        "living room",
    }


@pytest.mark.parametrize("prior", ["blend", "window20", "rlda"])
def test_a_pack_mined_without_a_parser_answers(tmp_path, prior):
    (tmp_path / "farm.txt").write_text(CLEAN, encoding="utf-8")
    lookwise.mine(tmp_path / "farm.txt", tmp_path / "farm.pack", parser=False, topics=8)
    knowledge = lookwise.Knowledge.load(tmp_path / "farm.pack", prior)
    assert knowledge.where("goats", among="kitchen,barn,meadow")[0].label == "barn"
    assert knowledge.verbs("potato", among="ride,feed,peel")[0].label == "peel"


def test_a_small_pack_over_the_default_adds_to_it(tmp_path):
    (tmp_path / "plant.txt").write_text(
        "The zorblat hangs in the garage.\nSoup boils on a stove.\n" * 30
    )
    lookwise.mine(tmp_path / "plant.txt", tmp_path / "plant.pack", parser=False, topics=4)
    both = lookwise.Knowledge.load(["default", tmp_path / "plant.pack"])
    assert both.where("zorblat", among="kitchen,garage,bathroom")[0].label == "garage"
    assert both.where("toothbrush", among="kitchen,garage,bathroom")[0].label == "bathroom"
    assert both.objects("garage")[0].label == "zorblat"


@pytest.mark.parametrize(
    "table",
    [
        "AtLocation\tpans\tkitchen\nUsedFor\tpan\tfrying eggs\n"
        "AtLocation\ttowel\tbathroom\nIsA\tpan\tbathroom\n",
        'relation,start,end\nat_location,pan,a kitchen\n"UsedFor",pan,fry\n'
        "AtLocation,towel,bathroom\n",
        "/a/[x]\t/r/AtLocation\t/c/en/pan/n\t/c/en/kitchen\t{}\n"
        "/a/[x]\t/r/UsedFor\t/c/en/pan\t/c/en/fry\t{}\n"
        "/a/[x]\t/r/AtLocation\t/c/fr/pan\t/c/en/bathroom\t{}\n"
        "/a/[x]\t/r/AtLocation\t/c/en/towel\t/c/en/bathroom\t{}\n",
    ],
    ids=["table", "csv", "dump"],
)
def test_conceptnet_alone_makes_a_pack(tmp_path, table):
    (tmp_path / "edges.txt").write_text(table)
    lookwise.mine(out=tmp_path / "edges.pack", conceptnet=tmp_path / "edges.txt")
    knowledge = lookwise.Knowledge.load(tmp_path / "edges.pack", "conceptnet")
    best = knowledge.objects("kitchen", among="towel,pan", explain=True)[0]
    assert (best.label, best.evidence[0].statement) == ("pan", "pan AtLocation kitchen")
    assert knowledge.objects("bathroom", among="towel,pan")[0].probability > 0.95
    assert knowledge.verbs("pan", among="ride,fry")[0].label == "fry"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"123 456 the of\n", "empty"),
        (b"horse\ngoat\n", "no usable pair"),
        (gzip.compress(CLEAN.encode())[:60], "cannot be read"),
        (b'{"text": "a horse"}\n{"text": ', "line 2"),
        (b'{"title": "a horse"}\n', "none of the fields"),
        (bytes(range(256)) * 40, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_corpus_is_an_error_and_the_old_pack_stays(tmp_path, content, message):
    (tmp_path / "corpus").write_bytes(content)
    (tmp_path / "old.pack").write_text("old")
    with pytest.raises(lookwise.CorpusError, match=message):
        lookwise.mine(tmp_path / "corpus", tmp_path / "old.pack", parser=False)
    assert (tmp_path / "old.pack").read_text() == "old"


def test_the_pack_never_replaces_an_input(tmp_path):
    (tmp_path / "farm.txt").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(lookwise.UsageError, match="one of the inputs"):
        lookwise.mine(tmp_path, tmp_path / "farm.txt")


def test_typedm_without_a_parser_says_how_to_get_one(tmp_path):
    (tmp_path / "farm.txt").write_text(CLEAN, encoding="utf-8")
    with pytest.raises(lookwise.SetupError, match="spacy download"):
        lookwise.mine(tmp_path / "farm.txt", tmp_path / "out.pack", parser="no_such_parser")


def test_shards_are_reused_and_a_damaged_one_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKWISE_CACHE", str(tmp_path / "cache"))
    first = counts_of(tmp_path, "farm.txt", CLEAN.encode())
    (shard,) = (tmp_path / "cache" / "shards").iterdir()
    shard.write_bytes(shard.read_bytes()[:100])
    assert counts_of(tmp_path, "farm.txt", CLEAN.encode()) == first
    monkeypatch.setattr(LookUp, "annotate", None)
    assert counts_of(tmp_path, "farm.txt", CLEAN.encode()) == first


def test_a_killed_run_resumes_to_the_same_pack(tmp_path):
    random = np.random.default_rng(0)
    words = np.array(" ".join(FARM[:6]).split())
    lines = (" ".join(row) for row in random.choice(words, (200_000, 20)))
    (tmp_path / "big.txt").write_text("\n".join(lines), encoding="utf-8")

    def start(name):
        command = [
            "mine",
            tmp_path / "big.txt",
            "--no-parser",
            "--topics",
            "5",
            "--out",
            tmp_path / f"{name}.pack",
        ]
        environment = os.environ | {"LOOKWISE_CACHE": str(tmp_path / name)}
        return subprocess.Popen([sys.executable, "-m", "lookwise", *command], env=environment)

    run = start("killed")
    while not (done := list(tmp_path.glob("killed/shards/[!.]*"))):
        assert run.poll() is None
        time.sleep(0.01)
    run.kill()
    run.wait()
    written = done[0].stat().st_mtime_ns
    assert not (tmp_path / "killed.pack").exists()
    assert start("killed").wait() == start("whole").wait() == 0
    assert done[0].stat().st_mtime_ns == written
    assert (tmp_path / "killed.pack").read_bytes() == (tmp_path / "whole.pack").read_bytes()


def test_parsed_text_gives_every_model_and_three_sets_of_topics(tmp_path):
    (tmp_path / "gold.conllu").write_text(conllu())
    summary = lookwise.mine(
        tmp_path / "gold.conllu", tmp_path / "gold.pack", topics=3, estimator="gibbs"
    )
    assert (summary.sources, summary.parser) == (["window2", "window20", "typedm", "rlda"], None)
    knowledge = lookwise.Knowledge.load(tmp_path / "gold.pack")
    for pairs in ("noun-noun", "verb-noun", "verb-object"):
        assert sum(topic.share for topic in knowledge.topics(pairs)) == pytest.approx(1)


def test_a_pack_survives_a_round_trip(tmp_path):
    arrays = {"bytes": np.arange(5, dtype=np.uint8), "table": np.eye(3, dtype=np.float16)}
    write_pack(tmp_path / "a.pack", {"sources": ["café"]}, {"one/two": arrays})
    pack = Pack(tmp_path / "a.pack")
    assert pack.metadata["sources"] == ["café"]
    np.testing.assert_equal(dict(pack["one/two"]), arrays)


def test_damaged_and_newer_packs_name_the_cause(tmp_path):
    (tmp_path / "cut.pack").write_bytes(Pack().path.read_bytes()[:10_000])
    with zipfile.ZipFile(tmp_path / "new.pack", "w") as pack:
        pack.writestr("metadata.json", '{"version": 99}')
    for name, message in (("cut", "damaged"), ("new", "Upgrade"), ("absent", "No such file")):
        with pytest.raises(lookwise.PackError, match=message):
            lookwise.Knowledge.load(tmp_path / f"{name}.pack")


def test_a_folder_may_hold_its_own_pack_and_pictures_but_no_document_is_replaced(tmp_path):
    (tmp_path / "farm.txt").write_text(CLEAN + "Use a torque wrench.", encoding="utf-8")
    (tmp_path / "figure.png").write_bytes(bytes(range(256)))
    for _ in range(2):
        summary = lookwise.mine(
            tmp_path, tmp_path / "farm.pack", methods="window2", labels="torque wrenches,WD40"
        )
    assert summary.missing_labels == ["WD40"]
    (tmp_path / "notes.txt").write_text("keep")
    with pytest.raises(lookwise.UsageError, match="will not be replaced"):
        lookwise.mine(tmp_path / "farm.txt", tmp_path / "notes.txt")


def test_a_pack_with_no_pair_of_nouns_still_answers_about_them(tmp_path):
    (tmp_path / "one.conllu").write_text(conllu(PARSED[1:2]))
    lookwise.mine(tmp_path / "one.conllu", tmp_path / "one.pack", topics=2)
    answers = lookwise.Knowledge.load(tmp_path / "one.pack").objects("kitchen", among="horse,pan")
    assert answers[0].label == "horse"
