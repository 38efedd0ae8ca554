"""The HTML in a real browser. It needs Chromium on the PATH, and `npm install --no-save axe-core`."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.report.scenarios import build

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"

pytestmark = pytest.mark.skipif(not (CHROMIUM and AXE.exists()), reason="needs Chromium and axe-core")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.mark.parametrize(
    ("name", "language"), [("missed_slopes", "en"), ("long_names", "it"), ("tiny_and_huge", "en")]
)
def test_a_page_is_self_contained_accessible_and_fits_a_phone(browser, name, language, tmp_path):
    path = tmp_path / "report.html"
    build(name, language, output={"colour": "#7fd0ff"}).save(path)
    page, requests, complaints = browser.new_page(viewport={"width": 375, "height": 700}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert complaints == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.evaluate(AXE.read_text(encoding="utf-8"))
    violations = page.evaluate("axe.run()")["violations"]
    assert [
        (v["id"], v["nodes"][0]["html"][:200]) for v in violations if v["impact"] in ("serious", "critical")
    ] == []
