"""Whether the site is ready for a class. The owner's page and the `check_site` command show this one list."""

import ctypes
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from django.conf import settings
from django.utils import timezone

from leaderboard import storage, wording
from leaderboard.domain.core import mail, site_address, visits
from leaderboard.domain.core.site_address import Reach
from leaderboard.domain.core.visits import Visit
from leaderboard.domain.linking import case_queues
from leaderboard.domain.workflows import disk_warnings, site_backups
from leaderboard.models import AuditRecord, Signal

OLDEST_BACKUP = timedelta(days=2)
RECENT_SIGN_INS = timedelta(days=7)
CLOCK_SLACK = timedelta(minutes=5)
CALL_SECONDS = 10
_UNSET_CLOCK_ERROR = 16_000_000  # in microseconds: what Linux reports when no time server sets its clock
_SERVE = "ladderboard serve --url https://YOUR-ADDRESS"


class State(StrEnum):
    OK = "OK"
    NOTE = "Note"  # a class can do without this, or the site cannot tell
    FAILED = "To do"


@dataclass(frozen=True)
class Finding:
    state: State
    text: str
    command: str = ""  # what to type


@dataclass(frozen=True)
class Report:
    findings: dict[str, Finding]

    @property
    def failures(self) -> int:
        return sum(each.state is State.FAILED for each in self.findings.values())

    @property
    def headline(self) -> str:
        if self.failures:
            return f"Not ready for a class: {wording.count(self.failures, 'thing')} to do"
        return "Ready for a class"


def check_site(*, call: bool = False) -> Report:
    """With `call`, the site first opens its own address. A page need not, since it was just opened itself."""
    url = site_address.get_root_url()
    reach = site_address.classify_reach(url)
    failures = _call_site(url) if call and reach is Reach.INTERNET else {}
    seen = visits.get_latest_visit()
    findings = {
        "Address": _check_address(url, reach, seen),
        "HTTPS": _check_tls(url, seen),
        "Students’ addresses": _check_client_addresses(seen),
        "E-mail": _check_mail(),
        "Disk": _check_disk(),
        "Clock": _check_clock(),
        "Backup": _check_backup(),
    }
    return Report(findings | failures)


def _call_site(url: str) -> dict[str, Finding]:
    import requests

    try:
        page = site_address.build_url("account_login")
        status = requests.head(page, timeout=CALL_SECONDS, allow_redirects=False).status_code
    except requests.exceptions.SSLError:
        text = f"The certificate of {url} is not valid. Look at the log of the tunnel or proxy. For details:"
        return {"HTTPS": Finding(State.FAILED, text, f"curl {url}/healthz")}
    except requests.RequestException:
        fault = "does not answer"
    else:
        if status == 200:
            return {}
        if status < 400:
            text = f"{url} sends visitors elsewhere. The proxy must pass Host on, and set this header:"
            return {"Address": Finding(State.FAILED, text, "X-Forwarded-Proto: https")}
        fault = f"answered with the error {status}"
    text = (
        f"{url} {fault}. On a rented machine, check its DNS name and “systemctl status caddy ladderboard”. "
        "On a laptop, start the tunnel, and then type:"
    )
    return {"Address": Finding(State.FAILED, text, f"ladderboard serve --url {url}")}


def _check_address(url: str, reach: Reach, seen: dict[Visit, datetime]) -> Finding:
    if reach is not Reach.INTERNET:
        text = (
            f"Only {reach.value} can open {url}. For students at home, start a tunnel "
            "(see “Run a site” in the manual), and then type:"
        )
        return Finding(State.FAILED, text, _SERVE)
    if at := seen.get(Visit.FROM_INTERNET):
        return Finding(State.OK, f"{url} was opened from the internet on {_show_time(at)}.")
    if seen.keys() - {Visit.FROM_NEARBY}:
        return Finding(State.NOTE, f"{url} has been opened, but the site cannot tell from where.")
    text = (
        "Nobody has opened the site from the internet since it started. On a phone, turn Wi-Fi off and open:"
    )
    return Finding(State.FAILED, text, url)


def _check_tls(url: str, seen: dict[Visit, datetime]) -> Finding:
    if not url.startswith("https://"):
        text = "Without HTTPS, others on the network can read passwords. A tunnel gives an https:// address:"
        return Finding(State.FAILED, text, _SERVE)
    if not seen:
        return Finding(State.NOTE, "The address has HTTPS, but nobody has opened it since the site started.")
    return Finding(State.OK, "Passwords and files are encrypted on their way.")


