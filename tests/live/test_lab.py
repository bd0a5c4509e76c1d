"""A lab run, from the button through Celery and a child process back to the page."""

import pytest
from playwright.sync_api import expect

from tests.live.steps import sign_up

pytestmark = pytest.mark.slow


def test_a_preset_runs_and_shows_its_chart_by_itself(site, new_page):
    page, asked = new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{site.url}/accounts/signup/")
    sign_up(page, "lecturer")
    page.get_by_role("link", name="Lab", exact=True).click()
    page.get_by_role("button", name="Run Majority vote on pure noise").click()
    expect(page.get_by_role("img", name="Reported and true accuracy")).to_be_visible(timeout=90_000)
    expect(page.locator(".facts")).to_contain_text("50.0%")
    assert all(url.startswith(site.url) for url in asked)
