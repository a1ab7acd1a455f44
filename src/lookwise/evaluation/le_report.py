"""The counterparts of Le et al.'s tables and figures."""

import csv
from functools import cached_property
from pathlib import Path

from lookwise.core.errors import DatasetError
from lookwise.core.knowing import Relation
from lookwise.core.progress import Progress
from lookwise.datasets.reading import read_labelled_images
from lookwise.evaluation import plots, protocols
from lookwise.evaluation.action_settings import ActionPhotos, action_photos, settings
from lookwise.evaluation.problems import Images
from lookwise.evaluation.sections import Section, as_figures
from lookwise.evaluation.sources import compare_sources, text_sources
from lookwise.evaluation.taught_experiments import taught_scenes
from lookwise.knowledge.image_counts import ImageCounts, count_images
from lookwise.knowledge.mined import Mined
from lookwise.runtime.label_lists import read_labels
from lookwise.runtime.text_files import open_text
from lookwise.sensors.taught.views import WORDS
from lookwise.tasks.ask import Knowledge

ACTIONS = ("photos/stanford40", "photos/scene15", "actions")
SUN, HICO = "labels/sun09.jsonl.zst", "labels/hico.jsonl.zst"

_PAIRS = ("verb_object", "verb_noun", "noun_noun")
_MODEL_LABELLED = (
    "Stanford 40 has no scenes, so SigLIP 2's choice among the scenes of photos/scene15 stands in "
    "for the gold one: they are model-labelled."
)


class LeReport:
    def __init__(self, data: Path, known: Knowledge, prior: str | None, progress: Progress) -> None:
        self._data, self._known, self._prior, self._progress = data, known, prior, progress

    def topics(self) -> Section:
        table = [["Pairs", "Share", "First words", "Second words"]]
        for pairs in _PAIRS:
            for topic in self._known.topics(pairs)[::25]:
                words = [", ".join(w.label for w in side) for side in (topic.first, topic.second)]
                table.append([pairs.replace("_", "-"), f"{topic.share:.1%}", *words])
        return Section(
            "Le et al., Table 2: R-LDA's topics", "Every 25th topic, by size.", table=table
        )

    def sizes(self) -> Section:
        mined = Mined([pack for pack in self._known.packs if "lexicon" in pack][-1])
        table = [["Pairs", "Number", "First words", "Second words"]]
        for pairs in _PAIRS:
            model = mined.topics(f"rlda/{pairs}")
            sizes = (
                f"{model.first.sum() / 1e6:.1f}M",
                f"{len(model.first):,}",
                f"{len(model.second):,}",
            )
            table.append([pairs.replace("_", "-"), *sizes])
        note = "As the pack keeps them, to within 6%."
        return Section("Le et al., Table 3: what R-LDA was fitted on", note, table=table)

    def agreement(self) -> Section:
        figures = as_figures(
            "chi-square", "stanford40", self._compare(protocols.agreement(self._actions.labelled()))
        )
        note = f"Lower is nearer. The sum is over the images' support. {_MODEL_LABELLED}"
        return Section("Le et al., Table 4: χ² from the action photos", note, figures)

    def places(self) -> Section:
        photos = self._actions
        sources = {"labelled images": ImageCounts(count_images(photos.labelled()))}
        others = dict(text_sources(self._known, None))
        tables = {
            name: source.distribution(Relation.OBJECT_SCENE, photos.scenes, photos.objects)
            for name, source in (sources | others).items()
            if name in (*sources, "typedm", "blend")
        }
        names = ([label.text for label in side] for side in (photos.scenes, photos.objects))
        title = "Le et al., Figure 5: P(object | scene)"
        return Section(title, _MODEL_LABELLED, picture=plots.heat_maps(tables, *names))

    def company(self) -> Section:
        figures = as_figures(
            "chi-square", "sun09", self._compare(protocols.agreement(self._images(SUN)))
        )
        title = "Le et al., Figure 6: χ² of P(object | object)"
        return Section(
            title,
            "SUN 09 stands in for the paper's 700 objects of SUN.",
            figures,
            picture=plots.bars(figures),
        )

    def actions(self) -> Section:
        photos, sources = self._actions, list(text_sources(self._known, self._prior))
        figures = as_figures("settings", "stanford40", settings(photos, sources, self._progress))
        note = (
            f"The true action's mean rank among {len(photos.verbs) * len(photos.objects):,}, by "
            "image unless it says otherwise. Each half is ranked with the other's weights and "
            f"counts. {_MODEL_LABELLED} The recognised scene is from a bag of visual words taught "
            "on those scenes, as in the paper. With no boxes to teach from, SigLIP 2 recognises "
            "the objects."
        )
        return Section("Le et al., Tables 5 and 6: actions", note, figures)

    def verbs(self) -> Section:
        figures = as_figures("verbs", "hico", self._compare(protocols.verbs(self._images(HICO))))
        note = "The gold object's row of Table 5 again, on far more actions: each verb's mean rank."
        return Section(
            "Le et al., Table 5 on HICO: verbs", note, figures, picture=plots.bars(figures)
        )

    def context(self) -> Section:
        figures = as_figures(
            "context", "sun09", self._compare(protocols.context(self._images(SUN)))
        )
        note = "Each object is hidden in turn, and ranked from the others in its image."
        return Section(
            "Le et al., Figure 7: objects in context", note, figures, picture=plots.bars(figures)
        )

    def _compare(self, protocol: protocols.Protocol) -> list[protocols.Row]:
        return list(compare_sources(protocol, self._known, self._prior, self._progress))

    def _images(self, name: str) -> Images:
        return read_labelled_images(self._data / name)

    @cached_property
    def _actions(self) -> ActionPhotos:
        photos, scenes, lists = (self._data / name for name in ACTIONS)
        with open_text(lists / "stanford40.tsv", DatasetError) as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        return action_photos(
            photos,
            self._known.source,
            self._progress,
            pairs={row["class"]: (row["verb"], row["object"]) for row in rows},
            verbs=read_labels(lists / "verbs.txt"),
            objects=read_labels(lists / "objects.txt"),
            sensors=taught_scenes(scenes, self._progress).best([WORDS]),
        )
