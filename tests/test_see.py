"""The main job, end to end on the real models."""

import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import lookwise
from lookwise.core.boxes import overlap
from lookwise.runtime.files import cache_folder
from lookwise.sensors import prompts
from lookwise.sensors.owlvit import OwlVit
from lookwise.sensors.prompt_store import PromptStore
from lookwise.sensors.siglip import Siglip
from lookwise.tasks.see_setup import default_prompts


@pytest.fixture(scope="module")
def eye():
    return lookwise.load(explain=True)


@pytest.fixture(scope="module")
def results(eye, photos):
    return dict(zip(photos, eye.see_all(photos.values()), strict=True))


def labels(items):
    return [item.label for item in items]


def box_of(result, label):
    return np.array(next(found.box_xyxy for found in result.objects if found.label == label), float)


def same_place(first, second):
    return overlap(np.array([first], float), np.array([second], float))[0, 0] > 0.7


def test_a_photographer_at_work(results):
    result = results["photographer"]
    assert (result.width, result.height) == (512, 512)
    assert {"person", "tripod"} <= set(labels(result.objects))
    photo = next(action for action in result.actions[:2] if action.label == "taking a photo")
    assert (photo.verb, photo.preposition, photo.object) == ("take", None, "photo")
    assert same_place(photo.person_xyxy, (0, 60, 330, 512))


def test_nobody_means_no_action(results):
    assert results["cat"].actions == results["coffee"].actions == []
    assert labels(results["cat"].objects)[0] == "cat"
    assert results["coffee"].scenes[0].label == "cafe"


def test_someone_who_poses_gets_a_plain_action(results):
    assert results["astronaut"].actions[0].verb in ("pose", "smile", "stand", "sit")


def test_lists_are_best_first_and_alternatives_sum_to_at_most_one(results):
    for result in results.values():
        for items in (result.scenes, result.objects, result.actions):
            assert [item.probability for item in items] == sorted(
                (item.probability for item in items), reverse=True
            )
        assert sum(scene.probability for scene in result.scenes) <= 1
        assert sum(action.probability for action in result.actions) <= 1


def test_the_dialogue_ends_in_the_result_and_names_both_sides(results):
    result = results["photographer"]
    assert {step.sensor for step in result.dialogue} == {"image-text", "detector", "language"}
    last = result.dialogue[-1].belief
    assert labels(last) == labels(result.actions[:3])
    assert last[0].probability == pytest.approx(result.actions[0].probability, abs=0.001)


def test_a_default_run_never_loads_a_text_encoder(monkeypatch, tmp_path, photos):
    monkeypatch.setenv("LOOKWISE_CACHE", str(tmp_path))
    for model in (Siglip, OwlVit):
        monkeypatch.setattr(model, "embed_sentences", None)
    assert lookwise.load().see(photos["photographer"]).actions


def test_shipped_vectors_match_the_model():
    prompts = default_prompts().scenes[:3]
    model = Siglip()
    shipped, fresh = (PromptStore(model, use_shipped=use).vectors(prompts) for use in (True, False))
    assert (shipped * fresh).sum(axis=1).min() > 0.999


def test_each_person_of_a_pair_gets_their_own_action(eye, photos):
    pair = Image.new("RGB", (1024, 512))
    for left, name in ((0, "photographer"), (512, "astronaut")):
        pair.paste(Image.open(photos[name]), (left, 0))
    actions = eye.see(pair).actions
    left, right = (
        [a for a in actions if (a.person_xyxy[0] < 400) == side] for side in (True, False)
    )
    assert "taking a photo" in labels(left)
    assert labels(right)[0] != labels(left)[0]


def test_a_rotated_file_gives_boxes_in_upright_pixels(eye, photos, results):
    exif, stored = Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.open(photos["coffee"]).resize((2400, 1600)).rotate(90, expand=True).save(
        stored, "JPEG", exif=exif, quality=95
    )
    result = eye.see(stored.getvalue())
    assert (result.path, result.width, result.height) == (None, 2400, 1600)
    assert same_place(box_of(result, "spoon"), 4 * box_of(results["coffee"], "spoon"))


