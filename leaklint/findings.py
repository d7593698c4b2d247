"""What the analysis reports: plain data that every interface shares."""

from enum import IntEnum
from typing import Literal, NamedTuple, get_args

from leaklint.catalog import UNCHECKED_CODES

Severity = Literal["note", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
Role = Literal[
    "fit", "statistic", "resample", "feature", "evidence", "split", "choice", "score", "call", "cause", "load", "step"
]
Missing = Literal["step", "rows", "split", "model", "evaluation", "certainty", "caller", "training"]
Verdict = Literal["sound", "leaky", "not-followed"]
# In a finding of these rules, a related place with one of these roles is a further step that leaks into the split.
CHAIN_CODES = frozenset({"LK101", "LK102", "LK103", "LK501"})
STEP_ROLES = frozenset({"fit", "statistic", "resample"})


def rank(severity: Severity) -> int:
    return SEVERITIES.index(severity)


class Place(NamedTuple):
    """A labelled span of source. Lines and columns count code points from 1; the end column is exclusive.

    In an `.ipynb` file, `cell` counts from 1 and the lines count within that cell.
    """

    path: str  # absolute
    line: int
    column: int
    end_line: int
    end_column: int
    cell: int | None = None
    label: str = ""
    role: Role = "cause"

    @property
    def span(self) -> tuple[str, int, int, int, int, int | None]:
        """Where it is, whatever is said of it."""
        return self[:6]


class Finding(NamedTuple):
    code: str
    severity: Severity
    message: str
    help: str
    place: Place
    related: tuple[Place, ...] = ()
    measured: str = ""  # what `run --measure` found the leak to cost

    @property
    def full_message(self) -> str:
        """For formats that have one text for a finding."""
        return f"{self.message}. Measured: {self.measured}" if self.measured else self.message

    @property
    def places(self) -> tuple[Place, ...]:
        return (self.place, *self.related)

    @property
    def steps(self) -> tuple[Place, ...]:
        """The places that each leak on their own."""
        further = (place for place in self.related if self.code in CHAIN_CODES and place.role in STEP_ROLES)
        return (self.place, *further)

    @property
    def is_unchecked(self) -> bool:
        return self.code in UNCHECKED_CODES

    def fails(self, fail_on: Severity) -> bool:
        """Unchecked code may hold a leak of any severity."""
        return self.is_unchecked or rank(self.severity) >= rank(fail_on)


class Story(NamedTuple):
    """One evaluation, from the loading of its rows to its score."""

    title: str
    steps: tuple[Place, ...]
    leaks: tuple[Finding, ...] = ()
    lost: Finding | None = None  # at the place where the trail ends
    lost_call: str | None = None
    missing: Missing | None = None  # what the trail lacks

    @property
    def place(self) -> Place:
        return self.steps[-1]

    @property
    def verdict(self) -> Verdict:
        return _verdict(bool(self.leaks), bool(self.lost))


class Detail(IntEnum):
    """How much is said of each evaluation. Places are costly, so they are found only on request."""

    COUNT = 0
    LOST_TRAILS = 1  # LK004
    STORIES = 2


class Outcome(NamedTuple):
    """One evaluation, as far as a count needs it."""

    function: str | None  # that was run with unknown arguments to find it
    codes: tuple[str, ...]  # of the leaks that spoil it
    is_lost: bool
    story: Story | None = None

    @property
    def verdict(self) -> Verdict:
        return _verdict(bool(self.codes), self.is_lost)


def _verdict(leaks: bool, is_lost: bool) -> Verdict:
    return "leaky" if leaks else "not-followed" if is_lost else "sound"


class Analysis(NamedTuple):
    """The result of interpreting one file as a program. Functions are named `path::qualified.name`."""

    findings: tuple[Finding, ...]
    # Findings that come from running a function of this file with unknown arguments, by function.
    # They give way to the findings in context when another program calls that function.
    assumed: tuple[tuple[str, Finding], ...] = ()
    # The functions of other files that this program calls.
    called: tuple[str, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    # The entries of the config's `models` and `data` that it met, each as table and key.
    config_used: tuple[tuple[str, str], ...] = ()
