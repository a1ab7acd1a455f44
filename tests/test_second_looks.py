"""Which looks a photo's dialogue buys, on scripted sensors."""

from dataclasses import replace

import numpy as np
import pytest

from lookwise.core.boxes import WHOLE_PHOTO
from lookwise.core.calibration import Alternatives, BoxWeights, ClueWeights, EnergyWeights, Platt
from lookwise.core.labels import Phrase
from lookwise.core.looks import DETECTOR, IMAGE_TEXT, Detections, Glance
from lookwise.reasoning.actions import ActionKnowledge, ActionModel
from lookwise.reasoning.agenda import Agenda, Names
from lookwise.reasoning.box_clues import BoxContext
from lookwise.reasoning.objects import ObjectModel
from lookwise.reasoning.people import BESIDE, UNDER
from lookwise.reasoning.photo_dialogue import PhotoDialogue
from lookwise.reasoning.scenes import SceneModel

THINGS = ["person", "horse", "chandelier"]
SURE = Alternatives(1, 0, 50)
NAMES = Names(["field", "hall"], ["in a field", "in a hall"], THINGS, THINGS, THINGS, ["a", "b"])
SCENES = SceneModel(
    SURE, 0, np.log([[0.5, 0.45, 0.05], [0.3, 0.1, 0.6]]), np.array([0.5, 0.6, 0.1])
)
OBJECTS = ObjectModel(
    THINGS,
    0,
    BoxWeights(1, 0, 0, 0),
    ClueWeights(*[0] * 6),
    BoxContext(np.zeros((3, 3)), np.ones((2, 3))),
    np.arange(3),
)
DOINGS = ["riding a horse", "feeding a horse", "waving"]
ACTIONS = ActionModel(
    lambda at: Phrase(DOINGS[at], "", None, None, None),
    ActionKnowledge(
        np.array([0, 1, 1]), np.array([1, 1, -1]), np.zeros(3), np.ones((2, 3)), np.ones((2, 2)),
        np.array([UNDER, BESIDE]),
    ),
    EnergyWeights(0, 0, 0, 0, 1), SURE, 3, np.zeros(3), *[np.empty(0, int)] * 2, Platt(1, 0),
)  # fmt: skip
ONLY_SCENES = Agenda(SCENES, None, None, NAMES, False, explain=True)
WITH_BOXES = Agenda(None, OBJECTS, ACTIONS, NAMES, True, explain=True)


def glance(scenes=(0, 0), actions=(0, 0, 0), legible=1):
    scores, flat = np.array(scenes, float), np.zeros(3)
    return Glance(
        scores, scores, flat, flat, np.array(actions, float).__getitem__, 9, -9, legible, flat
    )


def boxes(*rows):
    labels, corners = map(np.array, zip(*rows, strict=True))
    return Detections(corners, labels, np.full(len(rows), 4.0), np.zeros(len(rows)))


def converse(agenda, whole, zoom=None, detections=None):
    dialogue, record = PhotoDialogue(agenda, 400, 300), []
    while look := dialogue.next_look():
        seen = whole if look.region == WHOLE_PHOTO else zoom or whole
        record.append((look, detections if look.sensor == DETECTOR else seen))
        dialogue.take(*record[-1])
    return dialogue.result(None), record


def test_it_stops_at_the_whole_image_when_it_is_sure():
    assert len(converse(replace(ONLY_SCENES, budget=9), glance((9, 0)))[1]) == 1


def test_a_close_call_buys_a_zoom_where_the_telling_object_would_be():
    result, record = converse(ONLY_SCENES, glance((0.2, 0)), glance((0, 3)))
    assert [look.region[1::2] for look, _ in record] == [(0, 1), (0, 0.7)]
    assert result.scenes[0].label == "hall"
    assert (
        result.dialogue[-1].question
        == "Which is it: field or hall? Look closer, where chandelier would be."
    )
    assert result.dialogue[-1].belief == result.scenes


def test_a_zoom_on_nothing_changes_nothing():
    whole = glance((0.2, 0))
    blank, _ = converse(ONLY_SCENES, whole, glance((0, 9), legible=0))
    assert blank.scenes == converse(replace(ONLY_SCENES, budget=1), whole)[0].scenes


@pytest.mark.parametrize(("lead", "looks"), [(0, [1, 2, 3, 4]), (2, [1, 1, 2, 4])])
def test_a_larger_budget_buys_more_looks(lead, looks):
    agendas = (replace(ONLY_SCENES, budget=budget) for budget in (1, 2, 3, 8))
    assert [len(converse(agenda, glance((lead, 0)))[1]) for agenda in agendas] == looks


def test_the_detector_is_bought_only_if_it_is_cheap_enough_and_the_objects_differ():
    def sensors(budget, actions):
        agenda = replace(WITH_BOXES, reports_objects=False, budget=budget)
        result, record = converse(agenda, glance(actions=actions), None, boxes((0, (0, 0, 1, 1))))
        assert result.objects is None
        assert result.dialogue[-1].belief == [
            type(result.dialogue[-1].belief[0])(a.label, a.probability) for a in result.actions
        ]
        return {look.sensor for look, _ in record}

    assert sensors(None, (0, -9, 0)) == sensors(5, (0, 0, -9)) == {IMAGE_TEXT}
    assert sensors(5, (0, -9, 0)) == {IMAGE_TEXT, DETECTOR}


def test_each_person_gets_the_action_that_the_objects_place_allows():
    rider, groom, bystander = (0.1, 0.1, 0.2, 0.5), (0.32, 0.5, 0.4, 0.9), (0.9, 0.5, 1, 0.9)
    found = boxes((0, rider), (0, groom), (0, bystander), (1, (0, 0.35, 0.3, 0.9)))
    result, record = converse(WITH_BOXES, glance(actions=(0.5, 0, 0)), None, found)
    best = {action.person_xyxy[0]: action.label for action in reversed(result.actions)}
    assert best == {40: "riding a horse", 128: "feeding a horse", 360: "waving"}
    assert len(record) == 5


def test_replaying_the_looks_gives_the_same_result_and_transcript():
    agenda = replace(WITH_BOXES, scenes=SCENES, budget=6)
    found = boxes((0, (0.3, 0.1, 0.6, 0.9)), (1, (0.2, 0.5, 0.8, 1)))
    result, record = converse(agenda, glance(), glance((1, 0), (0, 1, 0)), found)
    assert any("at the hands" in step.question for step in result.dialogue)
    replayed = PhotoDialogue(agenda, 400, 300)
    for look, answers in record:
        assert replayed.next_look() == look
        replayed.take(look, answers)
    assert (replayed.next_look(), replayed.result(None)) == (None, result)
