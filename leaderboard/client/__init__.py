"""A participant's client, for notebooks and scripts. It imports neither Django nor numpy."""

from ._client import Client
from ._errors import ClientError, Problem
from ._records import Check, Competition, Download, Final, Quota, Row, Submission

__all__ = [
    "Check",
    "Client",
    "ClientError",
    "Competition",
    "Download",
    "Final",
    "Problem",
    "Quota",
    "Row",
    "Submission",
]
