"""The dialogue about scenes: its mathematics on toy worlds, and the public class."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lookwise
from lookwise import Dialogue, LabelledImage, Recorded, SensorModel, Sighting
from lookwise.core.answers import SCORE_EDGES
from lookwise.core.heights import BANDS
from lookwise.core.looks import OBJECT, Look
from lookwise.reasoning.information import Questions
from lookwise.reasoning.scene_search import SceneSearch, Stopping, World

ROOMS = ["bathroom", "kitchen", "bedroom", "street"]
THINGS = ["sink", "tap", "toilet", "oven", "bed", "car", "towel", "zebra"]
SEEDS = st.integers(0, 2**32)


def toy_world(seed, scenes=3, objects=4):
    random = np.random.default_rng(seed)
    presence = random.uniform(0.02, 0.98, (scenes, objects))
    positions = random.dirichlet(np.ones(BANDS), (scenes, objects))
    sensor = SensorModel(*random.dirichlet(np.ones(len(SCORE_EDGES) + 1), 2) + 0.01)
    return World(presence, positions, np.zeros((objects, objects)), sensor), presence, sensor


def search_in(world, prior):
    return SceneSearch(world, np.log(prior), np.ones(len(world.base_rate)), Stopping(99, 0, 1))


def mutual_information(joint):
    apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return sum(p * np.log2(p / q) for p, q in zip(joint.flat, apart.flat, strict=True) if p)


@given(SEEDS)
def test_gain_equals_brute_force_mutual_information(seed):
    random = np.random.default_rng(seed)
    belief, states = random.dirichlet(np.ones(4)), random.dirichlet(np.ones(3), (4, 5))
    channel = random.dirichlet(np.ones(6), 3)
    for question, gain in enumerate(Questions(states, channel).gains(belief)):
        joint = np.zeros((4, 6))
        for scene, state, answer in itertools.product(range(4), range(3), range(6)):
            chance = states[scene, question, state] * channel[state, answer]
            joint[scene, answer] += belief[scene] * chance
        assert gain == pytest.approx(mutual_information(joint), abs=1e-5)


@given(SEEDS)
def test_the_expected_gain_is_the_mean_of_what_the_answers_give(seed):
    """Eq. 5, summed over every score and band, after one earlier answer."""
    world, _, _ = toy_world(seed)
    search = search_in(world, np.array([0.5, 0.3, 0.2]))
    search.take(Look(OBJECT, about=0), Sighting(0.6, (0, 0, 1, 0.3)))
    answers = [
        Sighting(score, (0, band / BANDS, 1, (band + 1) / BANDS))
        for score in (0, *SCORE_EDGES)
        for band in range(BANDS)
    ]
    joint = np.array([search.belief * np.exp(world.evidence(1, a)[0]) for a in answers])
    assert joint.sum() == pytest.approx(1, abs=1e-5)
    assert search.gains[1] == pytest.approx(mutual_information(joint), abs=1e-4)


@given(SEEDS, st.lists(st.sampled_from([0.0, 0.05, 0.3, 0.9]), min_size=4, max_size=4))
def test_the_belief_equals_bayes_rule_over_every_world(seed, scores):
    world, presence, sensor = toy_world(seed)
    prior = np.array([0.5, 0.3, 0.2])
    search = search_in(world, prior)
    for thing, score in enumerate(scores):
        search.take(Look(OBJECT, about=thing), Sighting(score))
    bins = np.searchsorted(SCORE_EDGES, scores, side="right")
    expected = np.zeros(3)
    for there in itertools.product([False, True], repeat=4):
        said = np.where(there, np.array(sensor.present)[bins], np.array(sensor.absent)[bins])
        expected += prior * np.where(there, presence, 1 - presence).prod(axis=1) * said.prod()
    assert search.belief == pytest.approx(expected / expected.sum(), abs=1e-5)


ANSWERS = st.one_of(
    st.sampled_from([True, False, None, "yes", "can't tell"]),
    st.floats(0, 1),
    st.tuples(st.floats(0, 1), st.sampled_from([(0, 0, 1, 0.2), (0.2, 0.6, 0.5, 1)])),
)


@given(st.lists(st.tuples(st.sampled_from(THINGS), ANSWERS), max_size=10), st.randoms())
def test_the_order_of_answers_does_not_change_the_belief(answers, random):
    beliefs = []
    for order in (answers, random.sample(answers, len(answers))):
        dialogue = Dialogue(scenes=ROOMS, objects=THINGS)
        for label, answer in order:
            dialogue.answer(label, answer)
        beliefs.append(dialogue.belief)
    assert beliefs[0] == beliefs[1]
    assert sum(scene.probability for scene in beliefs[0]) == pytest.approx(1)


def odds(dialogue, first, second):
    belief = {scene.label: scene.probability for scene in dialogue.belief}
    return np.log(belief[first] / belief[second])


def after(*labels, knowledge=None):
    dialogue = Dialogue(knowledge, ROOMS, THINGS)
    for label in labels:
        dialogue.answer(label, True)
    return odds(dialogue, "bathroom", "street")


def test_one_object_in_many_frames_counts_once():
    assert after(*["sink"] * 50) == after("sink")


def test_objects_that_come_together_do_not_count_twice():
    assert 0.9 * after("sink") < after("sink", "tap") < 0.8 * (after("sink") + after("tap"))
    images = [LabelledImage("bathroom", ["sink", "tap"])] * 300 + [
        LabelledImage("street", ["car"]),
        LabelledImage("street", ["sink", "tap"]),
    ] * 150
    counted = lookwise.Knowledge.from_images(images)
    assert after("sink", "tap", knowledge=counted) == pytest.approx(
        after("sink", knowledge=counted), rel=0.05
    )


def test_synonyms_count_once():
    dialogue, single = (Dialogue(scenes=ROOMS, objects=["sofa", "couch"]) for _ in range(2))
    single.answer("sofa", True)
    dialogue.answer("sofa", True)
    dialogue.answer("couch", True)
    assert odds(dialogue, "bedroom", "street") < 1.3 * odds(single, "bedroom", "street")


def test_a_robot_steps_it_and_a_replay_gives_the_same_belief():
    seen = Recorded([("Toilets", 0.9, (0.1, 0.4, 0.4, 0.8)), ("towel", 0.8), ("sink", 0.7)])
    dialogue = Dialogue(lookwise.Knowledge.load(), scenes=ROOMS, objects=THINGS)
    while question := dialogue.next_question():
        assert question == dialogue.next_question()
        dialogue.answer(question, seen(question.label, question.region))
    assert dialogue.belief[0].label == "bathroom"
    assert "zebra" not in [step.question.label for step in dialogue.transcript]
    assert dialogue.transcript[-1].belief == dialogue.belief[:3]

    replayed = Dialogue(scenes=ROOMS, objects=THINGS)
    for step in dialogue.transcript:
        replayed.answer(step.question, step.answer)
    assert (replayed.belief, replayed.transcript) == (dialogue.belief, dialogue.transcript)
    assert Dialogue(scenes=ROOMS, objects=THINGS).run(seen) == dialogue.belief


def test_a_scene_that_is_known_only_by_its_name():
    dialogue = Dialogue(scenes=["llama stable", "dental surgery", "CarWash"])
    assert dialogue.run(Recorded({"hay": True, "horse": 0.9, "saddle": "yes"}))[0].label == (
        "llama stable"
    )


def test_each_stopping_rule():
    def asked(**rule):
        rules = {"most_questions": 99, "least_gain": 0, "confidence": 1} | rule
        dialogue = Dialogue(scenes=ROOMS, objects=THINGS, **rules)
        dialogue.run(Recorded({"car": True}))
        return dialogue

    assert len(asked().transcript) == len(THINGS)
    assert len(asked(most_questions=2).transcript) == 2
    choosy, sure = asked(least_gain=0.05).transcript, asked(confidence=0.6).transcript
    assert 0 < len(choosy) < len(THINGS)
    assert min(step.question.expected_bits for step in choosy) >= 0.05
    assert [step.belief[0].probability > 0.6 for step in sure] == [False] * (len(sure) - 1) + [True]


def test_a_dear_question_waits_and_cannot_tell_is_not_asked_again():
    first = Dialogue(scenes=ROOMS, objects=THINGS).next_question()
    dear = Dialogue(scenes=ROOMS, objects=THINGS, costs={first.label: 100})
    assert dear.next_question().label != first.label
    dialogue = Dialogue(scenes=ROOMS, objects=THINGS)
    before = dialogue.belief
    dialogue.answer(first, "Can't tell")
    assert dialogue.belief == before
    assert dialogue.next_question().label != first.label


def test_a_box_outside_the_band_does_not_count_and_heights_tell_scenes_apart():
    images = [LabelledImage("hall", ["lamp"], heights=[("lamp", 0.1)])] * 40
    images += [LabelledImage("study", ["lamp"], heights=[("lamp", 0.4)])] * 40
    knowledge = lookwise.Knowledge.from_images(images)

    def best(box):
        dialogue = Dialogue(knowledge, ["hall", "study"], ["lamp"])
        question = dialogue.next_question()
        assert question.region == (0, 0, 1, 0.5)
        dialogue.answer(question, [(0.9, box)])
        return dialogue.transcript[0].answer, dialogue.belief[0]

    assert best((0, 0, 1, 0.2))[1].label == "hall"
    assert best((0, 0.3, 1, 0.5))[1].label == "study"
    answer, scene = best((0, 0.8, 1, 1))
    assert (answer, scene.probability) == (Sighting(0), pytest.approx(0.5))


def test_text_knows_what_is_high_and_what_is_low():
    high, low = (Dialogue(scenes="hall,field", objects=name) for name in ("ceiling", "grass"))
    assert high.next_question().region[3] < 1
    assert low.next_question().region[1] > 0


def test_a_sensor_model_is_a_histogram_with_a_prior():
    model = SensorModel.fit([0.0, 0.0, 0.9, 0.9, 0.9, 0.0], [0, 0, 1, 1, 1, 1], prior=0.5)
    assert model.absent == pytest.approx(np.array([2.5, 0.5, 0.5, 0.5, 0.5, 0.5]) / 5)
    assert model.present == pytest.approx(np.array([1.5, 0.5, 0.5, 0.5, 0.5, 3.5]) / 7)


@pytest.mark.parametrize(
    "answer",
    [
        float("nan"),
        np.float32("inf"),
        87,
        -0.1,
        "perhaps",
        {"score": 1},
        np.zeros(3),
        (0.5, (10, 20, 300, 400)),
        (0.5, (0, 0, float("nan"), 1)),
        [(float("nan"), None)],
    ],
    ids=repr,
)
def test_an_answer_that_is_no_answer_gets_a_clear_error(answer):
    dialogue = Dialogue(scenes=ROOMS, objects=["sink"])
    with pytest.raises(lookwise.SensorError, match=r"about sink.*score from 0 to 1"):
        dialogue.run(lambda label, region: answer)
    assert dialogue.transcript == []
    dialogue.answer(dialogue.next_question(), np.float32(0.9))
    assert dialogue.belief[0].label in ("bathroom", "kitchen")


def test_a_sensor_that_fails_is_named_with_its_question():
    with pytest.raises(lookwise.SensorError, match=r"about sink.*ZeroDivisionError"):
        Dialogue(scenes=ROOMS, objects=["sink"]).run(lambda label, region: 1 / 0)


@pytest.mark.parametrize(
    "options",
    [
        {"confidence": 90},
        {"most_questions": 1.5},
        {"least_gain": float("nan")},
        {"costs": {"sink": 0}},
        {"costs": {"unicorn": 1}},
        {"objects": []},
        {"objects": [f"thing {n}" for n in range(5001)]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_bad_options(options):
    with pytest.raises(lookwise.UsageError):
        Dialogue(**{"scenes": ROOMS, "objects": THINGS} | options)


def test_it_runs_without_the_vision_libraries():
    script = (
        "import sys, lookwise;"
        "lookwise.Dialogue(scenes='kitchen,street').run(lookwise.Recorded({'sink': 1}));"
        "print({'torch', 'onnxruntime', 'PIL', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
