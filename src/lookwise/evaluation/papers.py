"""Every experiment of both papers, as one report. Each section is cached, so a run resumes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from lookwise.core.errors import DatasetError
from lookwise.core.progress import Progress
from lookwise.evaluation import le_report, yu_report
from lookwise.evaluation.caching import cache_path
from lookwise.evaluation.sections import Section
from lookwise.runtime.files import atomic_path
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.fitted import CALIBRATION_FILE


def papers(data: Path, known: Knowledge, prior: str | None, progress: Progress) -> list[Section]:
    """A section whose data is missing says so."""
    le, yu = (
        le_report.LeReport(data, known, prior, progress),
        yu_report.YuReport(data, known, progress),
    )
    by_objects = (yu_report.SUN, yu_report.ADE, yu_report.OBJECTS)
    plan: list[tuple[Callable[[], Section], Sequence[str]]] = [
        (le.topics, ()),
        (le.sizes, ()),
        (le.agreement, le_report.ACTIONS),
        (le.places, le_report.ACTIONS),
        (le.company, [le_report.SUN]),
        (le.actions, le_report.ACTIONS),
        (le.verbs, [le_report.HICO]),
        (le.context, [le_report.SUN]),
        (yu.whole_images, [yu_report.SCENES]),
        (yu.detectors, [yu_report.COCO]),
        (yu.recognisers, [*by_objects, yu_report.COCO]),
        (yu.questions, by_objects),
        (yu.wall_time, [yu_report.SUN, yu_report.COCO]),
        (yu.dialogue, by_objects),
        (yu.activities, [yu_report.CLIPS]),
    ]
    if not any(needs and all((data / name).exists() for name in needs) for _, needs in plan):
        raise DatasetError(
            f"{data} has none of the data sets, such as {le_report.SUN}. See docs/benchmarks.md."
        )
    sections = []
    for make, needs in plan:
        name = make.__name__
        if missing := [each for each in needs if not (data / each).exists()]:
            sections.append(
                Section(f"Not run: {name.replace('_', ' ')}", f"It needs {', '.join(missing)}.")
            )
            continue
        inputs = [
            CALIBRATION_FILE,
            *(p.path for p in known.packs),
            *(data / each for each in needs),
        ]
        sections.append(_cached(make, cache_path(f"{name}.section", inputs, prior)))
    return sections


def _cached(make: Callable[[], Section], path: Path) -> Section:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=Section)
    section = make()
    with suppress(OSError), atomic_path(path) as temporary:
        temporary.write_bytes(msgspec.json.encode(section))
    return section
