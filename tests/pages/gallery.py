"""Every page of the site as HTML, full and empty, with long and non-Latin names."""

import re
import tempfile
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.template.loader import render_to_string
from django.test import Client, override_settings
from django.urls import reverse
from django.utils import timezone

from leaderboard.demo import birds, term
from leaderboard.domain.core import mail, mail_server_state, smtp
from leaderboard.domain.grading.step1_choose_files import hand_ins
from leaderboard.domain.grading.step3_compute_points import scale_changes
from leaderboard.domain.grading.step6_export import term_changes
from leaderboard.domain.linking import case_queues
from leaderboard.domain.oversight import adjustments, announcements
from leaderboard.domain.people import one_time_links, pseudonyms, staff, team_invitations
from leaderboard.domain.scoring import scorer
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.setup import data_files
from leaderboard.domain.setup.datasets import split_jobs
from leaderboard.domain.setup.solutions import SolutionFiles
from leaderboard.domain.studies import rehearsals
from leaderboard.domain.workflows import erasure, site_backups
from leaderboard.models import Competition, StaffRole, Submission, User
from tests.pages import lms_gallery
from tests.support import forms, grading, scoring_files
from tests.support.course import Course, account, team_up
from tests.support.ending import reveal
from tests.support.forms import form
from tests.support.linking import decide, only_case, ring
from tests.support.media import PETS, zip_of
from tests.support.pages import browser_of, file
from tests.support.routes import routes
from tests.support.sheets import predictions, shuffled, solution, table
from tests.support.signing_in import PASSWORD, give_mail, sign_in, squat, with_password
from tests.support.studies import work_through
from tests.support.terms import Term

NAMES = ["Donaudampfschifffahrtsgesellschaftsteam1", "機械学習の勉強会", "فريق التعلم الآلي", "Ομάδα 🌲 Ёлка"]
LONG = "Made-up Maximiliane-Alexandrina Wolfeschlegelsteinhausenbergerdorff"
ROSTER = (
    f"Name,Email,Section\n{LONG},{'long' * 12}@students.example.edu,Lab A\n試験 花子,new@example.edu,午後\n"
)
DESCRIPTION = r"""Each ride $i$ has a count $y_i \ge 0$, and a ticket costs from $2 to $5.

$$
\begin{aligned} \text{RMSE} &= \sqrt{\frac{1}{n} \sum_{i=1}^n (y_i - \hat y_i)^2} \\
\hat y &= \mathbf{w}^\top x + \beta_1 x_1 + \beta_2 x_2 + \beta_3 x_3 + \beta_4 x_4 + \beta_5 x_5 \end{aligned}
$$
"""


@dataclass
class Gallery:
    pages: dict[str, str] = field(default_factory=dict)
    templates: set[str] = field(default_factory=set)

    def add(self, name, response):
        assert response.text.startswith("<!doctype html>"), name
        assert name not in self.pages
        self.pages[name] = response.text
        self.templates |= {each.name for each in response.templates}
        return response

    def walk(self, prefix, browser, slug=None, *, managing=False, kind="slug"):
        """Every page with no id in its address: those of one competition or course, or else those of the site."""
        for route in routes():
            rest = route.pattern.replace(f"<slug:{kind}>", "")
            is_here = (rest != route.pattern) == bool(slug) and ("/manage/" in rest) == managing
            if is_here and "<" not in rest and not route.name.startswith("api:"):
                response = browser.get(route.paths([], **{kind: [slug]})[0])
                is_page = not response.streaming and response.content.startswith(b"<!doctype html>")
                if response.status_code == 200 and is_page:
                    self.add(f"{prefix}-{route.name.rpartition(':')[2]}", response)


