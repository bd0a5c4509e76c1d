"""Every request to an LMS. None goes to an address that was not registered, whoever names it."""

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, cast
from urllib.parse import urljoin, urlsplit

import requests
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.exception import LtiException, LtiServiceException
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector, TServiceConnectorResponse
from requests.adapters import HTTPAdapter
from requests.utils import parse_header_links

from leaderboard.domain.core.errors import Refusal
from leaderboard.domain.lms import keys, lti_messages
from leaderboard.models import LmsPlatform

TIMEOUT = (5, 20)  # seconds to connect, and of silence
PATIENCE = 90  # seconds for all the requests of one session
THROTTLE_WAITS = (1, 2, 4)  # seconds before a throttled read is tried again
MAX_BYTES = 20 * 2**20
# The library takes an answer's shape on trust, so one of another shape may raise almost anything.
UNREADABLE = (ValueError, LtiException, LookupError, TypeError, AttributeError, AssertionError)
_PORTS = {"http": 80, "https": 443}

logger = logging.getLogger(__name__)


class RequestFailed(Refusal):
    """Says why, but never in the LMS's own words."""

    def __init__(self, detail: str, answer: requests.Response | None = None) -> None:
        super().__init__("lms_failed", detail, HTTPStatus.BAD_GATEWAY)
        self.answer = answer


class NoToken(RequestFailed):
    """The LMS is running, and refuses the tool this service."""


def is_throttled(answer: requests.Response) -> bool:
    """Canvas says so with a 403."""
    return answer.status_code == 429 or (
        answer.status_code == 403 and b"Rate Limit Exceeded" in answer.content
    )


