"""Every example in the docs, run in a folder that has the files which they name."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from corpora import FARM
from PIL import Image
from test_video import write
from workshop import write_benches, write_surfaces

from lookwise.cli.main import main
from lookwise.evaluation.craft_clips import CRAFTS, Take

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
]
COMMANDS = {
    page.name: re.findall(r"^\$ lookwise (.*)", page.read_text("utf-8"), re.M) for page in PAGES
}
# These need a server, a cluster or the data sets, so here they are only parsed.
ONLY_PARSED = re.compile(r"^serve|--cluster|DATA")


@pytest.fixture(scope="module")
def examples(photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name in ("holiday", "rooms", "photos", "annotations", "manuals", "labels"):
        (folder / name).mkdir()
    for name in ("holiday", "rooms", "photos"):
        for photo in ("coffee", "cat"):
            shutil.copy(photos[photo], folder / name / f"{photo}.png")
    photographer = Image.open(photos["photographer"]).convert("RGB")
    photographer.save(folder / "farm.jpg")
    write(folder / "clip.mp4", [np.asarray(photographer)] * 3, [0, 0.5, 1])
    (folder / "manuals/farm.txt").write_text("\n".join(FARM))
    write_benches(folder / "benches")
    write_surfaces(folder / "surfaces", 4)
    for craft in ("cutting", "gluing"):
        (folder / "crafts" / craft).mkdir(parents=True)
        for seed in range(2):
            Take(CRAFTS[craft], seed=seed).write(folder / "crafts" / craft / f"{seed}.mp4", 96, 8)
    found = [{"image_id": 1, "category_id": at, "bbox": [99 * at, 9, 99, 99]} for at in (1, 2)]
    dataset = {
        "images": [{"id": 1, "file_name": "coffee.png", "width": 600, "height": 400}],
        "categories": [{"id": 1, "name": "cup"}, {"id": 2, "name": "cups"}],
        "annotations": [{"id": at, **box} for at, box in enumerate(found)],
    }
    for name in ("instances.json", "annotations/instances.json"):
        (folder / name).write_text(json.dumps(dataset))
    (folder / "results.json").write_text(json.dumps([{"score": 0.5, **box} for box in found]))
    (folder / "data.yaml").write_text("names: [cat, dog]")
    (folder / "labels/cat.txt").write_text("0 0.5 0.5 0.9 0.9")
    return folder


@pytest.fixture
def folder(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "examples"))


@pytest.mark.parametrize("code", EXAMPLES)
def test_python_examples_run(code, folder):
    names = {}
    exec(code, names)
    assert "lookwise" in names


@pytest.mark.parametrize("page", [name for name, lines in COMMANDS.items() if lines])
def test_commands_run(page, folder, monkeypatch):
    for line in COMMANDS[page]:
        arguments = shlex.split(line) + ["--help"] * bool(ONLY_PARSED.search(line))
        monkeypatch.setattr(sys, "argv", ["lookwise", *arguments])
        with pytest.raises(SystemExit) as exited:
            main()
        assert not exited.value.code, line


def test_links_lead_somewhere():
    links = [
        (page.parent / name if name else page, anchor)
        for page in PAGES
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8"))
    ]
    assert links
    assert [path for path, _ in links if not path.exists()] == []
    for path, anchor in (link for link in links if link[1]):
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
        assert anchor in [heading.replace(" ", "-") for heading in headings], path