def collect(settings):
    gallery, demo = Gallery(), term.seed()
    _demo(gallery, demo)
    _bare(gallery, demo.organizer)
    _awkward(gallery, demo.organizer)
    _course(gallery, demo)
    _teams(gallery, demo.organizer)
    _late_days(gallery, demo.organizer)
    _downtime(gallery, demo.organizer)
    _imports(gallery)
    _scoring_file(gallery, demo.organizer)
    _later(gallery, demo.organizer)
    _grades(gallery, demo.organizer)
    _accounts(gallery, demo.organizer, settings)
    lms_gallery.collect(gallery, demo.organizer)
    _errors(gallery, demo)
    return gallery


def _demo(gallery, demo):
    student, organizer = browser_of(demo.student), browser_of(demo.organizer)
    running, ranked = Competition.objects.filter(revealed_at=None).order_by("metric")
    rehearsals.request_rehearsal(running, rehearsals.get_default_cast(running), by=demo.organizer)
    lab = student.post("/lab/run/", student.get("/lab/").context["presets"][0][2]).url
    gallery.add("lab-waiting", student.get(lab))
    work_through()
    gallery.add("lab-run", student.get(lab))
    gallery.walk("student", student)
    gallery.walk("running", student, running.slug)
    gallery.walk("running", organizer, running.slug, managing=True)
    for tail in ("", "submit/", "leaderboard/"):
        gallery.add(f"ranked-{tail[:-1]}", student.get(f"/competitions/{ranked.slug}/{tail}"))
    gallery.walk("over", student, "warm-up")
    for tail in ("results", "grades", "post-mortem"):
        gallery.add(f"over-manage-{tail}", organizer.get(f"/competitions/warm-up/manage/{tail}/"))
    settings = form(organizer, f"/competitions/{running.slug}/manage/settings/", "Save")
    gallery.add("running-question", settings.send(deadline="2099-01-01T12:00", final_picks=3))
    case = f"/competitions/{running.slug}/manage/cases/{case_queues.list_queue(running, case_queues.Queue.MAIN)[0].pk}/"
    gallery.add("running-case", organizer.get(case))
    gallery.add("running-case_report", organizer.get(f"{case}report/"))


def _course(gallery, demo):
    organizer = browser_of(demo.organizer)
    gallery.walk("course-student", browser_of(demo.student), "demo", kind="course")
    gallery.walk("course", organizer, "demo", kind="course")
    gallery.add("course-create", organizer.get("/courses/new/"))
    gallery.add("course-team", browser_of(demo.student).get(f"/competitions/{birds.SLUG}/team/"))
    awkward = Competition.objects.get(slug="awkward")
    gallery.add("course-gather", organizer.get(f"/courses/demo/gather/{awkward.pk}/"))
    place = demo.student.students.get(course__slug="demo")
    drop = form(organizer, f"/courses/demo/people/{place.pk}/", "Drop from the roster")
    gallery.add("course-drop-question", drop.send())
    draw = form(organizer, "/courses/demo/teams/draw/", "Show the draw")
    gallery.add("course-draw-question", draw.send(anew="on"))


