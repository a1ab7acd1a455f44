"""Wire vocabularies, knowledge and models into the agenda and sensors of `see`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lookwise.core.arrays import Floats, unit_length
from lookwise.core.calibration import Calibration, EnergyWeights
from lookwise.core.english import looks_plural, with_article
from lookwise.core.heights import CENTRES
from lookwise.core.knowing import KnowledgeSource, Labels, Relation, Role
from lookwise.core.labels import Label
from lookwise.core.progress import Progress
from lookwise.knowledge.phrasing import default_phrasing
from lookwise.knowledge.vocabularies import (
    default_actions,
    default_labels,
    default_objects,
    default_scenes,
)
from lookwise.reasoning.actions import ActionKnowledge, ActionModel
from lookwise.reasoning.agenda import Names
from lookwise.reasoning.box_clues import BoxContext
from lookwise.reasoning.objects import ObjectModel
from lookwise.reasoning.scenes import SceneModel
from lookwise.sensors import prompts
from lookwise.sensors.detector import DetectorSensor
from lookwise.sensors.image_text import ImageTextSensor, Prompts
from lookwise.sensors.owlvit import OwlVit
from lookwise.sensors.prompt_store import Prompt, PromptStore
from lookwise.sensors.siglip import Siglip
from lookwise.tasks.action_lists import ComposedActions, compose_actions

SHORTLIST = 64


def default_prompts() -> Prompts:
    return Prompts(
        [
            prompts.scene_prompt(scene.label.name, scene.phrase, scene.preposition)
            for scene in default_scenes()
        ],
        [prompts.object_prompt(thing.phrase) for thing in default_objects()],
        lambda index: prompts.default_action_prompt(default_actions()[index].wording),
        len(default_actions()),
    )


def detector_queries(phrases: Mapping[int, str]) -> tuple[list[int], list[Prompt]]:
    """The queries for objects' noun phrases, and the object that each is for."""
    queries = [(at, q) for at, phrase in phrases.items() for q in prompts.detector_prompts(phrase)]
    return [at for at, _ in queries], [query for _, query in queries]


def default_queries() -> tuple[list[int], list[Prompt]]:
    things = enumerate(default_objects())
    return detector_queries({at: thing.phrase for at, thing in things if thing.is_boxed})


@dataclass(frozen=True)
class Lists:
    """A user's labels. None stands for a default vocabulary."""

    scenes: Labels | None = None
    objects: Labels | None = None
    verbs: Labels | None = None
    actions: Labels | None = None


