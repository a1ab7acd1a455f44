"""The counterparts of Yu et al.'s figures and table, and how good the taught sensors are."""

import io
from functools import cached_property
from pathlib import Path

from lookwise.core.answers import Sighting
from lookwise.core.boxes import to_pixels
from lookwise.core.looks import OBJECT
from lookwise.core.progress import Progress
from lookwise.core.results import DetectedObject, Result, Step
from lookwise.datasets.class_folders import ClassFolders
from lookwise.evaluation import plots, scene_experiments, taught_experiments
from lookwise.evaluation.activity_experiment import activities
from lookwise.evaluation.scene_problems import SceneProblem, labelled_problem, photo_problem
from lookwise.evaluation.sections import Section, as_figures
from lookwise.media.folders import expand_folders
from lookwise.render.dialogue_pictures import draw_dialogue
from lookwise.render.videos import iterations
from lookwise.runtime.label_lists import read_labels
from lookwise.sensors.taught.views import PARTS
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.dialogue import Dialogue
from lookwise.tasks.see import load
from lookwise.tasks.taught_sensors import Sensors

SUN, SCENES, COCO, CLIPS = "photos/sun22", "photos/scene15", "photos/coco", "video/ucf5"
ADE, OBJECTS = "labels/ade20k.jsonl.zst", "vocabularies/ade150.txt"

_STEPS_DRAWN = 8


class YuReport:
    def __init__(self, data: Path, known: Knowledge, progress: Progress) -> None:
        self._data, self._known, self._progress = data, known, progress

    def whole_images(self) -> Section:
        rows = taught_experiments.recognisers(self._data / SCENES, self._progress)
        note = "Two thirds of each class teach, and the rest test."
        return Section("Taught scenes", note, as_figures("recognisers", "scene15", rows))

    def detectors(self) -> Section:
        train, test = (self._data / COCO / f"instances_{part}.json" for part in ("train", "val"))
        rows = taught_experiments.detectors(train, test, self._progress)
        note = (
            "AP at an overlap of one half. Each class's method was chosen on the training photos."
        )
        return Section("Taught detectors", note, as_figures("detectors", "coco", rows))

    def recognisers(self) -> Section:
        whole = taught_experiments.recognisers(self._data / SUN, self._progress)
        figures = as_figures("recognisers", "sun22, whole images", whole)
        for name, problem in (
            ("sun22, part models taught on COCO", self._part_models),
            ("sun22, the best detectors taught on COCO", self._taught(self._detectors.best())),
            ("sun22, OWL-ViT", self._pretrained),
            ("ade20k, ideal detectors", labelled_problem(self._data / ADE, self._known)),
        ):
            figures += as_figures("scenes", name, scene_experiments.recognisers(problem))
        note = (
            "The likelihood and the inner product are SROD. The photos have no gold objects, so "
            "the ideal rows are from ADE20K's 20 commonest scenes, which are other images. "
            "OWL-ViT is asked about ADE20K's objects. Detectors with an AP under 5% have their "
            "scores standardised on the training photos."
        )
        return Section("Yu et al., Figure 2a: scenes", note, figures, picture=plots.bars(figures))

    def questions(self) -> Section:
        figures, panels = [], scene_experiments.Panels()
        for name, problem in (
            ("ade20k", labelled_problem(self._data / ADE, self._known)),
            ("sun22, OWL-ViT", self._pretrained),
        ):
            rows, curves = scene_experiments.questions(problem, self._progress)
            figures += as_figures("questions", name, rows)
            panels |= {f"{name}: {source}": lines for source, lines in curves.items()}
        note = (
            "Questions needed are those that bring accuracy within two points of its final value."
        )
        return Section(
            "Yu et al., Figure 2b: questions", note, figures, picture=plots.curves(panels)
        )

    def wall_time(self) -> Section:
        rows = taught_experiments.wall_time(self._test, self._part_models, self._progress)
        note = (
            "Part models taught on COCO, which share only the HOG pyramid, so each question costs "
            "time. The dialogue may ask 40% of them. Knowledge is counted from the training photos."
        )
        return Section("What the dialogue saves", note, as_figures("cost", "sun22", rows))

    def dialogue(self) -> Section:
        problem, test = self._pretrained.problem, self._test
        eye = load(only="objects", objects=problem.objects, budget=1)
        known = self._pretrained.counted
        path = test.paths[len(test.paths) // 5]
        dialogue = Dialogue(known, problem.scenes, problem.objects, most_questions=_STEPS_DRAWN)
        dialogue.run(eye.sensor(path))
        seen, steps, boxes = eye.see(path), [], []
        size = (seen.width, seen.height)
        for exchange in dialogue.transcript:
            asked, answer = exchange.question, exchange.answer
            score = answer.score if isinstance(answer, Sighting) else None
            if isinstance(answer, Sighting) and answer.box and answer.score > 0.25:
                boxes.append(
                    DetectedObject(asked.label, answer.score, to_pixels(answer.box, *size))
                )
            region = to_pixels(asked.region, *size)
            steps.append(
                Step(
                    asked.text,
                    asked.label,
                    OBJECT,
                    region,
                    score,
                    exchange.gain_bits,
                    exchange.belief,
                )
            )
        picture = io.BytesIO()
        draw_dialogue(Result(str(path), *size, objects=boxes, dialogue=steps)).save(picture, "PNG")
        note = (
            f"The first questions about a test photo of {path.parent.name}, which OWL-ViT answers."
        )
        return Section("Yu et al., Figure 3: a dialogue", note, picture=picture.getvalue())

    def activities(self) -> Section:
        rows, longest = activities(self._data / CLIPS, self._known, self._progress)
        note = (
            "UCF101's clips stand in for the paper's crafts, with four of each class taught. The "
            f"longest dialogue follows, about a clip of {Path(longest.path).parent.name}."
        )
        figures, table = as_figures("activities", "ucf5", rows), iterations(longest.dialogue or [])
        return Section("Yu et al., Table 1: activities", note, figures, table)

    @cached_property
    def _test(self) -> ClassFolders:
        return ClassFolders.read(self._data / SUN, expand_folders).half(1)

    @cached_property
    def _detectors(self) -> Sensors:
        return taught_experiments.taught_objects(
            self._data / COCO / "instances_train.json", self._progress
        )

    @cached_property
    def _pretrained(self) -> SceneProblem:
        objects = read_labels(self._data / OBJECTS)
        return photo_problem(self._data / SUN, objects, self._known, self._progress)

    @cached_property
    def _part_models(self) -> SceneProblem:
        return self._taught(self._detectors.best([PARTS]))

    def _taught(self, sensors: Sensors) -> SceneProblem:
        return photo_problem(self._data / SUN, sensors, self._known, self._progress)