def _bare(gallery, owner):
    course, organizer = Course("bare", by=owner, is_draft=True), browser_of(owner)
    gallery.walk("bare", organizer, course.slug, managing=True)
    course.set(is_draft=False)
    join = course.url(f"join/{course.competition.join_code}/")
    newcomer = browser_of(account("newcomer"))
    gallery.add("bare-home", newcomer.get("/"))
    gallery.add("bare-join-visitor", Client().get(join))
    gallery.add("bare-join", newcomer.get(join))
    newcomer.post(join)
    gallery.walk("bare", newcomer, course.slug)
    data_files.add(course.competition, "answers.csv", solution(), by=owner)
    held = gallery.add("bare-data-held", organizer.get(course.url("manage/data/")))
    gallery.add("bare-data-question", form(organizer, held, "Offer it anyway").send())
    gallery.add("bare-dashboard-held", organizer.get(course.url("manage/")))
    sent = {"kind": "solution", "file": file(b"capital,country\nLima,Peru\nOslo,Norway\nRabat,Morocco\n")}
    gallery.add("create-which-id", organizer.post("/competitions/new/", sent, follow=True))
    for name, data in [
        ("create-which-header", b"went,go\nmice,mouse\nfeet,foot\n"),
        ("create-which-lists", table("id,genres", ((n, f"Film Noir|G{n % 9}|H{n % 4}") for n in range(80)))),
    ]:
        sent = {"kind": "solution", "file": file(data)}
        asking = gallery.add(name, organizer.post("/competitions/new/", sent, follow=True))
    gallery.add("create-understood", form(organizer, asking, "Continue").send(lists="bars"))
    flowers = table("Id,petal,species", ((n, n % 17 / 2, ["oak", "elm"][n % 2]) for n in range(300)))
    sent = {"kind": "data set", "file": file(flowers)}
    gallery.add("create-plan", plan := organizer.post("/competitions/new/", sent, follow=True))
    gallery.add("create-waiting", waiting := forms.form(organizer, plan, "Split").send())
    split_jobs.run(split_jobs.list_unfinished().get().pk)
    gallery.add("create-result", organizer.get(waiting.wsgi_request.path))
    gallery.add("new-data", organizer.get("/competitions/new/?into=bare"))
    gallery.add("new-data-result", organizer.get(f"{waiting.wsgi_request.path}?into=bare"))
    sent = {"kind": "data set", "file": file(zip_of(PETS | {"pets/README.txt": b"Cats and dogs"}))}
    gallery.add("create-plan-folders", plan := organizer.post("/competitions/new/", sent, follow=True))
    waiting = forms.form(organizer, plan, "Split").send()
    split_jobs.run(split_jobs.list_unfinished().get().pk)
    gallery.add("create-result-folders", organizer.get(waiting.wsgi_request.path))
    sent = {"kind": "solution", "file": file(flowers)}
    gallery.add("create-describe", organizer.post("/competitions/new/", sent, follow=True))


def _scoring_file(gallery, owner):
    source = scoring_files.example("fraud")
    with tempfile.TemporaryDirectory() as folder:
        sheet = table("id,fraud", ((n, n * n % 7 % 2) for n in range(200)))
        course = scoring_files.created(Path(folder), source, sheet, "--organizer", owner.email, slug="fraud")
    student = browser_of(course.enroll("detective"))
    gallery.add("scoring-file", browser_of(owner).get(course.url("manage/scoring/")))
    gallery.add("scoring-file-submit", student.get(course.url("submit/")))


