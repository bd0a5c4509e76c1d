"""Reads each sentence of the audit log once, for the people, the reasons and the settings in it."""

import re
from datetime import datetime

from django.db import migrations

ADDRESS = r"[^\s,;:“”()]+@[^\s,;:“”()]*\w"
DELETED = re.compile(r"(?:In ((?:the course )?[-\w]+), since deleted: )+")
SETTING = r"(?:the description|([a-z ]+) from “(.*?)” to “(.*?)”)"
CHANGE = re.compile(rf"(?:^Changed |; ){SETTING}(?=; the description|; [a-z ]+ from “|\.\Z)", re.DOTALL)
PART = re.compile(
    r"(?P<entrant>“(?:(?!“).)*?” \(entrant (?P<id>\d+)\))|(?<=submission )(?P<submission>\d+)"
    rf"|“(?P<quoted>[^“”]*)”|(?P<address>{ADDRESS})|[{{}}]"
)
# What comes before the words that someone typed, by action.
BEFORE_TYPED = {
    "exclude": r".*?\(entrant \d+\): ",
    "case": rf".*?{ADDRESS}\. ",
    **dict.fromkeys(
        ["override_points", "excuse", "override_total", "pool", "announce", "withdraw_announcement"], ".*?: "
    ),
}
QUOTES_DETAILS = {"amend_place", "match_lms", "part_lms"}
QUOTES_ENTRANTS = {"approve_merge", "decline_merge"}
WORDS = {"True": True, "False": False, "None": None}


def read_sentences(apps, schema_editor):
    records, students, users, competitions = (
        apps.get_model("leaderboard", name).objects
        for name in ("AuditRecord", "Student", "User", "Competition")
    )
    course_of = dict(competitions.values_list("pk", "course"))
    people = {(None, email): {"@user": pk} for pk, email in users.values_list("pk", "email")}
    for pk, course, email in students.order_by("is_listed").values_list("pk", "course", "email"):
        people[course, email] = {"@student": pk}
    # Latest first, so that a change of address is known before the records that have the old one.
    ids = list(records.order_by("-pk").values_list("pk", flat=True))
    for start in range(0, len(ids), 500):
        batch = list(records.filter(pk__in=ids[start : start + 500]).order_by("-pk"))
        for record in batch:
            _read(record, course_of.get(record.competition_id, record.course_id), people)
        records.bulk_update(batch, ["template", "data", "deleted_from"], batch_size=100)


def _read(record, course, people):
    sentence, data = record.template, record.data
    if deleted := DELETED.match(sentence):
        record.deleted_from, sentence = deleted[1], sentence[deleted.end() :]
    if record.action == "change_settings":
        record.template = "Changed {changes}."
        data["changes"] = [_change(*each.groups()) for each in CHANGE.finditer(sentence)]
        return

    def person(address):
        return people.get((course, address)) or people.get((None, address)) or {"@address": address}

    def field(found):
        if found["submission"] and record.action == "undo_refund":
            data["submission"] = int(found["submission"])
            return "{submission}"
        name, quoted = f"part{len(data)}", found["quoted"]
        if found["entrant"]:
            data[name] = {"@entrant": int(found["id"])}
        elif found["address"]:
            data[name] = person(found["address"])
        elif quoted is not None and record.action in QUOTES_DETAILS:
            data[name] = {"@template": "“{detail}”", "detail": {"@personal": quoted}}
        elif quoted is not None and record.action in QUOTES_ENTRANTS:
            data[name] = _entrant(record, quoted)
        else:
            return found[0].replace("{", "{{").replace("}", "}}")
        return f"{{{name}}}"

    if record.action == "amend_place" and (moved := re.search("Address “(.*?)” became “(.*?)”", sentence)):
        people[course, moved[1]] = person(moved[2])
    before = BEFORE_TYPED.get("case" if record.action.startswith("case_") else record.action)
    if before and (own := re.match(before, sentence)):
        data["reason"] = sentence[own.end() :]
        record.template = PART.sub(field, own[0]) + "{reason}"
    else:
        record.template = PART.sub(field, sentence)


def _entrant(record, name):
    if record.competition_id:
        named = record.competition.entrants.filter(name=name, created_at__lte=record.at)
        if entrant := named.order_by("pk").last():
            return {"@entrant": entrant.pk}
    return {"@template": "“{text}”", "text": name}


def _change(label, old, new):
    if label is None:
        return {"@template": "the description", "setting": "description"}
    return {
        "@template": "{label} from “{old}” to “{new}”",
        "setting": label.replace(" ", "_"),
        "label": label,
        "old": old if label == "title" else _value(old),
        "new": new if label == "title" else _value(new),
    }


def _value(text):
    if re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+[-+][\d:]+", text):
        return {"@time": datetime.fromisoformat(text).isoformat()}
    return WORDS.get(text, text)


class Migration(migrations.Migration):
    dependencies = [("leaderboard", "0037_audit_data")]

    operations = [migrations.RunPython(read_sentences)]
