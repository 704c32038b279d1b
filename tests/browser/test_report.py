"""The exported report, opened from disk with no kernel and no network."""

import pytest
import view_driving
from playwright.sync_api import expect

PAGES = {
    "index.html": ["tree_search", "decoding", "pairs", "recall"],
    "notebooks/smoke-02-matching.html": ["tree_search"],
    "notebooks/smoke-03-pix2sg.html": ["decoding"],
    "notebooks/smoke-05-hiermotif.html": ["pairs", "recall"],
}


@pytest.mark.parametrize(("name", "views"), PAGES.items())
def test_every_view_of_a_page_can_be_operated(visit, smoke_report, name, views):
    with visit((smoke_report / name).as_uri()) as page:
        expect(page.locator("iframe.lfsgg-view")).to_have_count(len(views))
        for view in views:
            frame = page.locator(f"iframe[data-view={view}]")
            view_driving.assert_fits(frame)
            view_driving.DRIVERS[view](frame.content_frame)


def test_the_views_fit_a_phone(visit, smoke_report):
    phone = {"width": 400, "height": 800}
    with visit((smoke_report / "index.html").as_uri(), viewport=phone) as page:
        for view in view_driving.DRIVERS:
            view_driving.assert_fits(page.locator(f"iframe[data-view={view}]"))
