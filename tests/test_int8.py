"""The 8-bit towers against transformers' own."""

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lookwise.core.boxes import overlap
from lookwise.runtime.files import cache_folder
from lookwise.sensors.int8.graph import Quantised, balance_for, mixed
from lookwise.sensors.int8.transformer import Layout, Transformer
from lookwise.sensors.owlvit import OwlVit
from lookwise.sensors.siglip import Siglip


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("LOOKWISE_DEVICE", "cpu")


@pytest.fixture(scope="module")
def images(photos):
    """Turned over, since the towers were calibrated on these photos as they are."""
    flip = Image.Transpose.FLIP_LEFT_RIGHT
    return [Image.open(path).convert("RGB").transpose(flip) for path in photos.values()]


@given(st.integers(0, 2**32))
def test_a_quantised_layer_computes_what_it_did_despite_huge_channels(seed):
    random = np.random.default_rng(seed)
    spread = np.where(np.arange(64) < 2, 100, 1).astype(np.float32)
    centre, bias = (random.normal(size=size).astype(np.float32) for size in (64, 16))
    weight = random.normal(size=(16, 64)).astype(np.float32) / spread
    x = 30 * centre + spread * random.normal(size=(50, 64))
    balance = balance_for(weight, spread)
    layer = Quantised.of(weight, bias, 30 * centre, balance)
    found = mixed((x - 30 * centre) / balance) @ layer.steps * layer.step_sizes + layer.bias
    assert np.abs(layer.steps).max() == 63
    assert np.std(found - (x @ weight.T + bias)) < 0.04 * np.std((x - 30 * centre) @ weight.T)


def test_merging_joins_the_nearest_tokens_and_keeps_their_sum():
    pixels = np.random.default_rng(0).integers(0, 256, (4, 4, 3), np.uint8)
    pixels[0, 1], pixels[3, 2] = pixels[0, 0], pixels[2, 2]
    tower = Transformer(None, Layout("", 4, 1, "", 0, {}, layers=0), {})
    graph = tower.graph
    tower.encode(graph.op("Cast", graph.op("Reshape", "pixels", [16, 3]), to=1), 16)
    tower.merge(2)
    first = tower.tokens
    tower.merge(5)
    session = onnxruntime.InferenceSession(graph.serialised([first, tower.tokens, tower.sizes]))
    first, last, sizes = session.run(None, {"pixels": pixels})
    assert first.tolist() == np.delete(pixels.reshape(16, 3), [1, 14], axis=0).tolist()
    assert (last * sizes).sum(axis=0) == pytest.approx(pixels.sum(axis=(0, 1)))
    assert (len(last), sizes.sum()) == (9, 16)


def test_siglip_agrees_with_transformers_alone_and_in_a_batch(images):
    model = Siglip()
    fast, plain = model.embed_images(images), Siglip(plain=True).embed_images(images)
    assert (fast * plain).sum(axis=1).min() > 0.98
    assert model.embed_images(images[2:3])[0] == pytest.approx(fast[2], abs=1e-6)


def test_owlvit_agrees_with_transformers(images, monkeypatch):
    (fast,) = OwlVit().propose(images[:1])
    monkeypatch.setenv("LOOKWISE_DTYPE", "float32")
    model = OwlVit()
    (plain,) = model.propose(images[:1])
    queries = model.embed_sentences(["a photo of a man", "a photo of a tripod"])
    best = plain.logits(queries).argmax(axis=0)
    assert overlap(fast.boxes[best], plain.boxes[best]).diagonal().min() > 0.9
    assert fast.logits(queries).max(axis=0) == pytest.approx(
        plain.logits(queries).max(axis=0), abs=0.3
    )


def test_a_damaged_graph_is_rebuilt(images, monkeypatch, tmp_path):
    monkeypatch.setenv("LOOKWISE_CACHE", str(tmp_path))
    first = Siglip().embed_images(images[:1])
    (path,) = cache_folder("towers").iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[:-50_000_000] + bytes(100_000) + whole[-49_900_000:])
    assert np.array_equal(Siglip().embed_images(images[:1]), first)
    assert path.read_bytes() == whole
