"""Students send files, and choose which are graded."""

from leaderboard.domain.grading.step1_choose_files import picks
from leaderboard.domain.scoring import scorer
from leaderboard.domain.scoring.uploads import Upload
from leaderboard.domain.workflows import admission
from leaderboard.models import Submission
from leaderboard.models.compiled_queries import compiled
from tests.domain.grading.term import model
from tests.domain.grading.term.invariants import a_pool_has_one_quota, pooled_accounts_are_one_person
from tests.domain.grading.term.steps import signed_in, step, the_team
from tests.domain.grading.term.term import ROWS, flipped


@compiled
def releases(pk):
    return Submission.objects.filter(pk=pk, climbed=True).values_list("released_score", flat=True)


def new_predictions(term):
    half, some = ROWS // 2, term.random.randrange
    return flipped(term.model.truth, {*range(some(half // 2)), *range(half, half + some(half // 2))})


def old_or_new_predictions(term, person):
    own = sorted(person.uploads, key=lambda upload: upload.id)
    return term.random.choice(own).predictions if own else new_predictions(term)


def send(term, person, predictions, **options):
    data = "id,target\n" + "".join(f"{row},{label}\n" for row, label in enumerate(predictions))
    upload = Upload(data.encode(), received_at=term.now, **options)
    return term.refusal(admission.submit, term.competition, term.accounts[person], upload)


@step(22, signed_in, the_team, a_pool_has_one_quota, pooled_accounts_are_one_person)
def upload(term, person, predictions=None):
    predictions = predictions or new_predictions(term)
    earlier = term.model.sent_before(person, predictions, lambda each: not each.is_entry)
    regular, grants = term.model.slots(person, term.now)
    expected = None if earlier or regular or grants else "quota_exceeded"
    code = send(term, person, predictions)
    assert code == (term.model.why_not_send(person, term.now) or expected)
    if code:
        return code
    pk = term.answer.submission.pk
    assert term.answer.is_new == (earlier is None)
    sent = term.uploads.setdefault(pk, model.Upload(pk, predictions, term.now, person))
    term.model.receive(person, sent)
    if earlier:
        return "again"
    sent.grant = None if regular else grants[0]
    scorer.score_queued(term.entrant(person).pk)
    sent.release = max(releases(pk), default=0)
    return "climbed" if sent.release else "stayed"


@step(5, signed_in, the_team, a_pool_has_one_quota, pooled_accounts_are_one_person)
def resend(term, person):
    return upload(term, person, old_or_new_predictions(term, person))


@step(12, signed_in, the_team, pooled_accounts_are_one_person)
def final_entry(term, person):
    is_old, is_late = term.random.random() < 0.25, term.now >= term.model.own_deadline(person)
    predictions = old_or_new_predictions(term, person) if is_old else new_predictions(term)
    earlier = term.model.sent_before(
        person, predictions, lambda each: term.model.is_late(person, each) == is_late
    )
    rivals = term.model.rivals(person, earlier, earlier.was_late if earlier else is_late)
    out = term.random.choice([None, *rivals])
    code = send(term, person, predictions, is_final_entry=True, ask_which=True, replace=out and out.id)
    expected = "which_final" if rivals and not out else None
    assert code == (term.model.why_not_send(person, term.now, in_grace=True) or expected)
    if code:
        return code
    pk = term.answer.submission.pk
    assert term.answer.is_new == (earlier is None)
    entry = term.uploads.setdefault(pk, model.Upload(pk, predictions, term.now, person, True, is_late))
    term.model.receive(person, entry)
    term.model.pick(person, entry, out)
    return "replaced" if out else "late" if is_late else "kept"


def candidates(term, person):
    return sorted(model.sent_by(term.model.graded_together(person)), key=lambda upload: upload.id)


def has_sent(term, person):
    return signed_in(term, person) and person.uploads and term.model.is_ranked(person)


@step(8, has_sent, the_team, pooled_accounts_are_one_person)
def swap(term, person):
    """Presses one of the buttons that the page offers."""
    picked = term.model.picked(person)
    page = picks.get_selection(term.competition, term.entrant(person), term.student(person))
    shown = term.model.graded(person) if term.model.is_revealed else picked
    assert set(page.ids) == {upload.id for upload in shown}
    assert page.is_open == (not term.model.why_not_send(person, term.now))
    if not (
        others := [each for each in candidates(term, person) if each not in picked and not each.was_late]
    ):
        return "all_picked"
    new = term.random.choice(others)
    rivals = term.model.rivals(person, new, False)
    assert term.model.is_revealed or bool(page.places_left) != bool(rivals)
    out = term.random.choice(rivals or [None])
    code = term.refusal(
        picks.swap_pick, term.competition, term.accounts[person], put_in=new.id, take_out=out and out.id
    )
    assert code == term.model.why_not_send(person, term.now)
    if not code:
        term.model.pick(person, new, out)
    return code or "done"


@step(5, signed_in, the_team, pooled_accounts_are_one_person)
def choose(term, person):
    own = candidates(term, person)
    picked = term.random.sample(own, term.random.randint(0, min(len(own), term.model.places)))
    code = term.refusal(
        picks.set_picks, term.competition, term.accounts[person], [each.id for each in picked]
    )
    assert code == term.model.why_not_send(person, term.now)
    if not code:
        term.model.choose(person, picked)
    return code or "done"
