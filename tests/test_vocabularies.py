from collections import Counter
from functools import cache

import pytest

from lookwise.core.labels import Label
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import Pack
from lookwise.knowledge.phrasing import Phrasing
from lookwise.knowledge.vocabularies import default_actions, default_objects, default_scenes
from lookwise.runtime.files import PACKAGE_DATA

phrasing = cache(lambda: Phrasing(Mined(Pack())))


@pytest.mark.parametrize(("entries", "least"), [(default_scenes(), 400), (default_objects(), 1000)])
def test_no_name_splits_a_probability(entries, least):
    names = Counter(name for entry in entries for name in entry.label.names)
    assert len(entries) >= least
    assert names.most_common(1)[0][1] == 1


def test_defaults_never_describe_or_demean_a_person():
    barred = set(
        "man woman boy girl child baby lady bride groom soldier priest beggar kill fight steal "
        "punch slap stab kiss strangle undress arrest beg pray cry gun sword".split()
    )
    assert not barred & {
        entry.label.name for entry in default_objects() if entry.label.name not in ("gun", "sword")
    }
    assert not (barred - {"groom"}) & {
        word for a in default_actions() for word in (a.verb, a.object)
    }
    animals = {entry.label.name for entry in default_objects() if entry.category == "animal"}
    assert not {a.verb for a in default_actions() if a.object in animals} & {
        "eat",
        "hit",
        "kick",
        "shoot",
        "cut",
    }


def test_default_actions_are_distinct_and_of_all_three_shapes():
    texts = [action.text for action in default_actions()]
    assert len(set(texts)) == len(texts)
    assert {"running", "sitting on a bench", "brushing teeth", "pouring water"} <= set(texts)
    assert "own" not in {action.verb for action in default_actions()}


@pytest.mark.parametrize(
    ("verb", "thing", "text"),
    [
        ("ride", "horse", "riding a horse"),
        ("eat", "apple", "eating an apple"),
        ("wash", "dish", "washing dishes"),
        ("play", "guitar", "playing the guitar"),
        ("sit", "bench", "sitting on a bench"),
        ("Sit_On", "Chairs", "sitting on chairs"),
        ("sit", "benches", "sitting on benches"),
        ("play with", "ball", "playing with a ball"),
        ("use", "iron", "using an iron"),
        ("watching", "television", "watching television"),
        ("sweep", "floor", "sweeping the floor"),
        ("carry", "car", "carrying a car"),
        ("glorp", "zorblat", "glorping a zorblat"),
    ],
)
def test_pairs_read_as_english(verb, thing, text):
    assert phrasing().compose(Label.parse(verb), Label.parse(thing)).text == text


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("riding_a_bike", ("riding a bike", "ride", None, "bike")),
        (
            "looking through a telescope",
            ("looking through a telescope", "look", "through", "telescope"),
        ),
        ("a person is cutting vegetables", ("cutting vegetables", "cut", None, "vegetable")),
        ("brush teeth", ("brushing teeth", "brush", None, "tooth")),
        ("rock climbing", ("rock climbing", "climb", None, None)),
        ("eat pudding", ("eating pudding", "eat", None, "pudding")),
        ("paint building", ("painting building", "paint", None, "building")),
        ("nothing", ("nothing", None, None, None)),
        ("sing", ("singing", "sing", None, None)),
        ("archery", ("doing archery", None, None, None)),
    ],
)
def test_whole_phrases_are_taken_apart(text, parts):
    assert phrasing().analyse(Label.parse(text))[1:5] == parts


def test_package_data_stays_under_30_megabytes():
    assert sum(path.stat().st_size for path in PACKAGE_DATA.iterdir()) < 30e6
