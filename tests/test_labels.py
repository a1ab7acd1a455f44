import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookwise.core import english
from lookwise.core.errors import UsageError
from lookwise.core.labels import MOST_LABELS, Label
from lookwise.runtime.label_lists import read_labels


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Kitchen", ("kitchen",)),
        ("living_room", ("living room",)),
        ("LivingRoom", ("living room",)),
        ("watchingTV", ("watching tv",)),
        ("iPhone", ("iphone",)),
        ("/c/church/indoor", ("indoor church", "church")),
        ("/a/airfield 0", ("airfield",)),
        ("building, edifice", ("building", "edifice")),
        ("Monitor/TV", ("monitor", "tv")),
        ("sit_on", ("sit on",)),
        ("cafe\u0301", ("café",)),
    ],
)
def test_labels_are_understood_and_kept_as_typed(text, names):
    assert Label.parse(text) == Label(text, names)


@given(st.text(max_size=30))
def test_any_text_is_a_label_or_a_usage_error(text):
    try:
        label = Label.parse(text)
    except UsageError:
        return
    assert label.text == text
    assert all(name and name == name.strip() for name in label.names)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_label_files_as_people_save_them(tmp_path, encoding, newline):
    lines = ["café", "", "building, edifice ", "Kitchen", "kitchen", "café", ""]
    path = tmp_path / "labels.txt"
    path.write_bytes(newline.join(lines).encode(encoding))
    assert [label.text for label in read_labels(str(path))] == [
        "café",
        "building, edifice",
        "Kitchen",
    ]


def test_a_list_may_have_spaces_and_a_last_comma():
    assert [label.text for label in read_labels("ride, feed ,sit_on,")] == [
        "ride",
        "feed",
        "sit_on",
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.txt", "missing.txt"),
        (["x" * 501], "500 characters"),
        ([3], "must be text"),
        ([f"label {n}" for n in range(MOST_LABELS + 1)], "50,000"),
    ],
    ids=["missing file", "long", "number", "many"],
)
def test_unusable_lists_name_the_cause(source, message):
    with pytest.raises(UsageError, match=message):
        read_labels(source)


@pytest.mark.parametrize(
    ("verb", "form"),
    [
        ("ride", "riding"),
        ("run", "running"),
        ("lie", "lying"),
        ("row", "rowing"),
        ("see", "seeing"),
        ("squat", "squatting"),
    ],
)
def test_gerunds_and_back(verb, form):
    assert english.gerund(verb) == form
    assert verb in english.verb_stems(form)[:2]


@pytest.mark.parametrize(
    "noun", ["chair", "dish", "berry", "tooth", "knife", "wine glass", "person"]
)
def test_plurals_and_back(noun):
    assert english.singulars(english.plural(noun))[0] == noun
    assert english.looks_plural(english.plural(noun))
    assert not english.looks_plural(noun)


def test_a_very_short_file_in_windows_1252_is_not_taken_for_utf_16(tmp_path):
    (tmp_path / "one.txt").write_bytes("café".encode("cp1252"))
    assert [label.text for label in read_labels(tmp_path / "one.txt")] == ["café"]
