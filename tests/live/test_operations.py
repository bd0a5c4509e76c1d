"""What only a real server shows: bodies dropped as they arrive, and pulses from real workers."""

import http.client
import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.live.steps import join, upload
from tests.support.servers import wait_for

pytestmark = pytest.mark.slow


def test_a_visitors_large_body_is_refused_in_words_however_it_is_sent(site):
    chunks = [b"x" * 2**18] * 8
    for body in (b"".join(chunks), iter(chunks)):
        answer = site.request("POST", "/api/v1/competitions/any/submissions/", "made-up", data=body)
        assert (answer.status_code, "valid token" in answer.json()["detail"]) == (401, True)


def test_the_upload_form_shows_such_a_refusal(site, new_page):
    page = new_page()
    join(page, site.url + urlsplit(site.create("signed-out").stdout.split()[-1]).path, "signed-out")
    expect(page.locator(".dropzone")).to_be_visible()
    page.wait_for_load_state()
    page.context.clear_cookies()
    upload(page, b"x" * 2**20)
    expect(page.locator("#answer .notice.error")).to_contain_text("Sign in")


def test_slow_uploads_hold_no_thread(site):
    slow = [http.client.HTTPConnection("127.0.0.1", site.port, timeout=60) for _ in range(30)]
    for connection in slow:
        connection.request("POST", "/api/v1/nowhere", b"x", {"Content-Length": "2"})
    wait_for(lambda: site.request("GET", "/readyz").ok, "a pulse from each worker")
    for connection in slow:
        connection.send(b"x")
        assert json.load(connection.getresponse())["code"] == "not_found"
        connection.close()