def test_a_panorama_has_its_boxes_in_the_right_place(eye, photos, results):
    wide = Image.new("RGB", (4000, 512), "grey")
    wide.paste(Image.open(photos["photographer"]), (3000, 0))
    moved = box_of(results["photographer"], "tripod") + np.array([3000, 0, 3000, 0])
    assert same_place(box_of(eye.see(wide), "tripod"), moved)


RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((1, 1, 3), 200),
        np.full((300, 400, 3), 255),
        RANDOM.integers(0, 12, (300, 400, 3)),
        RANDOM.integers(0, 256, (300, 400, 3)),
        RANDOM.integers(0, 256, (1500, 2000)),
        np.tile(np.linspace(0, 255, 400), (300, 1)),
    ],
    ids=["one pixel", "blank", "dark", "noise", "fine grey noise", "gradient"],
)
def test_a_picture_of_nothing_gets_no_confident_answer(eye, pixels):
    result = eye.see(pixels.astype(np.uint8))
    assert result.objects == result.actions == []
    assert all(scene.probability < 0.3 for scene in result.scenes)


def test_a_scene_that_is_not_in_the_list_is_not_claimed(photos):
    missing, listed = (
        lookwise.load(only="scenes", scenes=["SkiSlope", other]).see(photos["coffee"])
        for other in ("/h/highway", "Café")
    )
    assert missing.scenes[0].probability < 0.2
    assert (listed.scenes[0].label, listed.objects, listed.actions) == ("Café", None, None)
    assert listed.scenes[0].probability > 0.8


def test_one_more_label_changes_the_others_only_as_context(photos):
    few, more = (
        lookwise.load(only="objects", objects=names, threshold=0.2).see(photos["coffee"]).objects
        for names in ("Spoons,cup", "mug,Spoons,cup,zebra")
    )
    assert set(labels(few)) == {"Spoons", "cup"}
    others = [found for found in more if found.label != "mug"]
    assert [(o.label, o.box_xyxy) for o in few] == [(o.label, o.box_xyxy) for o in others]
    assert [o.probability for o in few] == pytest.approx([o.probability for o in others], abs=0.03)


def test_language_pairs_a_users_verbs_and_objects(photos):
    eye = lookwise.load(only="actions", verbs="eat,ride,use,sit_on", objects="camera,horse,zorblat")
    best = eye.see(photos["photographer"]).actions[0]
    assert (best.label, best.verb, best.object, best.person_xyxy) == (
        "using a camera",
        "use",
        "camera",
        None,
    )


def test_a_closed_list_is_echoed_as_typed(photos):
    eye = lookwise.load(only="actions", actions=["riding_a_bike", "Taking_Photos", "yoga"], top=2)
    actions = eye.see(photos["photographer"]).actions
    assert (actions[0].label, actions[0].verb, actions[0].object, len(actions)) == (
        "Taking_Photos",
        "take",
        "photo",
        2,
    )


def test_a_phrase_is_embedded_once_and_a_damaged_cache_is_rebuilt(photos, monkeypatch, tmp_path):
    monkeypatch.setenv("LOOKWISE_CACHE", str(tmp_path))

    def run():
        return lookwise.load(only="scenes", scenes="espresso bar,tar pit").see(photos["coffee"])

    first = run()
    (cache,) = cache_folder("embeddings").iterdir()
    cache.write_bytes(b"damaged" * 1000)
    assert run() == first
    monkeypatch.setattr(Siglip, "embed_sentences", None)
    assert run() == first


def test_a_budget_of_one_look_skips_the_detector(photos):
    result = lookwise.load(budget=1, explain=True).see(photos["photographer"])
    assert result.objects is None
    assert result.actions
    assert "detector" not in {step.sensor for step in result.dialogue}


