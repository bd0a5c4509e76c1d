"""What ties accounts together, and what was decided about it."""

from django.db import models
from django.utils import timezone

from leaderboard.models.accounts import User
from leaderboard.models.competitions import Competition
from leaderboard.models.courses import Student
from leaderboard.models.submissions import Submission


class Signal(models.Model):
    """Something that an account has used, as a keyed hash. Like accounts, signals are site-wide."""

    class Kind(models.TextChoices):
        BROWSER = "browser"
        ADDRESS = "address"
        AGENT = "agent"
        PROGRAM = "program"  # an installation of the client

    user = models.ForeignKey(User, models.CASCADE, related_name="signals", db_index=False)
    kind = models.CharField(max_length=7, choices=Kind)
    digest = models.CharField(max_length=32, db_index=True)
    within = models.JSONField(default=list)  # an address's wider networks, hashed too
    first_at = models.DateTimeField()
    last_at = models.DateTimeField(db_index=True)  # to the day

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "digest"], name="one_signal_an_account")]


class Desk(models.Model):
    """A competition's review desk: its one setting, and how far the background review has come."""

    competition = models.OneToOneField(Competition, models.CASCADE, primary_key=True, related_name="desk")
    holds = models.BooleanField(default=True)
    revision = models.PositiveBigIntegerField(default=0)
    uploads = models.PositiveIntegerField(default=0)  # how many the review has taken in
    claimed_until = models.DateTimeField(null=True)
    purged_at = models.DateTimeField(null=True)


class Trail(models.Model):
    """An account in a competition, as the review follows it."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="trails", db_index=False)
    student = models.ForeignKey(Student, models.CASCADE, related_name="trails")
    has_changed = models.BooleanField(default=True)
    revision = models.PositiveBigIntegerField(default=0)  # the desk's, when the last change was taken in
    weigh_at = models.PositiveIntegerField(default=0)  # due once the desk has this many uploads

    class Meta:
        constraints = [models.UniqueConstraint(fields=["competition", "student"], name="one_trail_a_student")]
        indexes = [
            models.Index(fields=["competition"], condition=models.Q(has_changed=True), name="changed_trails"),
            models.Index(fields=["competition", "revision"], name="trail_revisions"),
            models.Index(fields=["competition", "weigh_at"], name="due_trails"),
        ]


class Trace(models.Model):
    """What the review knows of one upload."""

    submission = models.OneToOneField(Submission, models.CASCADE, primary_key=True, related_name="trace")
    competition = models.ForeignKey(Competition, models.CASCADE, related_name="traces", db_index=False)
    habits = models.CharField(max_length=32)
    took_first_slot = models.BooleanField()
    took_last_slot = models.BooleanField()
    sketch = models.BinaryField(null=True)  # made in the background

    class Meta:
        indexes = [models.Index(fields=["competition"], condition=models.Q(sketch=None), name="unsketched")]


class Spending(models.Model):
    """The browser whose quota an upload drew on. For one sent by token, that is a browser of its sender's."""

    submission = models.OneToOneField(Submission, models.CASCADE, primary_key=True, related_name="spending")
    browser = models.CharField(max_length=32, db_index=True)
    is_remote = models.BooleanField(default=False)  # by token, from a network that the account came to later
    layout = models.CharField(max_length=32, blank=True)  # a hash of how the file is written
    forget_at = models.DateTimeField(null=True)  # once its sender is erased: the end of its period

    class Meta:
        indexes = [
            models.Index(fields=["forget_at"], condition=models.Q(forget_at__isnull=False), name="to_forget")
        ]


class SharedPlace(models.Model):
    """A lab machine or a campus range, which is evidence of nothing."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="shared_places")
    name = models.CharField(max_length=80)
    browser = models.CharField(max_length=32, blank=True)
    network = models.CharField(max_length=50, blank=True)


class Declaration(models.Model):
    """One account's word that another address is theirs too."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="declarations")
    address = models.EmailField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "user", "address"], name="declared_once")
        ]


class Case(models.Model):
    """Accounts that links connect. Its fields sum those links up, for the queue."""

    class Strength(models.IntegerChoices):
        SUGGESTIVE = 1
        STRONG = 2
        CERTAIN = 3

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="cases")
    opened_at = models.DateTimeField(default=timezone.now)
    is_open = models.BooleanField(default=True)
    is_quiet = models.BooleanField(default=False)  # between people known to be distinct
    strength = models.PositiveSmallIntegerField(choices=Strength, default=Strength.SUGGESTIVE)
    weight = models.FloatField(default=0)


