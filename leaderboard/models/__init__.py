"""Fields and constraints. The rules live in `leaderboard.domain`.

The models in `sealed` are registered here but not exported: see that module.
"""

from leaderboard.models import sealed as _sealed
from leaderboard.models.accounts import ApiToken, OneTimeLink, User
from leaderboard.models.audit import AuditRecord
from leaderboard.models.competitions import (
    Announcement,
    Benchmark,
    Competition,
    DataFile,
    DescriptionImage,
    Holdout,
    LayoutFile,
)
from leaderboard.models.courses import Course, StaffRole, Student
from leaderboard.models.downtime import Downtime, Heartbeat
from leaderboard.models.entrants import Entrant, FormerMembership, MergeOffer, Participation
from leaderboard.models.finals import Final
from leaderboard.models.form_receipts import FormReceipt
from leaderboard.models.grades import (
    BoardTarget,
    PointLevel,
    PointScale,
    Publication,
    TermOverride,
)
from leaderboard.models.hand_ins import HandIn, Reproduction
from leaderboard.models.ladders import Ladder, LadderEvent, Standing
from leaderboard.models.linking import (
    BrowserCharge,
    Decision,
    Desk,
    Link,
    Notice,
    Pooling,
    Reply,
    ReviewQueueEntry,
    SharedPlace,
    Signal,
    Similarity,
    UploadSummary,
)
from leaderboard.models.lms import (
    LmsColumn,
    LmsCourse,
    LmsGrade,
    LmsIdentity,
    LmsInvitation,
    LmsKey,
    LmsLaunch,
    LmsMember,
    LmsPlatform,
)
from leaderboard.models.outbox import Letter
from leaderboard.models.refusal_counts import RefusalTally
from leaderboard.models.studies import SharedPostMortem, Study
from leaderboard.models.submissions import Arrival, Backlog, Charge, Grant, GrantHolder, Submission
from leaderboard.models.subscriptions import Subscription
