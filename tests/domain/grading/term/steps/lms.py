"""Canvas says who is who. Its messages are made here: `tests/lms/` has the protocol."""

from unittest import mock

from leaderboard.domain.lms import class_lists, drop_students, identities, lti_messages, members, sign_in
from leaderboard.domain.lms.launches import Launch
from leaderboard.models import LmsLaunch, LmsPlatform
from tests.domain.grading.term.steps import Did, nobody, step, the_person
from tests.domain.grading.term.steps.accounts import free_place
from tests.domain.grading.term.steps.roster import ON_GOING, follow_roster, has_room, on_roster

PLACE = {"deployment": "1", "context": "term", "is_canvas": True, "members_url": "/members"}


def connection(term):
    if not term.lms:
        platform = LmsPlatform.objects.create(name="Canvas", issuer="canvas")
        term.lms = platform.courses.create(course=term.course, **PLACE)
    return term.lms


def described(term, person):
    """With the roster's id, and no address."""
    subject = term.subjects.setdefault(person, f"subject{term.next_number()}")
    ids = {"canvas": str(person.number)}
    return lti_messages.Person(subject, lti_messages.Role.STUDENT, f"Student {person.number}", "", ids)


def is_known_there(term, person):
    return term.other and person.is_listed and (person.has_id or person.is_matched)


def come_back(term, people):
    """Those whom a class list had dropped. Returns who has moved."""
    back = [each for each in people if term.subjects[each] in term.leavers]
    term.leavers -= {term.subjects[each] for each in back}
    return follow_roster(term, on_roster(term) + back) if back else []


@step(3, is_known_there, the_person, *ON_GOING)
def launch(term, person):
    """Whoever is asked either signs in to the account that has their place, or goes on in a new one."""
    platform, who, holder = connection(term).platform, described(term, person), term.accounts[person]
    unsaid = dict.fromkeys(
        ["title", "says_framed", "competition", "columns_url", "column_url", "picking"], ""
    )
    click = Launch("", LmsLaunch(platform=platform), lti_messages.Message(who, **PLACE, **unsaid))
    is_theirs = holder is None or holder == identities.find_account(platform, who.subject)
    code = term.refusal(sign_in.resolve_account, click, holder)
    come_back(term, [person])
    assert code == ("dropped" if person.is_off_roster else None)
    if code:
        return code
    account, outcome = term.answer, "again"
    if holder is None and isinstance(account, sign_in.PossibleAccount):
        assert not account.may_join
        assert term.accounts[person], "Only a return to the roster gives a free place an account."
        return launch(term, person)
    if not is_theirs:
        assert account == sign_in.PossibleAccount(may_join=True, may_go_on=True)
        signs_in = term.random.random() < 0.3 and not holder.lms_identities.exists()
        account = sign_in.resolve_account(click, holder, join=signs_in, go_on=not signs_in)
        assert (account == holder) == signs_in
        outcome = "signed_in" if signs_in else "done"
    assert account == identities.find_account(platform, who.subject)
    person.is_matched = person.has_id = True
    term.sign_in(person, account)
    return outcome


def can_be_listed(term, person):
    return is_known_there(term, person) and all(is_known_there(term, each) for each in on_roster(term))


@step(1, can_be_listed, nobody, *ON_GOING)
def read_class_list(term, person):
    """It drops only those whom it has had before, once. If they are many, the organizer agrees."""
    known = [each for each in term.model.people if is_known_there(term, each)]
    people = [each for each in known if each is person or term.random.random() < 0.8]
    with mock.patch.object(
        class_lists, "fetch_members", return_value=[described(term, each) for each in people]
    ):
        class_lists.read_class_list(connection(term), by=None)
    if drop_students.find_leavers(term.lms):
        drop_students.plan_leavers(term.lms, drop=True, by=None).apply()
    for each in people:
        each.is_matched = each.has_id = True
    back, lacking = come_back(term, people), [each for each in on_roster(term) if each not in people]
    gone = [each for each in lacking if each.is_matched and term.subjects[each] not in term.leavers]
    term.leavers |= {term.subjects[each] for each in gone}
    return Did(also=back + follow_roster(term, set(on_roster(term)) - set(gone)))


def can_be_parted(term, person):
    return person.is_matched and (has_room(term, person) or not term.model.has_work(person))


@step(1.5, can_be_parted, the_person, *ON_GOING)
def part_match(term, person):
    """“Not the same person”. Whoever has taken part keeps that, on a place of their own."""
    member, rows = term.lms.members.get(subject=term.subjects[person]), term.course.students.count()
    account, has_taken_part = (
        identities.find_account(term.lms.platform, member.subject),
        term.model.has_taken_part(person),
    )
    code = term.refusal(members.unmatch, member, by=None)
    is_own = account is not None and account.email == person.address
    assert code == ("own_place" if is_own else None)
    if code:
        return code
    if term.course.students.count() == rows:
        person.is_matched = False
        del term.subjects[person]
        if account and account == term.accounts[person]:
            assert not has_taken_part
            term.accounts[person] = None
        return "done"
    assert has_taken_part is not False
    place = free_place(term, person)
    place.is_matched, person.is_matched, person.is_off_roster = False, True, False
    return Did(also=[place])
