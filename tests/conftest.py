import os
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
