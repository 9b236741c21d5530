import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is missing; .ci/install-tools installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, tmp_path):
    """Shows HTML from a file, offline. An error, a dialog or a request for anything else fails the test."""
    tab = browser.new_page(viewport={"width": 1400, "height": 800}, offline=True)
    tab.set_default_timeout(120_000)
    file = tmp_path / "page.html"
    problems, requested = [], set()
    tab.on("pageerror", lambda error: problems.append(error.stack))
    tab.on("console", lambda message: problems.append(message.text))
    tab.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: requested.add(request.url))

    def show(html):
        file.write_text(html)
        tab.goto(file.as_uri())
        return tab

    yield show
    tab.close()
    assert problems == []
    assert requested == {file.as_uri()}
