"""Build everything in `lookwise/data` that is not written by hand or calibrated on photos."""

from collections import Counter
from pathlib import Path
from typing import Any

from lookwise.core.arrays import log_sum_exp
from lookwise.core.knowing import Relation, Role
from lookwise.core.progress import Progress
from lookwise.datasets.reading import read_labelled_images
from lookwise.defaults import blend_fitting
from lookwise.defaults.actions import choose_actions, write_actions
from lookwise.defaults.corpus_counts import count_corpora, listed_actions
from lookwise.defaults.count_sections import count_sections
from lookwise.defaults.layer_inputs import write_layer_inputs
from lookwise.defaults.lemma_table import write_lemma_table
from lookwise.defaults.text_models import CAUSAL_MODEL, MASKED_MODEL, SENTENCE_MODEL, SentenceModel
from lookwise.defaults.vector_sections import VectorBuilder
from lookwise.defaults.wordnet import WordNet
from lookwise.evaluation.problems import room_split, train_and_test
from lookwise.knowledge import vocabularies
from lookwise.knowledge.blend import Blend
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import DEFAULT_PACK, Pack, Section, encode_lines, write_pack
from lookwise.runtime.files import PACKAGE_DATA, cache_folder
from lookwise.sensors import prompts
from lookwise.sensors.owlvit import DEFAULT_DETECTOR, OwlVit
from lookwise.sensors.prompt_store import PromptStore
from lookwise.sensors.siglip import DEFAULT_MODEL, Siglip
from lookwise.tasks.mine import METHODS, describe_corpora, topic_sections
from lookwise.tasks.see_setup import default_prompts, default_queries
from lookwise.text.annotators import DEFAULT_PARSER, LEMMA_TABLE, Parser
from lookwise.text.conceptnet import Edge, edge_table, read_edges
from lookwise.text.corpus import corpus_files

_TOPICS = 100
_LICENCES = {
    "captions": "CC BY 4.0 (COCO); free with acknowledgement (Conceptual Captions)",
    "fiction": "US public domain",
    "manuals": "Public domain",
    "oanc": "Free to use and redistribute",
    "simple_wikipedia": "CC BY-SA 3.0",
    "tatoeba": "CC BY 2.0",
    "wikipedia": "CC BY-SA 3.0",
}


def build_pack(
    data: Path,
    wordnet: Path,
    progress: Progress,
    out: Path = DEFAULT_PACK,
    with_captions: bool = True,
) -> None:
    """Only the default pack also brings a new lemma table and new default actions."""
    is_default = out == DEFAULT_PACK
    nouns, verbs, parser = (
        WordNet(wordnet, "noun"),
        WordNet(wordnet, "verb"),
        Parser.find(DEFAULT_PARSER),
    )
    files = [
        f
        for f in corpus_files([data / "text" / "open"])
        if with_captions or "caption" not in f.path.name
    ]
    edge_files = corpus_files([data / "text" / "conceptnet"])
    counted = count_corpora(files, data / "vocabularies", nouns, verbs, parser, progress)
    if is_default:
        write_lemma_table(
            [shard for tally in counted.tallies for shard in tally.shards], LEMMA_TABLE
        )

    sections = count_sections(counted, nouns)
    edges = sum(map(read_edges, edge_files), Counter[Edge]())
    sections["conceptnet"] = edge_table(edges, counted.terms).to_arrays()
    metadata: dict[str, Any] = {
        "sources": [*METHODS, "conceptnet"],
        "corpora": describe_corpora(
            files, counted.tallies, {f: _LICENCES.get(f.path.name.split(".")[0]) for f in files}
        ),
        "conceptnet": [file.path.name for file in edge_files],
        "licence": "CC BY-SA 4.0",
        "models": [MASKED_MODEL, CAUSAL_MODEL, SENTENCE_MODEL, DEFAULT_MODEL, DEFAULT_DETECTOR],
        "settings": {"parser": parser.identity, "topics": _TOPICS, "estimator": "em", "seed": 0},
    }
    draft = _draft(metadata, sections)
    if is_default:
        names = [(thing.label.name,) for thing in vocabularies.default_objects()]
        actions = choose_actions(
            draft,
            listed_actions(data / "vocabularies"),
            PromptStore(SentenceModel()).vectors(names),
        )
        write_actions(actions, PACKAGE_DATA / "actions.tsv")

    builder = VectorBuilder(draft, progress)
    sections |= builder.vector_sections() | {"priors": builder.prior_section(counted, nouns)}
    add_blend(metadata, sections, builder, data / "labels")
    sections |= topic_sections(counted.everything, counted.terms, _TOPICS, "em", 0, progress)
    write_pack(out, metadata, sections)


def _draft(metadata: dict[str, Any], sections: dict[str, Section]) -> Mined:
    """The pack so far, which later steps read as any pack is read."""
    path = cache_folder("scratch") / f"draft-{len(sections)}.pack"
    write_pack(path, metadata, sections)
    return Mined(Pack(path))


def add_blend(
    metadata: dict[str, Any], sections: dict[str, Section], builder: VectorBuilder, labels: Path
) -> None:
    """Fit on training splits only. Scenes come first, since context uses where things are found."""
    hico, sun09 = (
        train_and_test(read_labelled_images(labels / f"{name}.jsonl.zst"))[0]
        for name in ("hico", "sun09")
    )
    rooms, _, rest = room_split(read_labelled_images(labels / "ade20k.jsonl.zst"))
    common = {image.scene for image in rooms}
    other_scenes = [image for image in rest if image.scene not in common]
    mined = _draft(metadata, sections)
    metadata["blend"] = weights = {
        "VERB_OBJECT": blend_fitting.fit_verbs(mined, hico),
        "VERB_SCENE": blend_fitting.scene_verb_weights(mined),
        "OBJECT_SCENE": blend_fitting.fit_scenes(mined, [other_scenes, rooms]),
    }
    mined.pack.metadata["blend"] = weights
    blend = Blend(mined, "blend")
    scenes, objects = (vocabularies.default_labels(role) for role in (Role.SCENE, Role.OBJECT))
    sections["scene_totals"] = {
        "names": encode_lines(",".join(scene.names) for scene in scenes),
        "totals": log_sum_exp(blend.scores(Relation.OBJECT_SCENE, scenes, objects)),
    }
    sections["vectors/places"] = builder.places_section(blend)
    weights["OBJECT_OBJECT"] = blend_fitting.fit_context(
        _draft(metadata, sections), [sun09, other_scenes]
    )


def build_embeddings(progress: Progress) -> None:
    defaults = default_prompts()
    everything = [
        *defaults.scenes,
        *defaults.objects,
        *defaults.actions,
        *prompts.NOTHING,
        *prompts.CONTRASTS,
    ]
    PromptStore(Siglip(), progress, use_shipped=False).write(everything)
    write_layer_inputs(Siglip())
    write_layer_inputs(OwlVit())
    _, queries = default_queries()
    PromptStore(OwlVit(), progress, use_shipped=False).write([*queries, prompts.HAND])
