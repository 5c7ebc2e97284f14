"""The one-file report, opened with no server."""

import pytest
from playwright.sync_api import expect

import coterie
from coterie.formats.findings import TraceWarning
from page import office as trace
from page.browsing import card, names_in, open_tab, shows
from samples import json_lines


def test_a_traces_report_is_whole_and_every_link_leads_somewhere(page, tmp_path):
    (tmp_path / "t.jsonl").write_text(json_lines(trace.events()) + "not an event\n")
    with pytest.warns(TraceWarning):
        report = coterie.read(tmp_path / "t.jsonl", window=2).report(tmp_path / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    shows(page, "4 groups")
    assert set(trace.ODD) < set(names_in(card(page, "Groups")))
    expect(page.locator(".notice.warning").first).to_contain_text("row")
    expect(card(page, "Settings")).to_contain_text("Days that groups cover2")
    expect(page.locator(".state")).to_have_count(0)
    links = set()
    for tab, title in (("Changes", "Changes"), ("Groups", "4 groups"), ("People", "people")):
        open_tab(page, tab)
        shows(page, title)
        links |= set(
            page.locator("a").evaluate_all("all => all.map((a) => a.getAttribute('href'))")
        )
    first = names_in(page.locator("tbody"))
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("26 to 33 of 33")).to_be_visible()
    assert sorted(first + names_in(page.locator("tbody"))) == sorted(trace.EVERYONE)
    assert len(links) == 3 + 4
    for link in links:
        page.evaluate("(link) => { location.hash = link; }", link)
        shows(page, "")
        expect(page.locator(".dead, .loading")).to_have_count(0)
    page.evaluate("location.hash = '#/person?id=a1'")
    shows(page, "not in the report")
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
