"""The report in Chromium, opened from a file."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")

HOSTILE = {
    "a": "<script>document.title='broken'</script>",
    "idle": '"><img src=x.png onerror=alert(1)></svg></style>{{ 7*7 }}' + "W" * 80,
    "kind": "' onmouseover='alert(1)' &amp; <!--",
}
LEVEL = "<iframe src=x.html>"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu"])


def visit(browser, path):
    """The page, and everything that it asked for, showed in a dialog or logged."""
    page, events = browser.new_page(offline=True, bypass_csp=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.as_uri())
    return page, events


def hostile(world, kind):
    return world.fit(kind, world.table.replace({"kind": {"z": LEVEL}}).rename(columns=HOSTILE))


@pytest.mark.parametrize("kind", ["exact", "brackets", "censored", "pairs", "crossover"])
def test_hostile_names_stay_text_and_nothing_is_fetched(browser, world, tmp_path, kind):
    path = tmp_path / "report.html"
    hostile(world, kind).report(path)
    # The page's own security policy is off here, so that it cannot hide a fault in escaping.
    page, events = visit(browser, path)
    assert page.title() == "weaklabel report"
    assert page.locator("script, img, iframe, [onerror], [onmouseover], [src]").count() == 0
    for section in ("importance", "effects", "coefficients"):
        text = page.locator(f"#{section}").inner_text()
        assert all(name in text for name in HOSTILE.values())
    assert LEVEL in page.locator("#effects").inner_text()
    page.locator("#columns summary").click()
    for width in (1200, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        lines = page.locator("path.line.model").all()
        assert len(lines) >= 4
        assert all(line.bounding_box()["width"] > 100 for line in lines)
    assert events == [path.as_uri()]


def test_a_notebook_shows_the_summary_and_the_report(browser, world, tmp_path):
    model, path = hostile(world, "pairs"), tmp_path / "notebook.html"
    model.summary["notes"].append(HOSTILE["a"])
    cells = model._repr_html_() + model.report()._repr_html_()
    path.write_text(f'<meta charset="utf-8">{cells}', "utf-8")
    page, events = visit(browser, path)
    assert HOSTILE["a"] in page.locator("div").inner_text()
    assert HOSTILE["a"] in page.frame_locator("iframe").locator("#importance").inner_text()
    assert events == [path.as_uri()]
