"""What each view shows, in a real Chromium."""

from itertools import combinations, islice
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from page.browsing import card, expect_refusals, names_in, open_tab, shows
from page.office import EVERYONE, GUESTS, LEAVERS, LONER, LONG, ODD, STAYERS

LABELS = """() => [...document.querySelectorAll("svg")].map((chart) =>
    [...chart.querySelectorAll(":not(.node) > text")].map((one) => one.getBoundingClientRect()))"""


def tour(page, office):
    """Every view, reached by its links. Yields when each is drawn."""
    page.goto(office("groups"))
    yield shows(page, "4 groups")
    page.locator("tr", has_text=LONG).locator("a.group").click()
    expect(page.get_by_text("How long meetings last")).to_be_visible()
    yield shows(page, "")
    page.get_by_role("link", name=LONG, exact=True).click()
    yield shows(page, LONG)
    expect(page.get_by_text("Where they are likely to be")).to_be_visible()
    for tab in ("Changes", "Now", "Places", "People", "Prediction", "Health", "Manage"):
        open_tab(page, tab)
        yield shows(page, f"{len(EVERYONE)} people" if tab == "People" else tab)


def overlap(one, other):
    return all(
        one[low] < other[high] - 2 and other[low] < one[high] - 2
        for low, high in (("left", "right"), ("top", "bottom"))
    )


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_every_view_is_accessible_and_fits_with_ids_as_text(page, office, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    # The markup is the same in both, so the second has only its colours checked.
    axe, rules = Axe(), {} if scheme == "light" else {"runOnly": ["color-contrast"]}
    options = rules | {"resultTypes": ["violations"]}
    for _ in tour(page, office):
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe.axe_script)
        found = page.evaluate("(options) => axe.run(options)", options)["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found] == []
        assert page.locator("main img, main script").count() == 0
        for labels in page.evaluate(LABELS):
            assert not any(overlap(*pair) for pair in combinations(labels, 2))
        for word in ("null", "undefined", "NaN", "Not Found", "{"):
            assert word not in page.inner_text("main")


def test_groups_have_names_and_colours_that_differ_and_the_ungrouped_are_listed(page, office):
    page.goto(office("groups"))
    shows(page, "4 groups")
    links = card(page, "Groups").locator("a.group")
    colours = links.locator(".dot").evaluate_all("all => all.map((one) => one.style.background)")
    assert len(set(colours)) == len(set(links.all_inner_texts())) == 4
    labels = set(page.locator(".network .label").all_text_contents())
    assert labels == {*links.all_inner_texts(), "In no group"}
    assert names_in(card(page, "In no group: 1")) == [LONER]
    assert set(ODD) < set(names_in(card(page, "Groups")))
    expect(card(page, "Groups").get_by_text("Stable,")).to_have_count(4)
    page.get_by_role("button", name="Working hours").click()
    expect(card(page, "By context")).to_contain_text("b0, b1, b2, b3, b4, b5")


def test_choosing_a_split_or_a_merge_names_who_moved(page, office):
    page.goto(office("changes"))
    shows(page, "Changes")
    for kind, moved in (("split", LEAVERS), ("merge", GUESTS)):
        page.locator("tr", has_text=f"1 {kind}").get_by_role("button").click()
        row = page.locator("tr").filter(has=page.locator(".badge", has_text=kind))
        expect(row.locator(".id")).to_have_text(moved)
        page.get_by_role("button", name=f"{len(moved)} people from").press("Enter")
        expect(page.locator(".notice .id")).to_have_text(moved)


def test_a_past_days_group_has_the_figures_of_its_own_period(page, office):
    page.goto(office("groups", "day=2026-03-03"))
    shows(page, "4 groups")
    expect(page.locator(".network .node")).to_have_count(len(EVERYONE))
    card(page, "Groups").locator("a.group").first.click()
    week, size = page.get_by_role("table", name="by weekday"), str(len(STAYERS + LEAVERS))
    for day, hours in (("Mon", 9), ("Tue", 9), ("Wed", 0)):
        cells = week.locator("tr", has_text=day).locator("td")
        expect(cells).to_have_text([""] * 8 + [size] * hours + [""] * (16 - hours))
    expect(card(page, "Where").locator("tbody td").nth(1)).to_have_text("16")


def test_the_slider_names_its_day_while_dragged_and_a_new_method_keeps_it(page, office):
    page.goto(office("changes"))
    shows(page, "Changes")
    slider = page.get_by_role("slider")
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] - 4, middle := box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 9, middle)
    expect(page.locator("output")).to_have_text("Tue 3 Mar 2026")
    page.mouse.up()
    expect(page.get_by_role("heading", name="On 3 Mar 2026")).to_be_visible()
    page.get_by_label("Method").select_option("etcs-spectral")
    page.wait_for_url("**method=etcs-spectral*")
    expect(page.get_by_role("heading", name="On 3 Mar 2026")).to_be_visible()


