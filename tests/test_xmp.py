"""Sidecars, as exiftool reads them."""

import json
import shutil
import subprocess
import sys

import pytest
from PIL import Image

import lookwise
from lookwise import Action, DetectedObject, Ranked, Result

pytestmark = pytest.mark.programs


def exiftool(path, *arguments):
    if arguments:
        subprocess.run(["exiftool", "-q", "-overwrite_original", *arguments, path], check=True)
    (tags,) = json.loads(
        subprocess.check_output(["exiftool", "-j", "-struct", "-XMP:all", "-Warning", path])
    )
    return tags


def tag(photo, scene="pasture"):
    box = (0, 0, 1, 1)
    action = Action("feeding a horse", 0.8, "feed", None, "horse", None)
    objects = [DetectedObject("horse", 0.9, box), DetectedObject("horse", 0.7, box)]
    lookwise.write_xmp(
        Result(str(photo), 8, 8, [Ranked(scene, 0.7), Ranked("no", 0.3)], objects, [action])
    )
    return exiftool(f"{photo}.xmp")


OURS = ["Lookwise|Scene|pasture", "Lookwise|Action|feeding a horse", "Lookwise|Object|horse"]


@pytest.fixture(params=["farm.jpg", "farm.png", "farm.tif"])
def photo(request, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / request.param)
    return tmp_path / request.param


def test_keywords_inside_the_photo_are_kept_and_the_photo_is_untouched(photo):
    exiftool(
        photo,
        "-XMP:Rating=4",
        "-XMP:Subject=Ana",
        "-HierarchicalSubject=People|Ana",
        "-XPKeywords=sun;hay",
    )
    if photo.suffix != ".png":
        exiftool(photo, "-IPTC:Keywords=café")
    before, theirs = photo.read_bytes(), ["café"] * (photo.suffix != ".png") + ["sun", "hay"]
    tags = tag(photo)
    assert tags["HierarchicalSubject"] == ["People|Ana", *theirs, *OURS]
    assert tags["TagsList"] == [text.replace("|", "/") for text in tags["HierarchicalSubject"]]
    assert (tags["Subject"], tags["Rating"], "Warning" in tags) == (["Ana", *theirs], 4, False)
    assert photo.read_bytes() == before


def test_a_rerun_replaces_only_its_own(photo):
    sidecar = f"{photo}.xmp"
    exiftool(
        sidecar, "-XMP:Title=Été", "-TagsList=Lookwiser/x", "-RegionName=Ana", "-GPSLatitude=4"
    )
    before = exiftool(sidecar)
    tag(photo)
    exiftool(sidecar, "-TagsList+=Added/later")
    tags = tag(photo, "<b>a/b|c &\x07")
    assert tags["TagsList"][:3] == ["Lookwiser/x", "Added/later", "Lookwise/Scene/<b>a b c &"]
    assert (len(tags["TagsList"]), OURS[0] in tags["HierarchicalSubject"]) == (5, False)
    assert all(tags[name] == before[name] for name in before if name != "TagsList")


def test_adobes_sidecar_is_copied_and_a_damaged_one_is_left(photo):
    exiftool(photo.with_suffix(".xmp"), "-XMP:Rating=5")
    assert tag(photo)["Rating"] == 5
    sidecar = photo.with_name(f"{photo.name}.xmp")
    for damaged in (sidecar.read_bytes()[:200], b"<notes/>"):
        sidecar.write_bytes(damaged)
        with pytest.raises(lookwise.PhotoError, match="cannot be read"):
            tag(photo)
        assert sidecar.read_bytes() == damaged


def test_the_command_writes_them(photos, tmp_path):
    shutil.copy(photos["coffee"], tmp_path)
    subprocess.run(
        [sys.executable, "-m", "lookwise", "see", tmp_path, "--xmp", "--only", "scenes"], check=True
    )
    assert exiftool(tmp_path / "coffee.png.xmp")["TagsList"] == ["Lookwise/Scene/cafe"]
