"""The JSON API of a real server on loopback."""

import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from PIL import Image
from test_video import write

import lookwise
from lookwise.sensors.int8.towers import Int8Tower
from lookwise.web.studio import Studio


@pytest.fixture(scope="module")
def api(server):
    with httpx.Client(base_url=f"{server}api/", timeout=120, trust_env=False) as client:
        yield client


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def encoded(image, kind="PNG"):
    content = io.BytesIO()
    image.save(content, kind)
    return content.getvalue()


def test_see_gives_what_the_command_prints(api, photos):
    path, options = photos["photographer"], {"explain": True, "top": 3}
    reply = api.post("see", params={"name": str(path), **options}, content=path.read_bytes())
    assert reply.json() == lookwise.see(path, **options).to_dict()
    upright = api.post("upright", content=encoded(Image.open(path), "TIFF"))
    assert Image.open(io.BytesIO(upright.content)).size == (512, 512)


def test_watch(api, photos, tmp_path):
    path = write(tmp_path / "a.mp4", [np.asarray(Image.open(photos["coffee"]))] * 2, [0, 1])
    reply = api.post("watch", params={"name": str(path)}, content=path.read_bytes())
    assert reply.json() == lookwise.watch(path).to_dict()
    assert (
        api.post("watch", content=b"text").json()["error"]["message"].startswith("The clip is not")
    )


def test_other_labels_and_sources_do_not_encode_again(photos, monkeypatch):
    studio, content = (
        Studio([], None, "google/siglip2-base-patch16-224", []),
        photos["cat"].read_bytes(),
    )
    studio.see(content, budget=2)
    monkeypatch.setattr(Int8Tower, "_run", None)
    result = studio.see(content, "typedm", budget=2, objects=("Cats", "bus"), scenes=("cafe",))
    assert [found.label for found in result.objects] == ["Cats"]


def test_a_list_is_never_a_files_name(api, tmp_path):
    (tmp_path / "secret.txt").write_text("password")
    reply = api.get("ask/objects", params={"among": str(tmp_path / "secret.txt")})
    assert [answer["label"] for answer in reply.json()] == [str(tmp_path / "secret.txt")]


def test_ask_and_twenty_questions(api):
    query = {"object": "horse", "among": "drink,ride", "explain": True, "prior": "typedm"}
    expected = lookwise.Knowledge.load(prior="typedm").verbs(
        "horse", among="drink,ride", explain=True
    )
    assert api.get("ask/verbs", params=query).json() == [each.to_dict(True) for each in expected]
    for path, query, best in (
        ("objects", {"near": "sink,towel", "among": "zebra,toilet"}, "toilet"),
        ("scenes", {"seen": "oven", "among": "beach,kitchen"}, "kitchen"),
        ("where", {"object": "oven", "among": "kitchen,bed", "searched": "kitchen"}, "bed"),
    ):
        assert api.get(f"ask/{path}", params=query).json()[0]["label"] == best
    state = api.get("ask/next", params={"yes": "toilet", "no": "bed"}).json()
    assert state["belief"][0]["label"] in ("bathroom", "restroom", "public restroom")
    assert state["question"]["label"] not in ("toilet", "bed")


def test_search_by_labels_and_by_free_text(api):
    def found(query, by="labels"):
        reply = api.get("collection", params={"q": query, "by": by}).json()
        return [photo["result"]["path"].rpartition("/")[2] for photo in reply["photos"]]

    assert len(found("")) == 4
    assert found("Saucers in the café") == ["coffee.png"]
    assert (found("saucer cat"), found("person tripod")) == ([], ["camera.png"])
    assert found("an orange suit", "likeness")[0] == "astronaut.png"
    assert api.get("collection/0.jpg", params={"side": 50}).headers["content-type"] == "image/jpeg"


@pytest.mark.parametrize(
    ("path", "headers", "expected"),
    [
        ("about", {"Host": "evil.example"}, (403, "foreign_host")),
        ("about", {"Host": "127.0.0.1.evil.example:80"}, (403, "foreign_host")),
        ("about", {"Origin": "http://evil.example"}, (403, "foreign_origin")),
        ("about", {"Origin": "http://127.0.0.1:1"}, (403, "foreign_origin")),
        ("collection/0.jpg", {"Sec-Fetch-Site": "cross-site"}, (403, "foreign_origin")),
        ("collection/4.jpg", {}, (404, "not_found")),
        ("collection/-1.jpg", {}, (404, "not_found")),
        ("%2e%2e/%2e%2e/server.py", {}, (404, "not_found")),
        ("ask/where", {}, (400, "usage")),
        ("ask/verbs?prior=/etc/passwd", {}, (400, "usage")),
        ("ask/verbs?among=" + "a," * 501, {}, (400, "usage")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(api, path, headers, expected):
    assert refusal(api.get(path, headers=headers)) == expected


def test_bad_uploads(api):
    bomb = bytearray(encoded(Image.new("RGB", (1, 1))))
    bomb[16:24] = struct.pack(">II", 15_000, 15_000)
    bomb[29:33] = struct.pack(">I", zlib.crc32(bomb[12:29]))
    for content, expected in (
        (bytes(bomb), (413, "too_large")),
        (bytes(65 << 20), (413, "too_large")),
        (iter([bytes(1 << 20)] * 65), (413, "too_large")),
        (b"", (422, "empty")),
        (b"text", (422, "not_an_image")),
    ):
        assert refusal(api.post("see", content=content)) == expected
    assert refusal(api.post("see", files={"photo": b"x"})) == (415, "not_a_file")
    assert refusal(api.post("see?colour=red", content=b"x")) == (400, "usage")


def test_many_clients_each_get_their_own_answer_or_busy(api, photos):
    cat = Image.open(photos["cat"]).copy()

    def send(width):
        content = encoded(cat.resize((width, 100)), "JPEG")
        reply = api.post("see?only=scenes", content=content)
        return reply.json()["width"] == width if reply.is_success else refusal(reply)

    with ThreadPoolExecutor(20) as clients:
        assert set(clients.map(send, range(100, 160))) == {True, (503, "busy")}
    assert "/api/see" in api.get(api.base_url.join("/openapi.json")).json()["paths"]


def test_results_show_as_pictures_in_a_notebook(photos):
    eye = lookwise.load(only="scenes")
    for photo in (photos["cat"], np.asarray(Image.open(photos["cat"]))):
        assert Image.open(io.BytesIO(eye.see(photo)._repr_jpeg_())).width == 1024
    assert next(eye.see_all("gone.jpg"))._repr_jpeg_() is None
