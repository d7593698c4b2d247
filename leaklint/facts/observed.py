"""What only the data shows. A watched run adds these facts to its trace. They hold names and counts, never a value."""

from __future__ import annotations

from typing import Literal, NamedTuple

from leaklint.facts.sites import Event, Fact, Site
from leaklint.facts.trace import Use

# Columns that the watcher derives: which of the stacked tables a row is from, and `scan07` of `scan07_3.png`.
PIECE, STEM = "#piece", "#stem"


class ColumnOrigin(NamedTuple):
    name: str  # `#3` for the column at that position of a table without names
    path: str = ""  # of the file that holds it
    loaded: Site | None = None
    dropped: Site | None = None


class Observation(Fact):
    """About the rows of one evaluation."""

    use: Use


class SharedEntities(Observation):
    column: ColumnOrigin
    shared: int  # of the held-out entities, those that have training rows too
    held_out: int
    matters: bool  # a row is much harder to predict without its entity's other rows


class MixedTime(Observation):
    column: ColumnOrigin | None  # without one, the table's own order is the time
    earlier: int  # held-out rows that come before some training row
    held_out: int
    autocorrelation: float  # of the target
    is_dated: bool
    matters: bool


class SharedWindows(Observation):
    """Held-out rows hold a stretch of a series that a training row holds too."""

    shared: int
    held_out: int


class Duplicates(Observation):
    copies: int
    held_out: int
    are_exact: bool


class PartlyTrained(Observation):
    """Some of the scored rows are the very rows that the model was fitted on, and the others are not."""

    trained: int
    scored: int


class Proxy(Observation):
    column: ColumnOrigin
    unexplained: float  # the share of the target's variation that it leaves
    by_absence: bool  # it is enough to know whether it is missing
    partners: tuple[ColumnOrigin, ...] = ()  # with which its sum or product is the target


class PooledStatistic(Observation):
    """Features bear the mark of a statistic over the training and the held-out rows together."""

    kind: Literal["standardised", "scaled to a range", "filled with a mean", "mean target"]
    columns: int


class Measured(Fact):
    """The user's own model was fitted again, as it was evaluated and without the leak."""

    observation: Observation
    metric: str
    as_split: float
    honest: float
    model: str
    models: int  # that were measured, of which this one changes most


class NotFollowed(Event):
    """The model `what` was used, and the watcher cannot say on which rows."""

    reason: str