class Setup:
    """Each part is built when it is first asked for, so `--only` skips what it leaves out."""

    def __init__(
        self,
        lists: Lists,
        kinds: Sequence[str],
        model: str,
        source: KnowledgeSource,
        calibration: Calibration,
        progress: Progress,
    ) -> None:
        self.calibration = calibration
        self._lists, self._kinds, self._source, self._progress = lists, kinds, source, progress
        self._phrasing = default_phrasing()
        self.siglip = Siglip(model)
        self._store = PromptStore(self.siglip, progress)

    @cached_property
    def _objects(self) -> Labels:
        return self._lists.objects or default_labels(Role.OBJECT)

    @cached_property
    def _object_phrases(self) -> list[str]:
        """The objects as noun phrases. A person is always looked for: last, if not listed."""
        if self._lists.objects is None:
            return [thing.phrase for thing in default_objects()]
        phrases = [self._phrasing.noun_phrase(thing) for thing in self._objects]
        return phrases if "a person" in phrases else [*phrases, "a person"]

    @cached_property
    def _composed(self) -> ComposedActions:
        return compose_actions(self._lists.verbs, self._lists.objects, self._phrasing)

    @cached_property
    def names(self) -> Names:
        is_composed = "actions" in self._kinds and self._lists.actions is None
        return Names(
            [scene.text for scene in self._lists.scenes or default_labels(Role.SCENE)],
            [f"{scene.preposition or 'in'} {scene.phrase}" for scene in default_scenes()],
            [thing.phrase for thing in default_objects()],
            [thing.text for thing in self._objects],
            self._object_phrases,
            [verb.text for verb in self._composed.verbs] if is_composed else [],
        )

    @cached_property
    def scenes(self) -> SceneModel | None:
        if "scenes" not in self._kinds:
            return None
        scenes, objects = (
            self._lists.scenes or default_labels(Role.SCENE),
            default_labels(Role.OBJECT),
        )
        weights = self.calibration.scene_evidence
        return SceneModel(
            self.calibration.scenes,
            weights.listed if self._lists.scenes else weights.default,
            self._source.log_conditional(Relation.OBJECT_SCENE, scenes, objects),
            self._source.positions(scenes[:1], objects)[0] @ CENTRES,
        )

    @cached_property
    def actions(self) -> ActionModel | None:
        if "actions" not in self._kinds:
            return None
        if self._lists.actions is not None:
            return self._listed_actions(self._lists.actions)
        fitted, composed, scenes = self.calibration, self._composed, default_labels(Role.SCENE)
        self._check_length(composed)
        if self._lists.verbs is None:
            energies, salience, calibration = (
                fitted.default_energies,
                fitted.default_salience,
                fitted.default_actions,
            )
            free = [
                at
                for at in composed.reviewed()
                if self._store.ships(self._action_prompt(composed.phrase(at).wording))
            ]
        else:
            energies, salience, calibration = (
                fitted.paired_energies,
                fitted.paired_salience,
                fitted.paired_actions,
            )
            free = []
        return ActionModel(
            phrase=composed.phrase,
            knowledge=ActionKnowledge.ask(
                self._source, scenes, composed.verbs, self._known_objects, composed.pairs
            ),
            weights=energies,
            calibration=calibration,
            shortlist=SHORTLIST,
            free=np.array(free, np.intp),
            salience=self.salience_features @ np.array(salience, np.float32),
            plain=composed.plain(),
            posing=fitted.posing,
        )

    def _action_prompt(self, wording: str) -> Prompt:
        if self._lists.actions is not None:
            return prompts.listed_action_prompt(wording)
        if self._lists.verbs is not None:
            return prompts.paired_action_prompt(wording)
        return prompts.default_action_prompt(wording)

    def _listed_actions(self, actions: Labels) -> ActionModel:
        phrases = [self._phrasing.analyse(action) for action in actions]
        return ActionModel(
            phrase=phrases.__getitem__,
            knowledge=None,
            weights=EnergyWeights(0, 0, 0, 0, 1),
            calibration=self.calibration.listed_actions,
            shortlist=len(phrases),
            salience=np.zeros(len(phrases)),
            free=np.empty(0, np.intp),
            plain=np.empty(0, np.intp),
            posing=self.calibration.posing,
        )

    @cached_property
    def salience_features(self) -> Floats:
        return self._composed.salience_features(self._source, self._known_objects)

    @cached_property
    def objects(self) -> ObjectModel | None:
        if "objects" not in self._kinds:
            return None
        names = [*(thing.text for thing in self._objects), None][: len(self._object_phrases)]
        labels = [*self._objects, Label.parse("person")][: len(names)]
        context = BoxContext.ask(self._source, labels, default_labels(Role.SCENE))
        fitted, person = self.calibration, self._object_phrases.index("a person")
        parts = (names, person, fitted.boxes, fitted.box_clues, context)
        if self._lists.objects is not None:
            return ObjectModel(*parts, np.arange(len(names)))
        animals = np.array([thing.category == "animal" for thing in default_objects()])
        return ObjectModel(*parts, np.array(default_queries()[0]), animals)

    def image_text_sensor(self) -> ImageTextSensor:
        actions = self.actions
        defaults, is_closed = default_prompts(), bool(actions and self._lists.actions)
        scenes = (
            defaults.scenes
            if self._lists.scenes is None
            else [_scene_prompt(s) for s in self._lists.scenes]
        )
        asked = Prompts(
            scenes if "scenes" in self._kinds else [],
            [prompts.object_prompt(phrase) for phrase in self._object_phrases],
            lambda index: self._action_prompt(actions.phrase(index).wording) if actions else (),
            actions.size if actions else 0,
            self._lists.scenes is not None,
            is_closed,
        )
        return ImageTextSensor(self.siglip, self._store, asked, defaults, self.calibration.person)

    def detector_sensor(self) -> DetectorSensor:
        model = OwlVit()
        store = PromptStore(model, self._progress)
        labels, queries = defaults = default_queries()
        if self._lists.objects is not None:
            labels, queries = detector_queries(dict(enumerate(self._object_phrases)))
        return DetectorSensor(model, store.vectors(queries), labels, store.vectors(defaults[1]))

    @cached_property
    def _known_objects(self) -> Labels:
        """An object that the knowledge never met borrows from the default that looks most alike."""
        objects = list(self._objects)
        unknown = np.flatnonzero(self._source.mentions(Role.OBJECT, objects) == 0)
        if self._lists.objects and len(unknown):
            defaults = self._store.vectors(default_prompts().objects)
            own = self._store.vectors(
                [prompts.object_prompt(self._object_phrases[at]) for at in unknown]
            )
            nearest = (
                (own - defaults.mean(axis=0)) @ unit_length(defaults - defaults.mean(axis=0)).T
            ).argmax(axis=1)
            for at, like in zip(unknown, nearest, strict=True):
                objects[at] = Label(
                    objects[at].text, (*objects[at].names, default_objects()[like].label.name)
                )
        return objects

    def _check_length(self, composed: ComposedActions) -> None:
        """Phrases are embedded as photos need them, so find now if the longest would not fit."""
        if self._lists.verbs or self._lists.objects:
            verb, thing = (
                max(labels, key=lambda label: len(label.name))
                for labels in (composed.verbs, self._objects)
            )
            if len(verb.name) + len(thing.name) > 48:
                self._store.vectors(
                    [self._action_prompt(self._phrasing.compose(verb, thing).wording)]
                )


def _scene_prompt(scene: Label) -> Prompt:
    """A default scene's name gets that scene's own wording, which ships embedded."""
    for entry in default_scenes():
        if entry.label.name == scene.name:
            return prompts.scene_prompt(scene.name, entry.phrase, entry.preposition)
    is_bare = looks_plural(scene.name) or scene.name.split()[0] in ("a", "an", "the")
    return prompts.scene_prompt(
        scene.name, scene.name if is_bare else with_article(scene.name), "in"
    )
