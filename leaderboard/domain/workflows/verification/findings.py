"""What one check has found."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from leaderboard.processes.persistent_child import Unavailable
from leaderboard.storage import StoreUnavailable
from leaderboard.tables import BadFile


@dataclass
class Check:
    title: str
    noun: str  # what `examined` counts
    examined: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what could not be checked, for a legitimate reason

    def compare(self, what: str, recorded: Mapping[str, object], expected: Mapping[str, object]) -> None:
        differences = [
            f"{name.removesuffix('_id').replace('_', ' ')} is {recorded[name]}, and should be {value}"
            for name, value in expected.items()
            if recorded[name] != value and not _is_close(recorded[name], value)
        ]
        if differences:
            self.problems.append(f"{what}: {'; '.join(differences)}.")

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """A missing or damaged file is a finding, and the check goes on with the next thing."""
        try:
            yield
        except StoreUnavailable:
            raise
        except Unavailable as error:
            self.problems.append(f"{what}: {error}")
        except FileNotFoundError:
            self.problems.append(f"{what}: a stored file is missing.")
        except (OSError, ValueError, EOFError, IndexError, BadFile) as error:
            # Only the type, since a message may quote the labels.
            self.problems.append(f"{what}: a stored file cannot be read ({type(error).__name__}).")


def _is_close(one: object, other: object) -> bool:
    """Another processor may sum in another order."""
    are_floats = isinstance(one, float) and isinstance(other, float)
    return are_floats and math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-15)  # type: ignore[arg-type]
