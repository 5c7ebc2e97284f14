"""The Chromium on the PATH, driven by Playwright."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

DRAWN = "main[aria-busy=false]"


@contextmanager
def chromium() -> Iterator[Browser]:
    path = shutil.which("chromium")
    if path is None:
        raise RuntimeError("Chromium is missing. Run `deploy/install-tools.sh chromium`.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
