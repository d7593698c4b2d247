"""The trace: what a program did to its rows. It is frozen, only ever appended to, and can be pickled."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple

from leaklint.facts.columns import Columns
from leaklint.facts.conditions import ALWAYS, Conditions
from leaklint.facts.marks import NO_MARKS, Marks
from leaklint.facts.rows import Filter, Rows, SetRole, Source, Split
from leaklint.facts.sites import Event, Fact, Loop, Site

Channel = Literal["printed", "logged", "tracked", "plotted", "saved", "returned", "displayed", "passed on"]
KeyUse = Literal["grouping", "counting", "listing", "splitting", "keeping whole"]
# A held-out set `serves` the training set, or `repeats` how that is made, and a held-out figure `scores` it. A training
# set `joins` a held-out one, a training call `trains` on one, and a validation set `validates` on the test set.
Slip = Literal["serves", "repeats", "scores", "joins", "trains", "validates"]
_LONGEST_CHAIN = 64


class Sample(NamedTuple):
    """A table as it was at one moment."""

    rows: Rows
    columns: Columns
    history: Marks
    name: str | None


class Learned(Event):
    """State that was learned from `data`. As a mark, it says that a value depends on that state."""

    kind: Literal["fit", "statistic", "vocabulary", "model"]
    data: Sample
    supervised: bool = False
    relates: bool = False  # it relates columns to each other, so it sees the labels if they are among them
    key: tuple[str, ...] = ()  # the columns that it was grouped by
    by_function: bool = False  # a plain function fitted it, and keeps nothing that could be applied to other rows
    labels: frozenset[str] = frozenset()  # the columns that a model's target was computed from, where known
    embeds_only: bool = False  # its class has no `transform` for other rows
    identity: Hashable = None  # equal for transformers of one kind with the same settings


class Applied(Fact):
    """The statistic that was computed at `site` divides, fills or bins something, or is a column itself."""

    site: Site


class Fit(Event):
    """A predictive model was fitted. As a mark, it says that a value holds what that fit found."""

    features: Sample
    target: Sample | None
    identity: Hashable  # equal for models of one kind with the same settings; None if it may be any other model
    born: Site  # where the model was made or its weights were reset
    supervised: bool
    kind: str = ""  # the name of its class
    settings: Marks = NO_MARKS
    keeps_weights: bool = False
    earlier: Fit | None = None  # the fit that this one continues
    forward_pass: Use | None = None  # in a hand-written training loop
    search: Use | None = None  # the cross-validation by which it chose its settings
    baseline: bool = False
    stops_on: tuple[Sample, ...] = ()
    state: Learned | None = None  # what its outputs carry if they become features
    forecasts: bool = False  # it takes its rows for one series
    loss: str = ""  # the name of what it minimises, if it was given one

    def chain(self) -> list[Fit]:
        """Every fit that the model remembers, oldest first."""
        fits = [self]
        while fits[-1].earlier and len(fits) < _LONGEST_CHAIN:
            fits.append(fits[-1].earlier)
        return fits[::-1]


class WeightsUpdated(Event):
    """The optimiser's step, which completes a hand-written fit."""

    fit: Fit


class FreshWeights(Event):
    """Within a loop, the weights that were made at `replaced` may be reset, or that same code makes new ones."""

    replaced: Site


class LonePass(Fact):
    """Of a loop over folds, what happens under these conditions happens for one fold only."""

    loop: Loop
    conditions: Conditions = ALWAYS


class Use(Event):
    """Rows were put to a model, or left the program's sight. As a mark, it says that a value is a prediction."""

    how: Literal["predict", "monitor", "cross-validate", "escape"]
    data: Sample
    fit: Fit | None = None
    is_loaded: bool = False  # the model, or its weights, came from a file or a hub


class Residual(Event):
    """A mark: predictions set against the truth, row by row. Reducing it makes a score."""

    uses: tuple[Use, ...]


