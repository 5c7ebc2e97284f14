"""The page, in a real Chromium."""

from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect

from coterie_stack.browser import DRAWN, chromium
from coterie_stack.process import free_port
from coterie_stack.services import Service
from deployments import Embedded, eventually, run
from samples import HOSTILE, json_lines, two_teams

NETWORK = """echarts.getInstanceByDom(document.querySelector('[aria-label^="The network"]'))
    .getOption().series[0].data"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.problems = []
    page.on(
        "console", lambda message: message.type == "error" and page.problems.append(message.text)
    )
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("dialog", lambda dialog: page.problems.append(dialog.message))
    yield page
    problems = list(page.problems)
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Service(["demo"], tmp_path_factory.mktemp("demo"), free_port(), {}) as service:
        eventually(lambda: "groups by auto" in service.log.read_text())
        yield service


def shows(page, title):
    expect(page.locator("h1")).to_contain_text(title)
    page.wait_for_selector(DRAWN)
    expect(page.locator("#trouble")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def tour(page, url):
    """Every view, by its links."""
    page.goto(url)
    shows(page, "groups")
    expect(page.locator("[role=img]:has(canvas)")).to_have_count(2)
    page.locator("a.group").first.click()
    shows(page, "Group g")
    expect(page.get_by_text("longevity")).to_be_visible()
    user = page.locator("a[href*=person]").first.inner_text()
    page.get_by_role("link", name=user, exact=True).click()
    shows(page, user)
    expect(page.get_by_text("Intervals together")).to_be_visible()
    for name in ("Changes", "People", "Prediction", "Health"):
        page.get_by_role("navigation").get_by_role("link", name=name).click()
        shows(page, name)
    expect(page.get_by_text("Study's clock")).to_be_visible()


def test_every_view_of_the_live_demo(page, demo):
    tour(page, demo.url)
    clock = page.locator("dd").first
    expect(clock).not_to_have_text(clock.inner_text())
    page.get_by_role("link", name="Prediction").click()
    expect(page.get_by_role("cell", name="last-place")).to_be_visible()
    page.goto(f"{demo.url}/#/person?id=u07")
    expect(page.get_by_text("Predicted places")).to_be_visible()
    page.get_by_role("link", name="Groups").click()
    shows(page, "groups")
    page.get_by_label("Method").select_option("socialdbc")
    expect(page.get_by_role("columnheader", name="Meets")).to_be_visible()
    assert "diamond" in {node["symbol"] for node in page.evaluate(NETWORK)}


def test_every_view_of_a_real_trace_on_a_narrow_dark_screen(page, embedded, data):
    embedded.replay(data / "sociopatterns/primaryschool.csv.gz", "--study", "school")
    embedded.settled("school", 2 * 125_773)
    page.set_viewport_size({"width": 380, "height": 700})
    page.emulate_media(color_scheme="dark")
    tour(page, f"{embedded.url}/#/groups?study=school")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 28)"


def test_the_slider_works_by_keyboard_and_groups_keep_their_colours_and_spots(page, demo):
    page.goto(f"{demo.url}/#/changes?day=2026-01-12")
    expect(page.get_by_text("groups on 2026-01-12")).to_be_visible()
    before = page.evaluate(NETWORK)
    page.get_by_label("Day", exact=True).focus()
    for day in ("2026-01-11", "2026-01-10"):
        page.keyboard.press("ArrowLeft")
        expect(page.get_by_text(f"groups on {day}")).to_be_visible()
    assert page.url.endswith("day=2026-01-10")
    assert page.evaluate(NETWORK) == before


def test_hostile_ids_stay_text_in_the_page_and_the_report(page, embedded, tmp_path):
    (tmp_path / "t.jsonl").write_text(json_lines(two_teams(*HOSTILE)))
    embedded.replay(tmp_path / "t.jsonl", "--study", "hostile")
    embedded.settled("hostile", 3000)
    run("analyze", tmp_path / "t.jsonl", "--report", tmp_path / "report.html")
    live, report = f"{embedded.url}/#/{{}}study=hostile", f"file://{tmp_path}/report.html#/{{}}"
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for url in (report, live):
        for view in ("people?", "groups?"):
            page.goto(url.format(view))
            shows(page, "People" if "people" in view else "2 groups")
            assert all(name in page.inner_text("main") for name in HOSTILE)
            assert page.locator("main img").count() == 0
        page.locator("a.group").first.click()
        expect(page.get_by_text("When they meet")).to_be_visible()
        assert url == live or len(requests) == 1
    for name in HOSTILE:
        page.goto(live.format(f"person?id={quote(name, safe='')}&"))
        shows(page, name)


def test_empty_and_failing_states_say_what_to_do(page, tmp_path):
    with Embedded(tmp_path) as service:
        page.goto(f"{service.url}/#/groups?study=nowhere")
        expect(page.get_by_role("alert")).to_contain_text("coterie study create")
        page.goto(f"{service.url}/#/groups")
        expect(page.get_by_text("coterie replay FILE")).to_be_visible()
        httpx.post(f"{service.url}/api/events", json=two_teams("a", "f", "g"))
        expect(page.locator("h1")).to_have_text("2 groups")
        assert service.stop() == 0
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator("h1")).to_have_text("2 groups")
    assert "Traceback" not in service.log.read_text()
    # The browser itself logs each request that fails.
    page.problems = [text for text in page.problems if "Failed to load resource" not in text]
