import csv
import io
import json
import shutil
import sys

import pytest
from corpora import FARM
from formats import coco, write
from PIL import Image

import lookwise
from lookwise.cli.main import main
from lookwise.core.results import Action, DetectedObject, Ranked, Result


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["lookwise", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        return exited.value.code or 0, *capsys.readouterr()

    return command


@pytest.fixture
def album(tmp_path, photos):
    (tmp_path / "album" / "more").mkdir(parents=True)
    shutil.copy(photos["photographer"], tmp_path / "album" / "a.png")
    shutil.copy(photos["cat"], tmp_path / "album" / "more" / "a.png")
    (tmp_path / "album" / "cut.png").write_bytes(photos["cat"].read_bytes()[:40_000])
    return "album"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_folder_with_a_bad_file_is_done_and_exits_with_1(run, album, tmp_path):
    code, out, err = run("see", album, "--json", "--draw", album, "--out", "all.json")
    first, cut, cat = lines(out)
    assert (code, first["path"], cat["path"]) == (1, "album/a.png", "album/more/a.png")
    assert list(first) == [
        "schema",
        "path",
        "width",
        "height",
        "scenes",
        "objects",
        "actions",
        "dialogue",
    ]
    assert set(first["actions"][0]) == {
        "verb",
        "preposition",
        "object",
        "label",
        "probability",
        "person_xyxy",
    }
    message = "album/cut.png ends after 40,000 bytes"
    assert cut == {
        "schema": 1,
        "path": "album/cut.png",
        "error": {"code": "truncated", "message": message},
    }
    assert message in err
    assert sorted(path.name for path in (tmp_path / album).glob("*.jpg")) == [
        "a-2.lookwise.jpg",
        "a.lookwise.jpg",
    ]

    coco = json.loads((tmp_path / "all.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    box = next(
        found["bbox"] for found in coco["annotations"] if names[found["category_id"]] == "cat"
    )
    left, top, right, bottom = cat["objects"][0]["box_xyxy"]
    assert (box, len(coco["images"])) == ([left, top, right - left, bottom - top], 2)


def test_the_readmes_first_command(run):
    code, out, _ = run("see", "--sample", "--explain")
    assert code == 0
    assert all(text in out for text in ("camera.png", "taking a photo", "in a cafe", "language"))


@pytest.mark.parametrize(
    "arguments",
    [
        ["see"],
        ["see", "--sample", "--out", "results.xlsx"],
        ["see", "--sample", "--scenes", "rooms.txt"],
        ["see", "--sample", "--top", "0"],
        ["ask", "verbs", "--prior", "tarot"],
        ["ask", "verbs", "--object", "horse,pizza"],
        ["ask", "objects", "--among", "./no/such/file"],
        ["evaluate", "tarot", "labels.jsonl"],
    ],
)
def test_wrong_usage_exits_with_2(run, arguments):
    code, out, err = run(*arguments)
    assert (code, out) == (2, "")
    assert err


def test_ask_prints_json_lines_with_evidence(run):
    code, out, _ = run(
        "ask",
        "verbs",
        "--object",
        "horse",
        "--among",
        "drink,Ride",
        "--json",
        "--explain",
        "--prior",
        "typedm",
    )
    best, other = lines(out)
    assert (code, best["label"], best["evidence"][0]["statement"]) == (0, "Ride", "ride obj horse")
    assert best["probability"] + other["probability"] == pytest.approx(1)


def test_labels_stay_text_in_the_terminal(run):
    _, out, _ = run("ask", "objects", "--among", "[red]x[red],bell\x1b[2J")
    assert "[red]x[red]" in out
    assert "\x1b" not in out


def test_mine_then_ask(run, tmp_path):
    (tmp_path / "farm.txt").write_text("\n".join(FARM), encoding="utf-8")
    assert run("mine", "farm.txt", "--out", "farm.pack", "--no-parser", "--topics", 3)[0] == 0
    _, out, _ = run("ask", "where", "goat", "--among", "kitchen,barn", "--knowledge", "farm.pack")
    assert out.startswith("barn")
    assert len(run("ask", "topics", "--knowledge", "farm.pack")[1].splitlines()) == 3


HOSTILE = Result(
    "=cmd.jpg", 100, 50,
    scenes=[Ranked("=1+1", 0.5)],
    objects=[DetectedObject('a "b", c', 0.9, (1, 2, 30, 40))],
    actions=[Action("@ride", 0.8, "ride", None, "horse", None)],
)  # fmt: skip


def test_csv_keeps_formulas_as_text(tmp_path):
    lookwise.write_results([HOSTILE], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["path"], row["label"], row["right"]) for row in rows] == [
        ("'=cmd.jpg", "'=1+1", ""),
        ("'=cmd.jpg", 'a "b", c', "30"),
        ("'=cmd.jpg", "'@ride", ""),
    ]


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path):
    def interrupted():
        yield HOSTILE
        raise KeyboardInterrupt

    (tmp_path / "out.jsonl").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        lookwise.write_results(interrupted(), tmp_path / "out.jsonl")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_drawing_has_its_box_where_the_result_says():
    picture = lookwise.draw(HOSTILE, Image.new("RGB", (100, 50)))
    assert picture.getpixel((round(30 * 10.24) - 1, 250)) != (0, 0, 0)
    assert picture.getpixel((200, 250)) == (0, 0, 0)