def test_see_all_is_lazy_and_keeps_order_around_a_bad_file(photos, tmp_path):
    def endless():
        while True:
            yield from (photos["cat"], tmp_path / "gone.jpg", photos["coffee"])

    eye = lookwise.load(only="scenes")
    results = eye.see_all(endless())
    cat, gone, coffee = (next(results) for _ in range(3))
    assert (cat.width, gone.error.code, coffee.width) == (451, "not_found", 600)
    with pytest.raises(lookwise.PhotoError):
        eye.see(tmp_path / "gone.jpg")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "colours"}, "scenes, objects, actions"),
        ({"top": 0}, "top"),
        ({"threshold": 80}, "from 0 to 1"),
        ({"scenes": []}, "empty"),
        ({"verbs": "ride", "actions": "running"}, "not both"),
        ({"objects": ["very " * 20 + "long"]}, "very very.*too long"),
        ({"only": "actions", "verbs": ["go " * 70]}, "go go.*too long"),
        ({"model": "google/owlvit-base-patch32"}, "SigLIP"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(lookwise.UsageError, match=message):
        lookwise.load(**options)


def test_preprocessing_equals_the_models_own(photos):
    from transformers import AutoImageProcessor

    image = Image.open(photos["coffee"])
    for checkpoint, side in ((Siglip().checkpoint, 224), (OwlVit().checkpoint, 768)):
        theirs = AutoImageProcessor.from_pretrained(checkpoint.folder)(image, return_tensors="pt")
        mean, spread = checkpoint.normalisation
        ours = (checkpoint.square(image, side) - mean) / spread
        assert np.abs(ours - theirs["pixel_values"][0].permute(1, 2, 0).numpy()).max() < 0.02


def test_another_checkpoint(photos, monkeypatch):
    # Nothing ships embedded for it, and the default prompts in full would take minutes.
    monkeypatch.setattr(prompts, "scene_prompt", lambda name, phrase, _: (f"a photo of {phrase}.",))
    monkeypatch.setattr(prompts, "object_prompt", lambda phrase: ("a photo of a thing.",))
    eye = lookwise.load(
        only="scenes", scenes="cafe,highway", model="google/siglip-base-patch16-224"
    )
    assert eye.see(photos["coffee"]).scenes[0].label == "cafe"


def test_offline_it_works_from_disk_or_says_what_to_download(photos, results, tmp_path):
    command = [
        sys.executable,
        "-m",
        "lookwise",
        "see",
        photos["coffee"],
        "--only",
        "scenes",
        "--json",
    ]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    run = subprocess.run(command, env=offline, capture_output=True, text=True, check=True)
    assert (json.loads(run.stdout)["scenes"][0]["label"], run.stderr) == ("cafe", "")
    run = subprocess.run(
        command, env=offline | {"HF_HUB_CACHE": str(tmp_path)}, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (1, "")
    assert "hf download google/siglip2-base-patch16-224" in run.stderr


def test_own_objects_keep_the_other_actions_and_can_be_explained(photos):
    eye = lookwise.load(only="actions", objects=["a horse", "child"], explain=True, top=1000)
    result = eye.see(photos["photographer"])
    assert result.dialogue
    assert "applauding" in labels(result.actions)
    assert "eat" not in {action.verb for action in result.actions if action.object == "horse"}
    assert {a.verb for a in result.actions if a.object == "child"} == {
        "hold",
        "carry",
        "hug",
        "feed",
        "play",
    }


def test_a_photo_answers_a_dialogue(photos):
    things = ["saucer", "bed", "car", "spoon", "boat"]
    sensor = lookwise.load(only="objects", objects=things[:-1]).sensor(photos["coffee"])
    assert sensor("saucer").score > 0.5 > sensor("car").score
    assert sensor("boat") is None
    dialogue = lookwise.Dialogue(scenes="street,cafe,bedroom", objects=things)
    assert dialogue.run(sensor)[0].label == "cafe"


def test_a_result_survives_json(results):
    for result in results.values():
        assert lookwise.Result.from_dict(json.loads(json.dumps(result.to_dict()))) == result


def test_a_default_run_imports_no_torch(photos):
    script = "import sys, lookwise; lookwise.load().see(sys.argv[1]); print('torch' in sys.modules)"
    command = [sys.executable, "-c", script, photos["cat"]]
    on_cpu = os.environ | {"LOOKWISE_DEVICE": "cpu"}
    assert subprocess.check_output(command, env=on_cpu, text=True) == "False\n"
