"""The owner's tasks, done on the page."""

from playwright.sync_api import expect

from page import office as trace
from page.browsing import card, expect_refusals, open_tab, shows
from samples import HOSTILE, json_lines

DROP = """([zone, name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def create(page, owner, name):
    page.goto(f"{owner.url}/#/manage?study=default&part=create")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Time zone").fill("Europe/Paris")
    press(page, "Create the study")
    shows(page, f"Manage “{name}”")


def test_from_a_dropped_file_to_a_named_group_and_a_withdrawal(page, owner):
    create(page, owner, "dropped")
    assert owner.get("status", study="dropped")["settings"]["timezone"] == "Europe/Paris"
    expect_refusals(page)
    page.locator("input[type=file]").set_input_files(
        {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Dear diary"}
    )
    expect(page.get_by_role("alert")).to_contain_text("notes.txt was not added. notes.txt: ")
    events = trace.events(range(2))
    text = json_lines(events) + "not an event\n"
    page.evaluate(DROP, [page.locator(".drop").element_handle(), "scans.jsonl", text])
    added = page.locator(".notice", has_text=f"Added {len(events):,} rows of scans.jsonl")
    expect(added.locator("li").first).to_contain_text("scans.jsonl")
    added.get_by_role("link").click()
    owner.settle("dropped")
    shows(page, "4 groups")

    page.locator("tr", has_text="c0").locator("a.group").click()
    press(page, "Rename")
    page.get_by_label("Name", exact=True).fill(HOSTILE[0])
    press(page, "Save")
    shows(page, HOSTILE[0])
    page.get_by_role("link", name="c0", exact=True).click()
    page.get_by_role("link", name="Forget…").click()
    page.get_by_label("The same again").fill("c1")
    press(page, "Erase for good")
    expect(page.get_by_role("alert")).to_contain_text("nothing was erased")
    page.get_by_label("The same again").fill("c0")
    press(page, "Erase for good")
    expect(page.get_by_role("status")).to_contain_text("They are forgotten. Erased 216 sightings")

    # Without that member the group has another id, and still its name.
    open_tab(page, "Groups")
    row = card(page, "Groups").locator("tr", has_text=HOSTILE[0]).filter(has_text="c1")
    expect(row.locator(".id")).to_have_text(trace.HOSTS[1:])


def test_the_roster_is_edited_and_sheets_are_printed(page, owner):
    create(page, owner, "enrolling")
    press(page, "Enrolment sheets")
    page.get_by_label("Participants, one a line").fill("ann\n bob \n")
    page.get_by_label("Address that phones reach").fill("https://study.example.org")
    press(page, "Make the sheets")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open to print").click()
    expect(opened.value.locator("svg")).to_have_count(2)
    expect(opened.value.locator("body")).to_contain_text("bob")

    press(page, "Roster")
    rows = card(page, "Roster").locator("tbody tr")
    page.get_by_label("Participant", exact=True).fill("ann")
    page.get_by_label("Device's id or address").fill("0A:1B:2C:3D:4E:5F")
    press(page, "Add")
    expect(rows).to_have_count(3)
    assert "0A:1B" not in page.inner_text("main")
    rows.filter(has_text="device-").get_by_role("button", name="Edit").click()
    page.get_by_label("From", exact=True).fill("2026-03-02")
    press(page, "Save")
    expect(rows.filter(has_text="device-")).to_contain_text("2 Mar 2026")
    rows.filter(has_text="bob").get_by_role("button", name="End").click()
    expect(rows.filter(has_text="bob")).not_to_contain_text("no end")
    rows.filter(has_text="bob").get_by_role("button", name="Remove").click()
    expect(rows).to_have_count(2)
    press(page, "Log")
    expect(card(page, "Log").locator("tbody tr").first).to_contain_text("Owner")

    open_tab(page, "People")
    page.get_by_role("searchbox").fill("nobody")
    expect(page.get_by_text("Nobody matches")).to_be_visible()
    page.get_by_role("searchbox").fill("0a-1b-2c-3d-4e-5f ")
    expect(page.locator("tbody .id")).to_have_text(["ann"])