def _awkward(gallery, owner):
    """Teams, a report, a hold and a rescore, under names that do not fit."""
    deadline, title = timezone.now() + timedelta(days=3), f"{NAMES[0]}: {NAMES[1]}"
    course = Course(
        "awkward", by=owner, title=title, deadline=deadline, max_team_size=3, asks_for=["Report", "Code"]
    )
    course.set(description=DESCRIPTION, forum_url="https://forum.example.edu/")
    people = [course.enroll(f"{'long' * 10}.{number}", by=owner) for number in range(len(NAMES))]
    for wrong, user, name in zip([150, 200, 250, 450], people, NAMES, strict=True):
        User.objects.filter(pk=user.pk).update(name=LONG if user == people[0] else name)
        pseudonyms.rename(course.competition, user, name)
        course.submit(user, wrong, at=timezone.now() - timedelta(weeks=1))
    teammate = course.enroll("teammate")
    team_up(course, people[0], teammate)
    team_invitations.invite(course.competition, people[1], NAMES[0])
    staff.appoint(course.competition, account("assistant"), StaffRole.Role.ASSISTANT, by=owner)
    _, suspect = ring(course)
    course.upload(suspect, 100)
    course.upload(suspect, 95)
    adjustments.grant_slot(course.competition, course.entrant(suspect), by=owner)
    behind = course.upload(suspect, 90)
    decide(course, "verify", suspect, by=owner, message="Please come to the office hour.")

    student, organizer, submit = browser_of(people[0]), browser_of(owner), course.url("submit/")
    for name, data, intent in [
        ("refused", predictions(100).replace(b"\n7,0\n", b"\n7,maybe\n"), "submit"),
        ("checked", predictions(100), "check"),
        ("slip", shuffled(), "submit"),
        ("queued", predictions(100), "submit"),
    ]:
        sent = {"file": file(data, f"{'final_' * 12}v2.csv"), "intent": intent, "message": " ".join(NAMES)}
        gallery.add(f"awkward-{name}", student.post(submit, sent, follow=True))
    latest = Submission.objects.latest("pk")
    scorer.score_queued(latest.entrant_id)
    gallery.add("awkward-submission", student.get(course.url(f"submissions/{latest.pk}/")))
    hand_ins.save_hand_in(course.competition, teammate, Upload(b"draft", f"{'draft_' * 12}v1.ipynb"))
    replacing = form(student, course.url("submit/"), "Update it").send(file=("report.pdf", b"text"))
    forms.agree(gallery.add("awkward-report-question", replacing))
    code = {"hand_in": "Code", "link": f"https://git.example.edu/{'model' * 30}", "submission": latest.pk}
    refused = student.post(course.url("hand-ins/send/"), code | {"link": "my laptop"})
    gallery.add("awkward-hand-in-refused", refused)
    gallery.add("awkward-hand-ins", student.post(course.url("hand-ins/send/"), code, follow=True))
    run = course.url(f"manage/reports/{latest.entrant_id}/run/")
    gallery.add("awkward-run-none", organizer.get(run))
    organizer.post(run, {"file": file(predictions(110))}, follow=True)
    gallery.add("awkward-run", organizer.post(f"{run}verdict/", {"verdict": "yes"}, follow=True))
    gallery.add("awkward-all-hand-ins", organizer.get(course.url("manage/reports/")))
    gallery.add("awkward-run-first", organizer.get(reverse("desk", args=[course.slug])))
    gallery.walk("awkward", student, course.slug)
    for wrong in (90, 91, 92):
        asked = student.post(submit, {"file": file(predictions(wrong)), "intent": "final"}, follow=True)
    gallery.add("awkward-which-final", asked)
    gallery.add("awkward-other-uploads", student.get(course.url("submissions/")))
    gallery.add("held-overview", browser_of(suspect).get(course.url()))
    gallery.add("held-behind", browser_of(suspect).get(course.url(f"submissions/{behind.pk}/")))
    gallery.add("held-dashboard", organizer.get(course.url("manage/")))
    gallery.add("held-notices", browser_of(suspect).get(course.url("notices/")))

    manage, place = course.url("manage/"), course.competition.course.roster.get(user=people[0])
    organizer.post(f"{manage}entrants/{latest.entrant_id}/grant/", follow=True)
    organizer.post(f"{manage}results/look/")
    course.place(suspect.email, name=LONG, identifiers={"ID": "7"})
    for name, tail in {
        **{name: f"{name}/" for name in ("people", "submissions", "results", "grades", "staff", "record")},
        "entrant": f"entrants/{latest.entrant_id}/",
        "place": f"people/{place.pk}/",
        "case": f"cases/{only_case(course).pk}/",
    }.items():
        gallery.add(f"awkward-manage-{name}", organizer.get(manage + tail))
    gallery.add("awkward-place-link", organizer.post(f"{manage}people/{place.pk}/link/"))
    for name, tail, sent in [
        ("roster", "people/import/", {"file": file(ROSTER.encode())}),
        ("rescore", "scoring/correct/", {"solution": file(solution().replace(b"\n8,0,", b"\n8,1,"))}),
    ]:
        gallery.add(f"awkward-{name}-preview", organizer.post(manage + tail, sent, follow=True))


