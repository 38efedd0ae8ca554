"""The HTML in a real browser. It needs Chromium on the PATH, and `npm install --no-save axe-core`."""

from pathlib import Path

import pytest

from tests.report.reading import opened
from tests.report.scenarios import build

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"


@pytest.mark.skipif(not AXE.exists(), reason="needs axe-core")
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


def test_a_page_works_without_scripts(browser, tmp_path):
    page = opened(browser, build("fan"), tmp_path, java_script_enabled=False)
    assert (tmp_path / "report.html").stat().st_size < 250_000
    links = [link.get_attribute("href") for link in page.locator("nav a:visible").all()]
    assert "#appendix" in links and all(page.locator(link).is_visible() for link in links)

    assert "#panel" not in links and not page.locator("#panel").is_visible()

    table = page.locator("#appendix table").first
    assert not table.is_visible()
    page.emulate_media(media="print")
    assert page.locator("#appendix").bounding_box()["height"] > 700
    page.emulate_media(media="screen")
    page.locator("#appendix summary").click()
    assert table.is_visible()
    assert page.locator("tr.holds").count() and page.locator("tr.fails, tr.doubtful").count()

    meaning = page.locator("#term-leverage")
    assert not meaning.is_visible()
    page.locator("[popovertarget=term-leverage]").click()
    assert meaning.is_visible() and "unusual" in meaning.inner_text()


@pytest.mark.parametrize("width", [375, 1200])
def test_each_chart_shows_once_with_text_that_can_be_read(browser, width, tmp_path):
    page = opened(browser, build("missed_slopes"), tmp_path, width)
    page.locator("#appendix summary").click()
    assert page.locator("svg:visible").count() == page.locator(".picture").count()
    sizes = page.locator("svg:visible text").evaluate_all(
        "texts => texts.map(t => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)"
    )
    assert min(sizes) >= 11
    assert page.evaluate("[...document.fonts].map(font => font.status)") == ["loaded", "loaded"]
