"""`evaluate`: run one experiment on a user's data, or all of both papers'."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lookwise.core.errors import DatasetError, UsageError
from lookwise.core.knowing import Role
from lookwise.core.progress import Progress, no_progress
from lookwise.core.results import Figure
from lookwise.datasets.class_folders import ClassFolders
from lookwise.datasets.reading import read_labelled_images
from lookwise.evaluation import plots, protocols, scene_experiments, taught_experiments
from lookwise.evaluation.action_settings import action_photos, settings
from lookwise.evaluation.activity_experiment import activities
from lookwise.evaluation.closed_lists import closed_list
from lookwise.evaluation.papers import papers
from lookwise.evaluation.problems import Images
from lookwise.evaluation.protocols import Row
from lookwise.evaluation.scene_problems import SceneProblem, labelled_problem, photo_problem
from lookwise.evaluation.sections import as_figures, write_csv, write_report
from lookwise.evaluation.sources import compare_sources, text_sources
from lookwise.media.folders import expand_folders
from lookwise.runtime.files import Paths, as_paths, atomic_path
from lookwise.runtime.label_lists import LabelList, read_labels
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.taught_sensors import OBJECTS, SCENES, Sensors

PROTOCOLS: dict[str, Callable[[Images], protocols.Protocol]] = {
    "context": protocols.context,
    "verbs": protocols.verbs,
    "rooms": protocols.rooms,
    "where": protocols.where,
    "chi-square": protocols.agreement,
}
_ON_FOLDERS = ("actions", "settings", "recognisers", "cost", "activities")
EXPERIMENTS = (*PROTOCOLS, "questions", "scenes", *_ON_FOLDERS, "detectors", "papers")


def evaluate(
    experiment: str,
    data: Paths,
    *,
    knowledge: Paths | None = None,
    prior: str | None = None,
    objects: LabelList | None = None,
    sensors: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> list[Figure]:
    """Figures with sample sizes and 95% intervals. `prior` keeps to one source and its controls.

    In photos, the pretrained detector is asked about `objects`, or taught `sensors` answer.
    """
    name = {"chi2": "chi-square"}.get(experiment.lower(), experiment.lower())
    if name not in EXPERIMENTS:
        raise UsageError(f"The experiments are {', '.join(EXPERIMENTS)}, not {experiment!r}.")
    known, folder = Knowledge.load(knowledge, prior), None if report is None else Path(report)
    paths = list(map(Path, as_paths(data)))
    if name == "papers":
        if len(paths) != 1:
            raise UsageError("`papers` takes the one folder that holds all the data.")
        sections = papers(paths[0], known, prior, progress)
        figures = [figure for section in sections for figure in section.figures]
        if folder:
            write_report(sections, folder)
    elif name == "detectors":
        if len(paths) != 2:
            raise UsageError("`detectors` takes two sets of boxes: one to teach and one to test.")
        figures = as_figures(
            name, paths[1].name, taught_experiments.detectors(paths[0], paths[1], progress)
        )
    else:
        taught = None if sensors is None else Sensors.load(sensors)
        run = _Experiment(name, known, prior, objects, taught, folder, progress)
        figures = [each for path in paths for each in as_figures(name, path.name, run.rows(path))]
    if folder:
        write_csv(figures, folder / f"{name}.csv")
    return figures


@dataclass(frozen=True)
class _Experiment:
    name: str
    known: Knowledge
    prior: str | None
    objects: LabelList | None
    sensors: Sensors | None
    report: Path | None
    progress: Progress

    def rows(self, path: Path) -> Iterable[Row]:
        name, known, progress = self.name, self.known, self.progress
        if name in PROTOCOLS:
            protocol = PROTOCOLS[name](read_labelled_images(path))
            return compare_sources(protocol, known, self.prior, progress)
        if name in _ON_FOLDERS and not path.is_dir():
            raise DatasetError(f"{path} must be a folder with a folder of files for each class.")
        if name == "actions" or (
            name == "scenes" and path.is_dir() and not (self.objects or self.sensors)
        ):
            return closed_list(name, path, known, progress)
        if name == "settings":
            objects, sensors = read_labels(self.objects or ()), self._taught(SCENES)
            photos = action_photos(path, known.source, progress, objects=objects, sensors=sensors)
            return settings(photos, list(text_sources(known, self.prior)), progress)
        if name == "recognisers":
            return taught_experiments.recognisers(path, progress)
        if name == "activities":
            return activities(path, known, progress)[0]
        if name == "cost":
            return self._cost(path)
        if name == "scenes":
            return scene_experiments.recognisers(self._problem(path))
        rows, panels = scene_experiments.questions(self._problem(path), progress)
        if self.report:
            stem = path.resolve().name.partition(".")[0]
            with atomic_path(self.report / f"questions-{stem}.png") as temporary:
                temporary.write_bytes(plots.curves(panels))
        return rows

    def _cost(self, path: Path) -> Iterable[Row]:
        if self._taught(OBJECTS) is None:
            raise UsageError("`cost` needs detectors from `teach`, as --sensors.")
        test = ClassFolders.read(path, expand_folders).half(1)
        return taught_experiments.wall_time(test, self._problem(path), self.progress)

    def _problem(self, path: Path) -> SceneProblem:
        if not path.is_dir():
            return labelled_problem(path, self.known)
        asked = self._taught(OBJECTS) or self.known.candidates(Role.OBJECT, self.objects)
        return photo_problem(path, asked, self.known, self.progress)

    def _taught(self, kind: str) -> Sensors | None:
        if self.sensors and self.sensors.kind != kind:
            raise UsageError(f"`{self.name}` takes sensors that were taught {kind}.")
        return self.sensors