def _later(gallery, owner):
    """A forecast that awaits its answers, and a test set that grows."""
    blank = table("id,target", ((row + 1, "") for row in range(2000)))
    forecast = Course("forecast", by=owner, metric="mae", files=SolutionFiles(blank, answers_later=True))
    growing, organizer = Course("growing", by=owner), browser_of(owner)
    for course in forecast, growing:
        course.submit(user := course.enroll("forecaster"), 200)
    student = browser_of(user)
    gallery.add("forecast-scoring", organizer.get(forecast.url("manage/scoring/")))
    for name, tail in [("overview", ""), ("submissions", "submissions/"), ("board", "leaderboard/")]:
        gallery.add(f"forecast-{name}", student.get(forecast.url(tail)))
    first = form(organizer, growing.url("manage/scoring/correct/"), "Preview")
    preview = first.send(solution=("whole.csv", solution() + b"2001,1,Private\n2002,0,Private\n"))
    gallery.add("growing-preview", preview)
    form(organizer, preview, "Add 2 rows").send()
    gallery.add("growing-overview", student.get(growing.url()))


def _grades(gallery, owner):
    term = Term("graded", by=owner)
    hw, organizer, student = (
        grading.homework(term, "graded-hw"),
        browser_of(owner),
        browser_of(term.user("ann")),
    )
    tree = scale_changes.load_private_scale(hw.competition).targets[1]
    grading.rescale(
        hw, checkpoint_level=scale_changes.make_checkpoint_level(tree, None), rank_bonus=[5, 3, 1]
    )
    gallery.add("grades-scale", organizer.get(hw.url("manage/grades/")))
    gallery.add("grades-to-earn", student.get(hw.url("points/")))
    grading.mark(term, hw, "ann", 7.5, f"Clear plots.\n{NAMES[0]} {NAMES[2]}")
    gallery.add("grades-reports", organizer.get(hw.url("manage/reports/")))
    gallery.add("grades-mark", organizer.get(hw.url(f"manage/reports/{hw.entrant(term.user('ann')).pk}/")))
    reveal(hw)
    gallery.add("grades-preview", form(organizer, hw.url("manage/grades/"), "Preview").send(score_weight=30))
    asked = gallery.add(
        "grades-question", form(organizer, hw.url("manage/grades/"), "Publish the grades").send()
    )
    gallery.add("grades-published", forms.agree(asked))
    gallery.add("grades-own", student.get(hw.url("points/")))
    quiz = grading.quiz(term, "graded-quiz", {"ann": 150, "ed": 320}, title=NAMES[0])
    term.add("graded-next")
    term_changes.plan_override(
        term.course, "cy@example.edu", LONG, excused_from=quiz.competition, by=owner
    ).apply()
    for tail in ("", "weights/", "overrides/", "export/"):
        gallery.add(f"grades-term-{tail[:-1]}", organizer.get(term.url(f"gradebook/{tail}")))


def _teams(gallery, owner):
    term, organizer = Term("moved", by=owner), browser_of(owner)
    hw, ed = term.add("moved-hw"), term.place("ed")
    for who, wrong in [("ann", 50), ("ed", 300)]:
        hw.submit(term.user(who), wrong)
    term.add("moved-next")
    asked = form(organizer, term.url("teams/"), "Move").send(people=term.place("bo").pk, team="Blue")
    gallery.add("moved-course-question", asked)
    page, red = hw.url(f"manage/entrants/{hw.entrant(ed.user).pk}/"), hw.entrant(term.user("ann"))
    asked = gallery.add("moved-question", form(organizer, page, "Show the move").send(to=red.pk))
    gallery.add("moved-into", forms.agree(asked))
    gallery.add("moved-out", organizer.get(page))
    gallery.add("moved-notice", browser_of(ed.user).get(hw.url()))