def parse_origin(url: str) -> str:
    """Scheme, host and port, spelled one way. Empty for what is no web address, or could be read in two ways."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    is_plain = all(each.isascii() and (each.isalnum() or each in "-._:[]") for each in parts.netloc)
    if not (host and parts.scheme in _PORTS and is_plain and url.isprintable() and " " not in url):
        return ""
    tail = "" if port in (None, _PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{tail}"


def list_origins(platform: LmsPlatform) -> list[str]:
    """Not its issuer, which is only a name: a Canvas on a university's own server has Instructure's."""
    urls = (platform.login_url, platform.token_url, platform.keys_url, *platform.further_origins.split())
    return sorted({parse_origin(url) for url in urls} - {""})


def require_registered(url: str, origins: Collection[str]) -> None:
    if parse_origin(url) not in origins:
        named = parse_origin(url)[:120] or "an address that cannot be read"
        raise RequestFailed(
            f"The LMS pointed to {named}, which is not among its registered addresses. "
            "If it is the LMS's own, the site's owner can add it."
        )


class _Fence(HTTPAdapter):
    """requests brings each hop of a redirect here too."""

    def __init__(self, origins: Collection[str]) -> None:
        super().__init__()
        self.origins, self.until = origins, time.monotonic() + PATIENCE

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        require_registered(request.url or "", self.origins)
        response = self._send_once(request, options)
        for seconds in THROTTLE_WAITS if request.method == "GET" else ():
            if is_throttled(response) and "Retry-After" not in response.headers:
                time.sleep(seconds)
                response = self._send_once(request, options)
        return response

    def _send_once(self, request: requests.PreparedRequest, options: dict[str, Any]) -> requests.Response:
        response = super().send(request, **options | {"timeout": TIMEOUT})
        with response:
            if response.is_redirect and request.method != "GET":
                # It would go on as a GET, whose success would pass for the POST's.
                raise RequestFailed("The LMS answered with a redirect, as it does during maintenance.")
            body = bytearray()
            for chunk in response.iter_content(2**14):
                body += chunk
                if len(body) > MAX_BYTES or time.monotonic() > self.until:
                    raise RequestFailed("The LMS's answer was too long, or took too long.")
        response._content = bytes(body)
        return response


def make_session(origins: Collection[str]) -> requests.Session:
    made, fence = requests.Session(), _Fence(origins)
    made.headers["User-Agent"] = "Ladderboard"
    made.max_redirects = 5
    for scheme in _PORTS:
        made.mount(f"{scheme}://", fence)
    return made


def fetch_json(method: str, url: str, origins: Collection[str], token: str | None, body: Any = None) -> Any:
    """Call within `explain_failures`."""
    headers = {"Accept": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    with make_session(origins) as http:
        answer = http.request(method, url, headers=headers, json=body)
    if not answer.ok:
        raise LtiServiceException("The LMS refused.", answer)
    return answer.json()


def build_registration(platform: LmsPlatform) -> Registration:
    key = keys.get_or_create_key()
    return (
        Registration()
        .set_issuer(platform.issuer)
        .set_client_id(platform.client_id)
        .set_auth_login_url(platform.login_url)
        .set_auth_token_url(platform.token_url)
        .set_key_set_url(platform.keys_url)
        .set_tool_private_key(key.private)
        .set_tool_public_key(key.public)
    )


class Connector(ServiceConnector):
    """Keeps its own access tokens. The library's cache would share them between the clients of one issuer."""

    def __init__(self, platform: LmsPlatform, http: requests.Session) -> None:
        super().__init__(build_registration(platform), http)
        self.tokens: dict[str, str] = {}

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        return self.tokens.get(scope_key)

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self.tokens[scope_key] = access_token

    def encode_jwt(self, message: Any, private_key: str, headers: dict[str, str]) -> str:
        return super().encode_jwt(message, keys.load_private_key(private_key), headers)

    def get_access_token(self, scopes: Any) -> str:
        try:
            return super().get_access_token(scopes)
        except LtiServiceException as error:
            if error.response.status_code not in (400, 401):
                raise RequestFailed(_explain(error.response), error.response) from None
            raise NoToken(
                f"The LMS gave no access token (code {error.response.status_code}). "
                "Ask its administrator to check that the LMS can reach this site, and that the tool's services are on."
            ) from None

    def gradebook(self, scope: str, **urls: str) -> AssignmentsGradesService:
        """One scope at a time: Canvas refuses a token if the tool lacks any that it asks for."""
        return AssignmentsGradesService(self, cast(Any, {"scope": [scope], **urls}))

    def columns_scope(self) -> str:
        """Moodle can let a tool see its columns, and not manage them."""
        try:
            self.get_access_token([lti_messages.COLUMNS_SCOPE])
        except NoToken:
            return f"{lti_messages.COLUMNS_SCOPE}.readonly"
        return lti_messages.COLUMNS_SCOPE

    def delete_column(self, url: str) -> None:
        token = self.get_access_token([lti_messages.COLUMNS_SCOPE])
        answer = self._requests_session.delete(url, headers={"Authorization": f"Bearer {token}"})
        if not answer.ok:
            raise LtiServiceException("The LMS refused.", answer)

    def make_service_request(self, scopes: Any, url: str, **options: Any) -> TServiceConnectorResponse:
        """The library knows one spelling of the link to the next page, and would take any other for the end."""
        answer = super().make_service_request(scopes, url, **options | {"case_insensitive_headers": True})
        links = parse_header_links(answer["headers"].get("link", ""))
        onward = [each["url"] for each in links if "next" in each.get("rel", "").lower().split()]
        if isinstance(body := answer["body"], dict) and body.get("next"):
            onward.append(str(body["next"]))
        answer["next_page_url"] = urljoin(url, onward[0]) if onward else None
        return answer


@contextmanager
def connect(platform: LmsPlatform) -> Iterator[Connector]:
    with make_session(list_origins(platform)) as http, explain_failures():
        yield Connector(platform, http)


@contextmanager
def explain_failures() -> Iterator[None]:
    try:
        yield
    except LtiServiceException as error:
        raise RequestFailed(_explain(error.response), error.response) from None
    except UNREADABLE as error:
        logger.warning("An LMS's answer could not be read: %s.", type(error).__name__)
        raise RequestFailed("The LMS's answer could not be read.") from None
    except requests.RequestException as error:
        raise RequestFailed(f"The LMS could not be reached ({type(error).__name__}).") from None


def _explain(answer: requests.Response) -> str:
    if answer.ok:
        return "The LMS's answer could not be read."
    if is_throttled(answer):
        return f"The LMS is busy, and asks this site to wait (code {answer.status_code})."
    if answer.status_code >= 500:
        return f"The LMS is down, or has an internal error (code {answer.status_code})."
    return f"The LMS answered with code {answer.status_code}."
