import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="package")
def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip(f"none of {', '.join(BROWSERS)} is on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a page that may reach only addresses under `allowed`, and must log no error."""

    @contextmanager
    def opened(address, allowed="file:", **options):
        problems = []

        def refuse(route):
            problems.append(f"asked for {route.request.url}")
            route.abort()

        with browser.new_context(
            **{"viewport": {"width": 1100, "height": 900}} | options
        ) as context:
            context.route(lambda url: not url.startswith(allowed), refuse)
            page = context.new_page()
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on(
                "console", lambda m: m.type == "error" and problems.append((m.text, m.location))
            )
            page.goto(address)
            yield page
        assert not problems

    return opened
