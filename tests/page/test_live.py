"""The page while the study, and the service, change under it."""

import signal
import time

import pytest
from playwright.sync_api import expect

from coterie_stack.process import free_port
from coterie_stack.servers import kafka_server
from deployments import Deployment, eventually
from page import office as trace
from page.browsing import TABS, Owner, card, expect_refusals, names_in, open_tab, shows
from samples import MONDAY, association, scan


def meeting(place, users):
    now = int(time.time())
    stays = [association(user, now, place) for user in users]
    return stays + [scan(user, now, *set(users) - {user}) for user in users]


def test_updates_go_on_in_many_tabs_and_leave_the_readers_state(tabs, owner):
    study = owner.study("busy", meeting("hall", ["ann", "bob", "cat"]))
    pages = [tabs() for _ in range(7)]
    for page in pages:
        page.goto(f"{owner.url}/#/now?study={study}")
        expect(page.get_by_role("heading", name="1 gathering")).to_be_visible()
    choosing, selecting, typing, *_ = pages
    choosing.get_by_label("Method").focus()
    selecting.get_by_role("cell", name="ann, bob, cat").select_text()
    open_tab(typing, "People")
    typing.get_by_role("searchbox").press_sequentially("x")
    expect(typing.get_by_text("Nobody matches")).to_be_visible()

    owner.post(study, meeting("yard", ["x1", "x2", "x3", "x4"]))
    for page in set(pages) - {typing}:
        expect(page.get_by_role("cell", name="x1, x2, x3, x4")).to_be_visible()
    expect(typing.locator("tbody .id")).to_have_count(4)
    expect(typing.get_by_role("searchbox")).to_be_focused()
    expect(choosing.get_by_label("Method")).to_be_focused()
    assert selecting.evaluate("getSelection().toString()") == "ann, bob, cat"


def test_a_forgotten_person_and_a_deleted_study_leave_the_screen(page, owner):
    study = owner.study("leaving", trace.events(range(2)))
    page.goto(f"{owner.url}/#/prediction?study={study}")
    toggle = page.get_by_role("button", name="Naive Bayes")
    toggle.click()
    owner.post(study, trace.events([2]))
    before = page.locator("h1 + .note").inner_text()
    owner.settle(study)
    expect(page.locator("h1 + .note")).not_to_have_text(before)
    expect(toggle).to_have_attribute("aria-pressed", "false")

    open_tab(page, "Groups")
    card(page, "Groups").get_by_role("link", name="c1").click()
    expect(card(page, "Days by place")).to_contain_text("room of c0")
    expect_refusals(page)
    owner.call("POST", f"studies/{study}/forget", json={"user": "c1"})
    shows(page, "no such person")
    assert "room of" not in page.inner_text("main")
    page.go_back()
    assert "c1" not in names_in(page.locator("main"))
    card(page, "Groups").get_by_role("link", name="c2").click()
    expect(card(page, "Days by place")).to_be_visible()
    owner.call("DELETE", f"studies/{study}")
    shows(page, "no study “leaving”")
    assert "room of" not in page.inner_text("main")


def test_a_paused_service_and_a_proxys_error_get_a_plain_notice(page, service, office):
    page.goto(office("groups"))
    shows(page, "4 groups")
    expect_refusals(page)
    notice, state = page.get_by_role("alert"), page.locator(".state")

    def is_noticed():
        expect(notice).to_contain_text("The service does not answer. What is shown is as it stood")
        expect(state).to_have_text("Not up to date")
        shows(page, "4 groups")

    service.child.send_signal(signal.SIGSTOP)
    try:
        is_noticed()
    finally:
        service.child.send_signal(signal.SIGCONT)
    expect(state).to_have_text("Up to date")
    page.route("**/api/**", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    is_noticed()
    page.unroute("**/api/**")
    expect(notice).to_have_count(0)


def test_an_empty_study_leads_to_data_and_says_what_was_refused(page, owner, office):
    page.goto(owner.url)
    page.wait_for_url("**study=*")
    expect(page.get_by_label("Study", exact=True)).not_to_have_value("default")
    page.goto(f"{owner.url}/#/groups?study={owner.study('refusing')}")
    shows(page, "No events yet")
    expect(page.get_by_text("The study office has data")).to_be_visible()
    owner.ask("POST", "events?study=refusing", json=[scan("ann", 2 * MONDAY, "bob")])
    shows(page, "Everything sent so far was refused")
    expect(card(page, "Refused")).to_contain_text("ahead of the wall clock")
    expect(card(page, "Refused")).to_contain_text("Set that device's clock")


def test_a_live_study_whose_phones_are_all_dead_is_not_called_up_to_date(page, owner):
    then = int(time.time()) - 3 * 86_400
    study = owner.study("dead", [scan("ann", then, "bob"), scan("bob", then, "ann")])
    page.goto(f"{owner.url}/#/health?study={study}")
    expect(page.locator(".state")).to_have_text("No events for 3 days")
    expect(card(page, "Needs attention")).to_contain_text("2 phones silent on Bluetooth")
    expect(card(page, "Needs attention")).to_contain_text("Check that the phone is on")
    open_tab(page, "Places")
    shows(page, "No places")


def test_a_slow_rate_is_not_shown_as_none(page, office):
    page.goto(office("health"))
    rates = "import('./static/words/format.js').then(({rate}) => [40, 0.05, 0.001].map(rate))"
    assert page.evaluate(rates) == ["40 a second", "3 a minute", "4 an hour"]


@pytest.mark.slow
def test_on_a_cluster_whose_workers_are_behind_and_then_with_kafka_down(page, tmp_path):
    with kafka_server(tmp_path, port := free_port()) as kafka:
        kafka.wait_until_ready()
        with Deployment(f"kafka://127.0.0.1:{port}", tmp_path) as cluster:
            cluster.start("serve", "stream")
            owner = Owner(cluster.url)
            owner.call("PUT", "studies/default", json={"window": 2, "keep_up": "none"})
            owner.post("default", trace.events(range(2)))
            page.goto(cluster.url)
            shows(page, "Working out the results")
            expect(page.get_by_text("2 days to go through")).to_be_visible()
            page.goto(f"{cluster.url}/#/person?id=a1")
            expect_refusals(page)
            expect(page.get_by_text("have not reached this person")).to_be_visible()
            [workers] = cluster.start("workers")
            expect(card(page, "Days by place")).to_be_visible()
            open_tab(page, "Groups")
            shows(page, "4 groups")
            expect(page.locator(".state")).to_have_text("Up to date")

            workers.stop()
            owner.post("default", trace.events([8]))
            expect(page.get_by_text("as of 3 Mar 2026, 7 days behind the events")).to_be_visible()

            kafka.stop(signal.SIGKILL)
            eventually(lambda: owner.get("status")["lag"] is None)
            expect(page.get_by_role("alert")).to_contain_text("Kafka does not answer")
            page.reload()
            for tab in TABS:
                open_tab(page, tab)
                shows(page, {"Groups": "4 groups", "People": "people"}.get(tab, tab))
                expect(page.get_by_role("alert")).to_contain_text("Kafka does not answer")
