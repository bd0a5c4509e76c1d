"""Canvas, Moodle and their kind, through LTI 1.3. docs/reference/lms.md has the rules.

pylti1p3next speaks the protocol. It is a young fork, so its version is capped. This package adds single-use nonces,
checks of expiry and audience, separate tokens for each client, and timeouts.
"""