def _check_client_addresses(seen: dict[Visit, datetime]) -> Finding:
    has_seen_one = Visit.FROM_INTERNET in seen or Visit.FROM_NEARBY in seen
    # Behind named proxies, a stray request without the header does no harm to the others.
    if Visit.WITHOUT_ADDRESS in seen and not (has_seen_one and settings.TRUSTED_PROXIES):
        text = (
            "The tunnel or proxy does not say where a visitor comes from, so the search for second accounts uses "
            "no addresses. On a container host, check LADDERBOARD_CLIENT_IP_HEADER. Elsewhere, use a proxy that "
            "sets X-Forwarded-For, such as this one. Then start the site again."
        )
        command = "caddy reverse-proxy --from YOUR-ADDRESS --to 127.0.0.1:8000"
        return Finding(State.FAILED, text, command)
    if Visit.BY_UNKNOWN_PROXY in seen and not has_seen_one:
        text = "Every student seems to come from one proxy. Start the site again with this setting:"
        return Finding(State.FAILED, text, "LADDERBOARD_TRUSTED_PROXIES=THE-PROXYS-IP-ADDRESS")
    if warning := case_queues.get_address_warning(
        Signal.objects.filter(last_at__gte=timezone.now() - RECENT_SIGN_INS)
    ):
        return Finding(State.NOTE, warning)
    if has_seen_one:
        return Finding(State.OK, "The site sees each visitor’s own network address.")
    return Finding(State.NOTE, "Network addresses are checked once someone visits from the internet.")


def _check_mail() -> Finding:
    status, command = mail.get_status(), "ladderboard check_site --mail YOUR-EMAIL"
    if not status.is_set_up:
        text = "The site sends no e-mail, so you hand out links yourself. For e-mail, start the site with:"
        return Finding(State.NOTE, text, "LADDERBOARD_EMAIL_URL=smtp+tls://USER:PASSWORD@HOST:587")
    is_test_latest = status.test and status.test.at >= (status.last_sent_at or status.test.at)
    if problem := status.problem or (status.test.failure if status.test and is_test_latest else ""):
        return Finding(State.FAILED, f"{problem} Then send a test e-mail:", command)
    if status.last_sent_at is None:
        return Finding(
            State.FAILED, "No e-mail has been sent with these settings. Send a test e-mail:", command
        )
    return Finding(State.OK, f"The mail server took an e-mail on {_show_time(status.last_sent_at)}.")


def _check_disk() -> Finding:
    if warning := disk_warnings.get_warning():
        return Finding(
            State.FAILED, f"{warning} To see what takes the space:", f'du -sh "{settings.DATA_DIR}"/*'
        )
    if (free := storage.free_bytes()) is None:
        return Finding(State.OK, "Files are kept in an S3 bucket.")
    return Finding(State.OK, f"{free / 2**30:,.1f} GB are free.")


def _check_clock() -> Finding:
    now, is_set = timezone.now(), _is_clock_set_by_server()
    text = f"Deadlines go by the site’s clock, which says {_show_time(now)}."
    command = {"darwin": "sudo systemsetup -setusingnetworktime on", "win32": "w32tm /resync"}.get(
        sys.platform, "sudo timedatectl set-ntp true"
    )
    latest = AuditRecord.objects.order_by("-pk").values_list("at", flat=True).first()
    if latest and latest > now + CLOCK_SLACK:
        return Finding(
            State.FAILED, f"{text} Earlier it said {_show_time(latest)}. To set the clock:", command
        )
    if is_set is None:
        return Finding(State.NOTE, f"{text} If your phone shows another time, type:", command)
    if not is_set:
        return Finding(State.FAILED, f"{text} No time server keeps this clock right. To use one:", command)
    return Finding(State.OK, f"{text} A time server keeps this clock right.")


def _is_clock_set_by_server() -> bool | None:
    """Asks Linux as timedatectl does, which a container lacks. None where the system does not tell."""
    timex = (ctypes.c_long * 64)()  # all zero, which changes nothing
    if sys.platform != "linux" or ctypes.CDLL(None).adjtimex(timex) < 0:
        return None
    _modes, _offset, _frequency, largest_error = timex[:4]
    return largest_error < _UNSET_CLOCK_ERROR


def _check_backup() -> Finding:
    at = site_backups.get_last_backup_time()
    text = f"The last backup was made on {_show_time(at)}." if at else "The site has no backup yet."
    if at is None or timezone.now() - at > OLDEST_BACKUP:
        # A service or a container may not write to the folder in which the command is typed.
        target = "--daily" if site_backups.can_be_daily() else "site.zip"
        return Finding(State.FAILED, f"{text} To make one:", f"ladderboard backup {target}")
    return Finding(State.OK, f"{text} Keep a copy on another machine.")


def _show_time(at: datetime) -> str:
    return wording.moment(at, timezone.get_current_timezone())
