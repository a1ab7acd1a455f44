"""The page, in a real headless Chromium."""

import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from test_video import write

pytestmark = pytest.mark.programs

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=45_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium") or "chromium",
            args=["--disable-background-networking"],
        )


@pytest.fixture
def page(browser, server):
    """No test may raise an error in the page, open a dialog or reach another site."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.dismiss()))
    page.on("request", lambda r: server in r.url + "/" or faults.append(r.url))
    page.goto(f"{server}#look")
    page.wait_for_selector("nav [aria-current]")
    yield page
    page.close()
    assert faults == []


def upload(page, name, content):
    page.set_input_files("#files", {"name": name, "mimeType": "", "buffer": content})


def test_upload_and_step_through_the_dialogue_by_keyboard(page, photos):
    upload(page, "camera.png", photos["photographer"].read_bytes())
    expect(page.locator(".box", has_text="tripod")).to_be_visible()
    page.locator("#next").press("Enter")
    expect(page.locator("#step")).to_contain_text("Where is this?")
    expect(page.locator(".region")).to_be_visible()
    expect(page.locator("#step-belief .bar")).to_have_count(3)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#step")).to_contain_text("language")
    expect(page.locator("#step-count")).to_have_text(re.compile("^2 of"))


def test_labels_and_file_names_stay_text(page, photos):
    upload(page, HOSTILE, photos["coffee"].read_bytes())
    expect(page.locator("#answer h2")).to_have_text("cafe")
    expect(page.locator("#shelf")).to_have_text(HOSTILE)
    page.get_by_text("Use your own labels").click()
    page.get_by_label("Scenes").fill(f"{HOSTILE} espresso bar")
    page.keyboard.press("Enter")
    expect(page.locator("#answer .bar").first).to_contain_text(HOSTILE)
    page.select_option("#prior", "typedm")
    expect(page.locator("#look-status")).to_be_empty()
    assert page.locator("body script").count() == 0


def test_a_bad_file_gets_an_error_and_a_clip_a_timeline(page, photos, tmp_path):
    upload(page, "notes.jpg", b"text")
    expect(page.locator("#look-status.error")).to_contain_text("notes.jpg is not a photo")
    clip = write(tmp_path / "a.mp4", [np.asarray(Image.open(photos["coffee"]))] * 2, [0, 1])
    upload(page, "a.mp4", clip.read_bytes())
    expect(page.locator(".segment")).to_contain_text("cafe")


def test_search_at_a_phones_width(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("link", name="Collection").click()
    expect(page.locator("#grid img")).to_have_count(4)
    for query, outcome in (("zebra", "No photo has"), ("cats", "1 photo")):
        page.get_by_role("searchbox").fill(query)
        page.keyboard.press("Enter")
        expect(page.locator("#collection-status")).to_contain_text(outcome)
    page.locator("#grid button").click()
    expect(page.locator(".box")).to_contain_text("cat")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_knowledge_and_twenty_questions(page):
    page.get_by_role("link", name="Knowledge").click()
    expect(page.locator("#answers > div").first).to_contain_text(re.compile(r"ride.*×\d", re.S))
    page.get_by_role("link", name="20 questions").click()
    expect(page.locator("#game-question")).to_contain_text("?")
    page.get_by_role("button", name="Yes").click()
    expect(page.locator("#game-count")).to_contain_text("Question 2")
