import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import settings

import lookwise

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["LOOKWISE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def photos() -> dict[str, Path]:
    names = ("photographer", "coffee", "cat", "astronaut")
    return dict(zip(names, lookwise.sample_photos(), strict=True))


@pytest.fixture(scope="session")
def collection(photos, tmp_path_factory) -> Path:
    """The results of the four photos and a bad one. The cat's file has a hostile name."""
    folder = tmp_path_factory.mktemp("collection")
    for name, path in photos.items():
        shutil.copy(path, folder / ("<script>alert(1)<script>.png" if name == "cat" else path.name))
    (folder / "cut.jpg").write_text("cut")
    list(lookwise.load().see_all(folder, out=folder / "tags.jsonl"))
    return folder / "tags.jsonl"


@pytest.fixture(scope="session")
def server(collection) -> Iterator[str]:
    """The address of a real `lookwise serve`."""
    command = [sys.executable, "-m", "lookwise", "serve", "--port", "0", "--results", collection]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        yield re.search(r"http://\S+", process.stderr.readline())[0]
        process.terminate()
        assert "Traceback" not in process.communicate()[1]
