"""A seeded walk through a term, which the site and a slow and obvious model both take."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.steps", f"{__name__}.walk")