def test_a_caption_reads_as_english():
    feeding = Action("feeding a horse", 0.8, "feed", None, "horse", None)
    assert (
        lookwise.caption(Result(None, scenes=[Ranked("pasture", 0.7)], actions=[feeding]))
        == "feeding a horse, in a pasture"
    )
    knives = [DetectedObject("knife", 0.9, (0, 0, 9, 9))] * 2
    assert (
        lookwise.caption(Result(None, scenes=[Ranked("beach", 0.05)], objects=knives)) == "2 knives"
    )


def test_twenty_questions(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("what?\n?\nY\n"))
    code, out, err = run(
        "ask", "scenes", "--interactive", "--among", "beach,bathroom", "--seen", "toilet", "--json"
    )
    assert (code, lines(out)[0]["label"]) == (0, "bathroom")
    monkeypatch.setattr(sys, "stdin", io.StringIO("what?\n?\n"))
    code, out, err = run("ask", "scenes", "--interactive", "--among", "beach,bathroom", "--json")
    assert [line["probability"] for line in lines(out)] == [0.5, 0.5]
    assert "Type y, n" in err
    assert " 2. Is" in err or " 2. Are" in err


def test_explain_with_draw_also_draws_the_dialogue(run, photos, tmp_path):
    code, out, _ = run("see", photos["coffee"], "--only", "scenes", "--explain", "--draw", "d")
    assert (code, "Where is this?" in out) == (0, True)
    names = sorted(path.name for path in (tmp_path / "d").iterdir())
    assert names == ["coffee.dialogue.lookwise.jpg", "coffee.lookwise.jpg"]


def test_the_data_set_commands(run, tmp_path):
    source = write(coco(), tmp_path)
    code, out, err = run("audit", source, "--json", "--out", "found.csv")
    assert (code, lines(out)[0]["annotation_id"], len(lines(out))) == (0, "n2", 4)
    assert (lines(out)[0]["image_id"], "found.csv" in err) == (2**63 + 7, True)
    assert "a zebra among" in run("audit", source)[1]
    assert (
        run("audit", source, "--out", source)[0] == run("audit", source, "--out", "x.pdf")[0] == 2
    )
    assert run("audit", source, "--images", tmp_path)[0] == 1
    assert run("rescore", source, "--out", "better.json")[0] == 0
    assert run("adapt", source, "--out", "own.pack")[0] == run("labels", source)[0] == 0
    assert run("ask", "objects", "--near", "oven", "--knowledge", "own.pack")[0] == 0