class Link(models.Model):
    """Two accounts that may be one person. `first` has the lower id."""

    class State(models.TextChoices):
        OPEN = "open"
        DISMISSED = "dismissed"
        POOLED = "pooled"
        DISQUALIFIED = "disqualified"

    class Ground(models.TextChoices):
        """A reason that stands however the evidence is weighed."""

        MAILBOX = "mailbox", "Both addresses lead to one mailbox."
        ROSTER = "roster", "The roster lists both under the same name and the same ids."
        DECLARED = "declared", "Each account says that the other is theirs."
        COURSE = "course", "They were pooled in another competition of this course."
        HOLD = "hold", "They share a browser, and together went past one quota."
        BY_HAND = "by_hand", "An organizer linked them by hand."

    CERTAIN = (Ground.MAILBOX, Ground.ROSTER, Ground.DECLARED, Ground.COURSE)

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="links", db_index=False)
    case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="links")
    first = models.ForeignKey(Student, models.PROTECT, related_name="+")
    second = models.ForeignKey(Student, models.PROTECT, related_name="+")
    state = models.CharField(max_length=12, choices=State, default=State.OPEN)
    ground = models.CharField(max_length=8, choices=Ground, blank=True)
    browser = models.CharField(max_length=32, blank=True)  # of a hold
    findings = models.JSONField(default=list)
    dismissed_kinds = models.JSONField(default=list)  # of evidence and grounds

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "first", "second"], name="one_link_a_pair"),
            models.CheckConstraint(condition=models.Q(first__lt=models.F("second")), name="link_in_order"),
        ]

    @property
    def pair(self) -> tuple[int, int]:
        return self.first_id, self.second_id

    @property
    def has_dismissed_ground(self) -> bool:
        """Whether it rests on a certain ground that has been dismissed."""
        return self.ground in self.CERTAIN and self.ground in self.dismissed_kinds


class Likeness(models.Model):
    """One of a competition's most alike pairs of accounts. It bears on nothing. `first` has the lower id."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="likenesses", db_index=False)
    first = models.ForeignKey(Student, models.CASCADE, related_name="+")
    second = models.ForeignKey(Student, models.CASCADE, related_name="+")
    weight = models.FloatField()
    findings = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "first", "second"], name="one_likeness_a_pair")
        ]

    @property
    def pair(self) -> tuple[int, int]:
        return self.first_id, self.second_id


class Decision(models.Model):
    """What was done about one account. It stands until another decision undoes it."""

    class Action(models.TextChoices):
        HOLD = "hold", "Put on hold"
        LIFT = "lift", "Hold lifted"
        LINK = "link", "Linked by hand"
        VERIFY = "verify", "Asked to verify"
        DISMISS = "dismiss", "Dismissed"
        POOL = "pool", "Pooled"
        DISQUALIFY = "disqualify", "Disqualified"
        UNDO = "undo", "Undone"

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="decisions")
    action = models.CharField(max_length=10, choices=Action)
    account = models.ForeignKey(Student, models.PROTECT, related_name="+")
    other = models.ForeignKey(Student, models.PROTECT, null=True, related_name="+")
    undoes = models.OneToOneField("self", models.PROTECT, null=True, related_name="undo")
    origin = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+"
    )  # elsewhere in the course
    reason = models.CharField(max_length=500)  # for staff
    message = models.TextField(max_length=2000, blank=True)  # for the student
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # null: the site
    at = models.DateTimeField(default=timezone.now)
    links = models.ManyToManyField(Link, related_name="decisions")
    unscored = models.ManyToManyField(Submission, related_name="+")
    found = models.JSONField(default=dict)  # by link: the `state` and the `kinds` of evidence that it had
    excluded_at = models.DateTimeField(null=True)  # of the exclusion that a disqualification made or shares

    @property
    def replies(self) -> list["Reply"]:
        return [reply for notice in self.notices.all() for reply in notice.replies.all()]


class Notice(models.Model):
    """A decision, as told to someone whom it affects."""

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="notices")
    student = models.ForeignKey(Student, models.PROTECT, related_name="notices")
    is_read = models.BooleanField(default=False)
    needs_mail = models.BooleanField(default=False, db_index=True)


class Reply(models.Model):
    notice = models.ForeignKey(Notice, models.CASCADE, related_name="replies")
    text = models.TextField(max_length=2000)
    at = models.DateTimeField(default=timezone.now)
    is_read = models.BooleanField(default=False)
