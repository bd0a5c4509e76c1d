"""A thin HTTP client for a site on loopback. It shares the cores with the site, so it does as little as it can."""

import http.client
import json
import time
from dataclasses import dataclass
from typing import Any

CSRF = "c" * 32  # any value will do, as long as the cookie and the header agree


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    etag: str
    seconds: float
    sent_at: float  # the time at which the request's last byte had gone

    def json(self) -> Any:
        return json.loads(self.body)


class Caller:
    """One person, on one connection."""

    def __init__(self, port: int, *, token: str = "", session: str = "") -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        if session:
            self.headers |= {"Cookie": f"sessionid={session}; csrftoken={CSRF}", "X-CSRFToken": CSRF}

    def ask(
        self,
        path: str,
        body: bytes | list[bytes] | None = None,
        expect: tuple[int, ...] = (200,),
        **headers: str,
    ) -> Answer:
        headers = self.headers | {name.replace("_", "-"): value for name, value in headers.items()}
        began = time.perf_counter()
        self.connection.request("GET" if body is None else "POST", path, body, headers)
        sent_at, reply = time.time(), self.connection.getresponse()
        answer = Answer(
            reply.status, reply.read(), reply.getheader("ETag", ""), time.perf_counter() - began, sent_at
        )
        if answer.status not in expect:
            raise RuntimeError(f"{path} answered {answer.status}: {answer.body[:200]!r}")
        return answer

    def send(
        self,
        path: str,
        pieces: list[bytes],
        expect: tuple[int, ...],
        field: str = "file",
        name: str = "s.csv",
        **values: str,
    ) -> Answer:
        """A form with one file."""
        head = f'--cut\r\nContent-Disposition: form-data; name="{field}"; filename="{name}"\r\n\r\n'
        typed = "".join(
            f'--cut\r\nContent-Disposition: form-data; name="{key}"\r\n\r\n{text}\r\n'
            for key, text in values.items()
        )
        body = [(typed + head).encode(), *pieces, b"\r\n--cut--\r\n"]
        headers = {
            "Content_Type": "multipart/form-data; boundary=cut",
            "Content_Length": str(sum(map(len, body))),
        }
        return self.ask(path, body if pieces[1:] else b"".join(body), expect, **headers)

    def seconds_to_release(self, slug: str, file: bytes, poll: float) -> float:
        """From the upload's first byte until its sender sees the result."""
        began = time.perf_counter()
        submission = self.send(f"/api/v1/competitions/{slug}/submissions/", [file], (202,)).json()
        while submission["status"] == "queued" and time.perf_counter() - began < 180:
            time.sleep(max(poll, (time.perf_counter() - began) / 4))  # ever more rarely, as the page does
            submission = self.ask(f"/api/v1/submissions/{submission['id']}/").json()
        if submission["status"] != "scored":
            raise RuntimeError(f"A submission ended as {submission['status']}.")
        return time.perf_counter() - began
