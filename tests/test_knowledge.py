import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lookwise
from lookwise.core.knowing import Relation, Role
from lookwise.core.labels import LabelledImage, parse_labels
from lookwise.core.tables import lmi
from lookwise.knowledge.image_counts import ImageCounts, count_images
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import Pack

SOURCES = ["blend", "mixture", "window2", "window20", "typedm", "rlda", "conceptnet"]
loaded = cache(lambda prior="blend": lookwise.Knowledge.load(prior=prior))
ODD_LABELS = [
    "horse",
    "Chairs",
    "sit_on",
    "/c/church/indoor",
    "café",
    "zzqx",
    "写真",
    "<script>",
    "=1+1",
    "a",
    "-",
]


def best(answers):
    return answers[0].label


def test_everyday_questions():
    knowledge = loaded()
    assert best(knowledge.verbs(object="horse", among=["drink", "ride", "feed"])) == "ride"
    assert best(knowledge.verbs(object="bench")) == "sit on"
    assert best(knowledge.verbs(scene="swimming pool", among="cook,swim,ride")) == "swim"
    assert best(knowledge.objects(near=["sink", "towel"], among=["oven", "toilet"])) == "toilet"
    assert best(knowledge.objects(scene="kitchen", among="bed,stove,car")) == "stove"
    assert (
        best(
            knowledge.scenes(seen=["sink", "towel"], absent=["oven"], among=["kitchen", "bathroom"])
        )
        == "bathroom"
    )
    assert best(knowledge.where("pillow", among=["kitchen", "garage", "bed"])) == "bed"


@pytest.mark.parametrize("prior", SOURCES)
@pytest.mark.parametrize("relation", Relation)
@given(labels=st.lists(st.sampled_from(ODD_LABELS), min_size=1, max_size=4).map(parse_labels))
def test_distributions_sum_to_one_and_have_no_zero(prior, relation, labels):
    table = loaded(prior).source.distribution(relation, labels[:2], labels)
    assert np.allclose(table.sum(axis=1), 1)
    assert (table > 0).all()


@pytest.mark.parametrize("prior", SOURCES)
def test_presence_does_not_depend_on_the_other_labels(prior):
    scenes, objects = parse_labels(["kitchen", "beach"]), parse_labels(["stove", "zzqx", "sand"])
    presence = loaded(prior).source.presence(scenes, objects)
    assert np.allclose(
        loaded(prior).source.presence(scenes[:1], objects[:1]), presence[0, 0], rtol=1e-3
    )
    assert ((presence > 0) & (presence < 1)).all()


def test_a_window_model_is_normalised_lmi():
    mined, verbs = Mined(Pack()), ["ride", "feed", "drink"]
    columns = np.array(
        [next(iter(mined.lexicon.read((verb,), Role.VERB).weights)) for verb in verbs]
    )
    rows = np.array(list(mined.lexicon.read(("camel",), Role.OBJECT).weights))
    pairs = mined.pairs("window20")
    weights = lmi(pairs.block(rows, columns), pairs.expected(rows[:, None], columns))[0]
    table = loaded("window20").source.distribution(
        Relation.VERB_OBJECT, parse_labels(["camel"]), parse_labels(verbs)
    )
    assert table[0] == pytest.approx(weights / weights.sum(), abs=0.005)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("Chairs", "chair"),
        ("the_chair", "chair"),
        ("CoffeeTable", "coffee table"),
        ("dish washer", "dishwasher"),
        ("café", "cafe"),
    ],
)
def test_spellings_of_a_label_agree(typed, plain):
    first, second = (loaded().where(text, among="kitchen,office,street") for text in (typed, plain))
    assert {a.label: a.probability for a in first} == pytest.approx(
        {a.label: a.probability for a in second}, abs=0.01
    )


@pytest.mark.parametrize(
    ("label", "place"),
    [
        ("tv", "living room"),
        ("induction stove", "kitchen"),
        ("stewpan", "kitchen"),
        ("roadster", "street"),
    ],
)
def test_synonyms_and_unknown_labels_back_off(label, place):
    assert best(loaded().where(label, among="kitchen,living room,street")) == place


def test_labels_are_echoed_as_typed():
    assert {answer.label for answer in loaded().verbs("bench", among=["Sit_On", "EAT"])} == {
        "Sit_On",
        "EAT",
    }