def _imports(gallery):
    term = Term("imported", by=account("importer"))
    hw, organizer = term.add("imported-hw"), browser_of(term.by)
    staff.appoint(term.course, account("lab.a"), StaffRole.Role.ASSISTANT, sections=["A"], by=None)
    hw.submit(term.user("di"), 200)
    Course("imported-elsewhere").enroll("cy")
    browser_of(term.user("cy"))
    gallery.add("imported-shared", organizer.get(term.url(f"people/{term.place('cy').pk}/")))
    gone = term.place("ed")
    erasure.erase_account(gone.user)
    gallery.add("imported-erased", organizer.get(term.url(f"people/{gone.pk}/")))
    rows = ["ann,Lab 1 and Lab 2,Red", "bo,Lab 1,Blue", "cy,Lab 2,Blue", "ed,Lab 2,", "zed,Lab 1,Red"]
    sent = {"file": file("\n".join(["Login,Section,Team", *rows]).encode()), "domain": "example.edu"}
    gallery.add("imported-preview", organizer.post(term.url("people/import/"), sent, follow=True))
    lone = Course("imported-lone", by=term.by)
    gallery.add("imported-lone-late-days", organizer.get(lone.url("manage/late-days/")))


def _late_days(gallery, owner):
    term, now = Term("late", by=owner), timezone.now()
    term.give_late_days(3, cap=2)
    term.accommodate("ann", hours=48, days=1)
    soon = term.add("late-soon", title=NAMES[0], deadline=now + timedelta(days=2), uses_course_teams=True)
    term.add("late-next", opens_at=now + timedelta(days=9), deadline=now + timedelta(days=30))
    soon.submit(term.user("bo"), 200)
    announcements.post(soon.competition, f"The labels are corrected. {NAMES[2]}", by=owner)
    student, organizer = browser_of(term.user("ann")), browser_of(owner)
    asked = gallery.add("late-question", form(student, soon.url(), "Spend late days").send())
    gallery.add("late-overview", forms.agree(asked))
    gallery.add("late-home", student.get("/"))
    gallery.add("late-calendar", student.post("/account/calendar/"))
    gallery.add("late-front", organizer.get(term.url()))
    gallery.add("late-days", organizer.get(term.url("late-days/")))


def _downtime(gallery, organizer):
    now, hour = timezone.now(), timedelta(hours=1)
    course = Course("asleep", by=organizer, deadline=now - hour)
    course.enroll("sleeper")
    course.competition.downtimes.create(began_at=now - 3 * hour, ended_at=now)
    gallery.add("downtime-dashboard", browser_of(organizer).get(course.url("manage/")))


