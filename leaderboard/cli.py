"""The `ladderboard` command."""

import argparse
import importlib
import os
import sys

# These need no database, so they run without Django and touch no data folder. `demo` brings a folder of its own.
STANDALONE = {
    "demo": "leaderboard.management.standalone.demo",
    "install_service": "leaderboard.management.standalone.install_service",
    "score": "leaderboard.management.standalone.score",
    "split": "leaderboard.management.standalone.split",
}
PARTICIPANT = (
    "login",
    "logout",
    "files",
    "download",
    "submit",
    "submissions",
    "hand_in",
    "leaderboard",
    "competitions",
    "c",
)

USAGE = """\
usage: ladderboard COMMAND [--help]

Take part
  login               save a site's address and your token; logout deletes them
  download            fetch a competition's data; files lists it
  submit              send a file, and wait for the result
  submissions         list your submissions
  hand_in             send a report, code or whatever else is asked for
  leaderboard         show the leaderboard
  competitions        list them; or those above as Kaggle spells them: competitions submit -c SLUG

Run a site
  serve               run the site and its worker; with --url, behind a tunnel or a proxy
  check_site          say whether the site is ready for a class
  install_service     run the site from every boot, over HTTPS, on a machine with a name
  demo                serve a made-up class
  web, worker, beat   run the site as several processes, on PostgreSQL and Redis
  backup              write the whole site to one ZIP file, while it runs
  restore             fill an empty site from a backup

Organize
  split               make train, test and solution files from a labelled data set, offline
  create_course       start a course from a roster, with its teams
  create_competition  open a competition from a solution file
  copy_competition    make another like it, with a new solution
  update_solution     supply or correct a competition's answers, or add private rows
  enroll              put people on a competition's roster
  give_time_back      move a deadline by the time that the site was down before it
  close               close a competition and reveal its final results
  export              print results or grades as CSV, a row for each person
  export_course       print a course's gradebook as CSV
  unpublish           make a competition a draft again; delete_competition deletes it
  verify              replay a competition from its files, and check every score and limit
  sign_in_link        print a one-time link that sets an account's password
  score               print a file's exact score, offline

Django's own commands work too: `ladderboard help --commands`.
"""


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command in ("-h", "--help") or sys.argv[1:] == ["help"]:
        print(USAGE, end="")
    elif command == "--version":
        print(importlib.import_module("importlib.metadata").version("ladderboard"))
    elif command in PARTICIPANT:
        importlib.import_module("leaderboard.client._arguments").main(sys.argv[1:])
    elif command in STANDALONE:
        importlib.import_module(STANDALONE[command]).main(sys.argv[2:])
    else:
        _manage()


def _manage() -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    from leaderboard.runtime.service.environment import use_service

    url = _url_option()
    if url:
        os.environ["LADDERBOARD_URL"] = url
    try:  # Django would carry on without its settings, and fail later with some other message
        use_service()
        importlib.import_module(os.environ.setdefault("DJANGO_SETTINGS_MODULE", "leaderboard.settings"))
    except ImproperlyConfigured as error:
        sys.exit(str(error).replace("LADDERBOARD_URL must", "--url must") if url else str(error))
    execute_from_command_line(sys.argv)


def _url_option() -> str | None:
    """Many settings follow from the site's address, so this one option is read before Django reads them."""
    if sys.argv[1] not in ("serve", "web"):
        return None
    parser = argparse.ArgumentParser(f"ladderboard {sys.argv[1]}", add_help=False)
    parser.add_argument("--url")
    return parser.parse_known_args(sys.argv[2:])[0].url
