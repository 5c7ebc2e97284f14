import pytest
from playwright.sync_api import expect

from coterie_stack.browser import chromium
from coterie_stack.process import free_port
from coterie_stack.services import Service
from page import office as trace
from page.browsing import TOKEN, Owner

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    folder, variables = tmp_path_factory.mktemp("page"), {"COTERIE_TOKEN": TOKEN}
    with Service(["up", "--data-dir", str(folder)], folder, free_port(), variables) as service:
        yield service.wait_until_ready()
    assert "Traceback" not in service.log.read_text()


@pytest.fixture(scope="package")
def owner(service):
    return Owner(service.url)


@pytest.fixture(scope="package")
def office(owner):
    """Gives the URL of a view of that study. No test changes it."""
    owner.study("office", trace.events(), window=trace.WINDOW, keep_up="etcs-spectral")
    return lambda view, query="": f"{owner.url}/#/{view}?study=office{query and '&' + query}"


@pytest.fixture
def tabs(browser):
    """Opens a tab, for a reader who gives this token as the password. None may log an error."""
    contexts, problems = {}, []

    def tab(token=TOKEN):
        if token not in contexts:
            contexts[token] = browser.new_context(
                http_credentials={"username": "", "password": token}
            )
            contexts[token].set_default_timeout(30_000)
        page = contexts[token].new_page()
        page.expected = None
        page.on("console", lambda one: one.type == "error" and problems.append((page, one.text)))
        page.on("pageerror", lambda error: problems.append((page, str(error))))
        page.on("dialog", lambda one: one.accept() if one.type == "confirm" else alerted(page, one))
        return page

    def alerted(page, dialog):
        problems.append((page, dialog.message))
        dialog.dismiss()

    yield tab
    found = [text for page, text in problems if not (page.expected and page.expected in text)]
    for context in contexts.values():
        context.close()
    assert found == []


@pytest.fixture
def page(tabs):
    return tabs()