def _accounts(gallery, owner, settings):
    gallery.walk("visitor", Client())
    gallery.add("visitor-dead-confirmation", Client().get("/accounts/confirm-email/x/"))
    gallery.add("first-password", browser_of(account("passwordless")).get("/accounts/password/set/"))
    organizer = sign_in(with_password(owner).email)
    for name, path in [("home", "/"), ("site", "/site/"), ("create", "/competitions/new/")]:
        gallery.add(f"owner-{name}", organizer.get(path))
    gallery.add("owner-token", organizer.post("/account/tokens/", {"label": "Notebook"}, follow=True))
    gallery.add("link-setup", Client().get(f"/link/{one_time_links.issue_setup()}/"))
    gallery.add(
        "link-sign-in", Client().get(f"/link/{one_time_links.issue_sign_in(account('invited'), by=None)}/")
    )
    course, (_, squatter) = Course("claimed"), squat("unclaimed@example.edu")
    course.enroll("unclaimed")
    gallery.add(
        "link-claim",
        squatter.get(
            f"/link/{one_time_links.issue_invitation(course.competition.course.roster.get(), by=None)}/"
        ),
    )

    organizer.post("/accounts/reauthenticate/", {"password": PASSWORD})
    gallery.add("owner-no-backup", organizer.get("/site/backups/"))
    with tempfile.TemporaryDirectory() as folder, override_settings(DATA_DIR=Path(folder)):
        site_backups.new_backup(is_daily=False).path.touch()
        (daily := site_backups.new_backup(is_daily=True).path).mkdir()
        (daily / site_backups.TABLES).touch()
        gallery.add("owner-backups", organizer.get("/site/backups/"))
    activate = "/accounts/2fa/totp/activate/"
    key = re.search(r"<code>(\w+)</code>", gallery.add("mfa-activate", organizer.get(activate)).text)[1]
    code = format_hotp_value(hotp_value(key, int(timezone.now().timestamp()) // 30))
    gallery.add("mfa-codes", organizer.post(activate, {"code": code}, follow=True))
    gallery.add("mfa-reauthenticate", organizer.get("/accounts/2fa/reauthenticate/"))
    gallery.add("mfa-generate", organizer.get("/accounts/2fa/recovery-codes/generate/"))
    gallery.add("mfa-deactivate", organizer.get("/accounts/2fa/totp/deactivate/"))
    gallery.add("mfa-authenticate", sign_in(owner.email).get("/accounts/2fa/authenticate/"))

    give_mail(settings)
    sent = {"name": "Made Up", "email": "mailed@example.edu", "password1": PASSWORD}
    gallery.add("mail-code", Client().post("/accounts/signup/", sent, follow=True))
    gallery.add("mail-reset", Client().get("/accounts/password/reset/"))
    gallery.add("mail-reset-expired", Client().get("/accounts/password/reset/key/1-x/"))
    gallery.add("mail-reset-done", Client().get("/accounts/password/reset/done/"))
    _mail_trouble(gallery, owner)


def _mail_trouble(gallery, owner):
    course, organizer = Course("mailed", by=owner), browser_of(owner)
    people = [course.enroll(f"reader{number}") for number in range(4)]
    announcements.post(course.competition, "The test set has ten more rows.", by=owner)
    organizer.post(course.url("manage/people/invitations/send/"))
    refusal = str(smtp.NotSent(smtp.Cause.ADDRESS, "code 550 5.1.1"))
    for user, outcome in zip(people, [{"sent_at": timezone.now()}, {"failure": refusal}], strict=False):
        mail.list_emails_to(user).update(due_at=None, **outcome)
    mail_server_state.record_failure(smtp.NotSent(smtp.Cause.BUSY, "code 421"))
    gallery.add("mail-slow", organizer.get(course.url("manage/announcements/")))
    mail_server_state.record_failure(smtp.NotSent(smtp.Cause.PASSWORD, "code 535 5.7.139"))
    for name, tail in [
        ("announcements", "announcements/"),
        ("invitations", "people/invitations/"),
        ("dashboard", ""),
    ]:
        gallery.add(f"mail-failing-{name}", organizer.get(course.url(f"manage/{tail}")))
    for name, address in [("sign-up", "unmailed@example.edu"), ("code", people[2].email)]:
        typed = {"name": "Made Up", "email": address, "password1": PASSWORD}
        gallery.add(f"mail-failing-{name}", Client().post("/accounts/signup/", typed, follow=True))
    gallery.add("mail-failing-reset", Client().get("/accounts/password/reset/done/"))
    mail_server_state.record_success()


def _errors(gallery, demo):
    gallery.add(
        "error-wrong-password", Client().post("/accounts/login/", {"login": "x@example.edu", "password": "x"})
    )
    gallery.add("error-refusal", browser_of(demo.student).get("/competitions/warm-up/manage/"))
    gallery.add("error-404", Client().get("/nowhere/"))
    gallery.add("error-unknown-address", Client().get("/", headers={"Host": "board.example.edu"}))
    gallery.add("error-csrf", Client(enforce_csrf_checks=True).post("/accounts/login/"))
    for name in ("403", "429", "500"):
        gallery.pages[f"error-{name}"] = render_to_string(f"{name}.html")
        gallery.templates.add(f"{name}.html")