class Score(Event):
    """Predictions were compared with the truth. As a mark, it says that a value is or holds that score."""

    uses: tuple[Use, ...]
    varies: Marks = NO_MARKS  # the loops that change the predictions as scored, such as one over thresholds
    settings: Marks = NO_MARKS  # the loops that change the metric itself, such as one over quantiles
    curve: bool = False  # one score for each threshold
    threshold: Learned | None = None  # a statistic of the very labels, at which the predictions were cut
    by_name: bool = False  # only its name says that it is a score, so it may have seen no labels

    @property
    def is_log(self) -> bool:
        return any(use.how == "monitor" for use in self.uses)


class UnseenScore(Event):
    """A score whose model is out of sight. Without `data`, a library or another script held out rows by itself."""

    data: tuple[Sample, ...] = ()
    elsewhere: bool = False  # the script that made it is checked on its own


class UnseenEvaluation(Event):
    """Rows were given to `what`, a call that nothing describes, whose name says that it fits or scores a model."""

    data: Sample
    only_scores: bool = False  # it is named as a metric, and gets no model and no other rows


class Choice(Event):
    """The best of some scores was picked. As a mark, it says that a value is the outcome."""

    scores: tuple[Score, ...]
    by_tuner: bool = False  # the scores were computed in order to choose
    by_value: bool = False  # only the best value is taken, not what reached it
    by_test_column: bool = False  # in a table of scores, it goes by a column that is called test


class NamedChoice(Event):
    """The best epoch was picked by a figure called `what`. Only names say which held-out set that scores."""

    role: SetRole
    scores: tuple[Score, ...]  # as far as they are known


class Reported(Event):
    """Figures or fitted models left the program. `what` is the text that stands beside them."""

    channel: Channel
    figures: Marks


class WrongSet(Event):
    """By their names, `what` is `given` a set with another role than its own. `spare` is the one that would fit."""

    given: str
    spare: str
    slip: Slip
    uses: tuple[Use, ...] = ()  # where `what` scores that set itself
    rows: Rows = frozenset()  # where it is no slip if the program cuts these afterwards


class Handed(Event):
    """Rows were served, saved, returned or passed on as the set `what`, whether or not a model is in sight."""

    data: Sample
    role: SetRole


class SplitMade(Fact):
    split: Split


class Named(Fact):
    """What the program calls a set of rows, or the role that it gives them."""

    rows: Rows
    name: str | None
    how: Literal["variable", "index", "fold index", "parameter", "argument", "declared"]
    role: SetRole | None = None
    depth: int = 0  # how many calls deep


class ColumnSeen(Event):
    """The program names the column `what` of this source."""

    source: Source
    added: bool  # the program made it, so only some tables have it


class LoadedFrom(Event):
    """Rows of this source came back from the file `what`, to which a script had saved them."""

    source: Source


class KeyUsed(Event):
    """The column `what` serves as a key."""

    source: Source
    how: KeyUse
    joins: Marks = NO_MARKS  # earlier joins on that column, which may be what made it repeat


class UniqueKey(Event):
    """The program expects the column `what` to differ in every row."""

    source: Source


class Ordered(Event):
    """The rows are sorted or indexed by the column `what`, or without one by time."""

    source: Source
    as_index: bool


class FilesPerPass(Event):
    """Each pass of `loop` loads another file, whose path `what` is built from the values called `names`."""

    loop: Loop
    names: tuple[str, ...]


class FilterMade(Event):
    filter: Filter
    rotates: bool  # it keeps other rows in each pass of a loop


class Drawn(Fact):
    """Masks on `subject`, or the slice that it is, deal out rows as `split` does."""

    subject: Hashable
    split: Split


class SplitByKey(Event):
    """Rows follow their value of the column `what` to one side of `split`."""

    split: Split


class Run(NamedTuple):
    """What one program did, or one of its functions when run with unknown arguments."""

    facts: tuple[Fact, ...]
    function: str | None
    complete: bool  # False where unseen callers, or code past a limit, may do more


class Trace(NamedTuple):
    runs: tuple[Run, ...]
    about_data: tuple[Fact, ...]  # names, columns and filters, which hold for all the runs