def test_a_searched_place_comes_last_but_stays():
    answers = loaded().where("mug", among=["kitchen", "desk", "bed"], searched=["Kitchen"])
    assert answers[-1].label == "kitchen"
    assert answers[-1].probability > 0


def test_a_doubtful_detection_counts_for_less_and_a_repeated_one_no_more():
    def bathroom(seen):
        return next(
            a.probability
            for a in loaded().scenes(seen, among="bathroom,street")
            if a.label == "bathroom"
        )

    assert bathroom({"toilet": 0.2}) < bathroom({"toilet": 0.8}) < bathroom({"toilet": 1.0})
    assert bathroom(["toilet", "Toilet"]) == bathroom({"toilet": 1.0})


@pytest.mark.parametrize(
    "ask",
    [
        lambda k: k.scenes(seen={"sink": float("nan")}),
        lambda k: k.scenes(seen={"sink": 80}),
        lambda k: k.scenes(seen=["sink"], absent=["Sink"]),
        lambda k: k.verbs("horse", among=[]),
        lambda k: k.where(" "),
        lambda k: lookwise.Knowledge.load(prior="tarot"),
    ],
)
def test_bad_questions_are_usage_errors(ask):
    with pytest.raises(lookwise.UsageError):
        ask(loaded())


def test_evidence_gives_counts_links_and_edges():
    evidence = loaded().verbs("horse", among=["ride"], explain=True)[0].evidence
    assert {piece.source for piece in evidence} == {"typedm", "conceptnet", "window2", "window20"}
    assert next(piece.count for piece in evidence if piece.statement == "ride obj horse") > 100


def test_image_counts_follow_equations_1_and_8():
    images = [LabelledImage("kitchen", ["sink", "oven"])] * 300 + [
        LabelledImage("kitchen", ["oven"])
    ] * 100
    images += [LabelledImage("bathroom", ["sink", "towel"], [("hold", "towel")])] * 200
    source = ImageCounts(count_images(images))
    presence = source.presence(parse_labels(["Kitchen"]), parse_labels(["sinks", "oven", "towel"]))
    assert presence[0] == pytest.approx([0.75, 1, 0], abs=0.01)
    answers = lookwise.Knowledge(source).objects(near=["sink"], among=["oven", "towel"])
    assert [answer.probability for answer in answers] == pytest.approx([0.6, 0.4], abs=0.01)
    assert best(lookwise.Knowledge(source).verbs("towel", among="wash,hold")) == "hold"


def test_asking_imports_no_heavy_library():
    program = """
import sys
from lookwise.cli.main import app
app(["ask", "where", "mug", "--explain"], standalone_mode=False)
assert not {"torch", "transformers", "scipy", "numba", "PIL", "spacy"} & set(sys.modules)
"""
    assert (
        "kitchen"
        in subprocess.run(
            [sys.executable, "-c", program], check=True, capture_output=True, text=True
        ).stdout
    )


@pytest.mark.parametrize(
    ("scene", "thing"), [("kitchen", "toaster"), ("bathroom", "toothbrush"), ("office", "printer")]
)
def test_what_captions_love_is_not_expected_everywhere(scene, thing):
    assert best(loaded().objects(scene, among=["elephant", "giraffe", thing])) == thing


def test_a_bare_verb_takes_its_usual_preposition():
    assert best(loaded().verbs("chair", among="throw,sit,eat")) == "sit"


@pytest.mark.parametrize(
    ("listed", "searched"), [("kitchens", "the Kitchen"), ("sofa", "couch"), ("café", "cafe")]
)
def test_a_searched_place_is_known_however_it_is_spelt(listed, searched):
    assert loaded().where("mug", among=[listed, "glacier"], searched=[searched])[-1].label == listed


def test_kinds_of_picture_are_not_places_to_search():
    assert not {"logo", "document"} & {answer.label for answer in loaded().where("keys")}


def test_one_object_under_two_names_is_one_observation():
    with pytest.raises(lookwise.UsageError, match="both seen and absent"):
        loaded().scenes(seen=["tv"], absent=["televisions"])
    assert loaded().unknown("mug,tolet") == ["tolet"]


def test_the_stored_totals_of_the_default_scenes_are_current():
    source = loaded().source
    table = source.log_conditional(
        Relation.OBJECT_SCENE, source.candidates(Role.SCENE), source.candidates(Role.OBJECT)
    )
    assert np.exp(table).sum(axis=1) == pytest.approx(1, abs=1e-3)
