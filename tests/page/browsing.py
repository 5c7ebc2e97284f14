"""What the tests of the page do with it, and with the service behind it."""

import httpx
from playwright.sync_api import expect

from coterie_stack.browser import DRAWN
from deployments import eventually
from samples import json_lines

TOKEN = "the owner's token, for the tests"
TABS = ["Groups", "Changes", "Now", "Places", "People", "Prediction", "Health", "Manage"]


class Owner:
    """The service's API, as its owner."""

    def __init__(self, url):
        self.url = url
        headers = {"Authorization": f"Bearer {TOKEN}"}
        self._client = httpx.Client(base_url=f"{url}/api/", headers=headers, timeout=60)

    def ask(self, verb, path, **options):
        return self._client.request(verb, path, **options)

    def call(self, verb, path, **options):
        answer = self.ask(verb, path, **options).raise_for_status()
        return answer.json() if answer.content else None

    def get(self, path, **params):
        return self.call("GET", path, params=params)

    def post(self, study, events):
        self.call("POST", "events", params={"study": study}, content=json_lines(events))

    def study(self, name, events=(), **settings):
        self.call("POST", f"studies/{name}", json={"keep_up": "none"} | settings)
        if events:
            self.post(name, events)
            self.settle(name)
        return name

    def settle(self, study):
        eventually(lambda: (now := self.get("status", study=study))["analysed"] and now["users"])


def shows(page, title):
    """The view with this heading is drawn whole, and fits the window."""
    expect(page.locator("h1")).to_contain_text(title)
    page.wait_for_selector(DRAWN)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def open_tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def card(page, title):
    return page.locator("section").filter(has=page.get_by_role("heading", name=title, exact=True))


def names_in(locator):
    return locator.locator(".id").all_inner_texts()


def expect_refusals(page):
    """A browser logs each request that fails, whatever the page makes of it."""
    page.expected = "Failed to load resource"