def test_search_filters_as_one_types_and_leaves_the_caret(page, office):
    page.goto(office("people"))
    shows(page, "people")
    search, found = page.get_by_role("searchbox"), page.locator("tbody .id")
    expect(page.locator("tbody tr").first).to_contain_text(f"{LONER}Silent for")
    search.press_sequentially("3 ")
    expect(found).to_have_text(["a3", "b3", "c3", "d3"])
    search.press("Home")
    search.press("B")
    expect(found).to_have_text(["b3"])
    assert search.evaluate("(one) => [one.value, one.selectionStart]") == ["B3 ", 1]


def test_a_group_opens_at_its_top_and_back_finds_the_place_as_it_was(page, office):
    page.set_viewport_size({"width": 700, "height": 400})
    page.goto(office("groups"))
    shows(page, "4 groups")
    link = card(page, "Groups").locator("a.group").last
    link.scroll_into_view_if_needed()
    assert (left_at := page.evaluate("scrollY")) > 500
    link.click()
    expect(page.get_by_text("When they meet")).to_be_visible()
    expect(page.locator("h1")).to_be_in_viewport()
    page.go_back()
    shows(page, "4 groups")
    assert page.evaluate("scrollY") == left_at


def test_predictions_and_places_are_in_plain_words(page, office):
    page.goto(office("prediction"))
    expect(page.get_by_text("still where they were last heard")).to_be_visible()
    assert "last-heard" not in page.inner_text("main")
    page.goto(office("person", f"id={quote(ODD[2], safe='')}"))
    shows(page, ODD[2])
    expect(page.get_by_role("cell", name="(now)")).to_contain_text("11 Mar 2026")
    page.goto(office("places"))
    expect(card(page, "Flows").locator("tr", has_text="canteenroom of c0")).to_contain_text("12")


def test_a_url_that_names_what_is_not_there_gets_a_message_and_a_way_on(page, office, owner):
    cases = [
        (office("groups", "method=nonsense"), "no results by “nonsense”", "4 groups"),
        (office("group", "id=g123"), "no such group", "4 groups"),
        (office("person", "id=nobody"), "no such person", "people"),
        (office("person"), "no such person", "people"),
        (office("constructor"), "no such view", "4 groups"),
        (office("groups", "day=2026-02-31"), "no results for “2026-02-31”", "4 groups"),
        (office("changes", "day=1999-01-01"), "no results for “1999-01-01”", "Changes"),
    ]
    for url, message, way_on in cases:
        page.goto(url)
        shows(page, message)
        if "method=" in url:
            expect(page.get_by_label("Method")).to_have_value("")
        page.locator("main a").first.click()
        shows(page, way_on)
    page.goto(office("people", f"offset={'9' * 30}"))
    page.get_by_role("link", name="Go to its start").click()
    expect(page.locator("tbody tr")).to_have_count(25)
    page.goto(f"{owner.url}/#/groups?study=nowhere")
    shows(page, "no study “nowhere”")
    expect(page.get_by_label("Study", exact=True)).to_have_value("")
    page.get_by_role("link", name="office").click()
    shows(page, "4 groups")


def test_each_role_sees_only_what_it_may(tabs, office, owner):
    def signed_in(role):
        made = owner.call("POST", "studies/office/tokens", json={"role": role})
        page = tabs(made["token"])
        page.goto(owner.url)
        shows(page, "4 groups")
        return page, made["id"], page.locator("nav a").all_inner_texts()

    page, _, views = signed_in("aggregate")
    assert views == ["Groups", "Now", "Places", "Prediction", "Health"]
    for view in views:
        open_tab(page, view)
        shows(page, view.replace("Groups", "groups"))
        assert not {LONER, "a1", "e0"} & set(page.inner_text("main").replace(",", " ").split())
    expect(page.get_by_text("1 phone silent on Bluetooth")).to_be_visible()
    page.goto(office("person", "id=a1"))
    shows(page, "does not open this view")

    page, token, views = signed_in("reader")
    assert "Manage" not in views
    assert page.get_by_label("Study", exact=True).locator("option").all_inner_texts() == ["office"]
    for _ in islice(tour(page, office), len(views) + 2):
        expect(page.get_by_role("button", name="Rename")).to_have_count(0)
        assert "may not" not in page.inner_text("main")
    expect_refusals(page)
    owner.call("DELETE", f"studies/office/tokens/{token}")
    shows(page, "not accepted")
    assert LONER not in page.inner_text("main")
