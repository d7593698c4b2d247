"""One use of rows, set against what the model was trained on. Every rule starts from these."""

from __future__ import annotations

from leaklint.checks.evidence import Evidence
from leaklint.facts.conditions import agree
from leaklint.facts.marks import Collected, Marks, Shuffle, SplitCall, Unread, events
from leaklint.facts.rows import (
    NO_ROWS,
    Filter,
    Relation,
    Rows,
    Side,
    SomeRows,
    Span,
    Split,
    Where,
    all_loaded,
    common_filters,
    opposite,
    relation,
    separators,
    sides,
    sources,
    union,
)
from leaklint.facts.sites import Event, Loop, Site
from leaklint.facts.trace import Fit, Learned, Score, Use
from leaklint.models import names


def last_side(rows: Rows) -> Side | None:
    """The side of the latest library split that these rows went through."""
    return next((side for side in reversed(sides(rows)) if side.split.declared), None)


def _is_on_column(kept: Filter) -> bool:
    return isinstance(kept, Where) and isinstance(kept.subject, str)


def _is_on_cells(kept: Filter) -> bool:
    """`ratings[ratings > 0]` picks values, not a set of rows."""
    return isinstance(kept, Where) and not _is_on_column(kept) and (kept.comparison, kept.value) == ("<=", 0)


def _gives_both_sets(loop: Loop) -> bool:
    """`for train_index, test_index in folds:`, wherever those come from."""
    roles = {names.set_role(name) for name in loop.names if names.suggests_rows(name)}
    return "train" in roles and len(roles - {None}) > 1


def _is_out_of_fold(score: Score) -> bool:
    """One figure for several parts of a table, each predicted by a model of its own."""
    parts = {use.fit.features.rows: use.data.rows for use in score.uses if use.fit}
    return len(set(parts.values())) > 2 and len(sources(union(parts.values()))) == 1


def _training_name(fit: Fit, scored: Rows, evidence: Evidence) -> str | None:
    """A helper's local name for its rows means nothing where the advice is followed."""
    rows, own = fit.features.rows, fit.features.name
    name = evidence.name(rows, None if fit.site.calls and not names.set_role(own) else own)
    return None if names.set_role(name) == "test" and rows != scored else name


class Evaluation:
    def __init__(self, use: Use, scores: list[Score], evidence: Evidence) -> None:
        self.use, self.fit, self.scores, self.rows = use, use.fit, scores, use.data.rows
        # Each fit that the model remembers, and each mark, counts only if one run can have it and this score.
        self.conditions = use.site.conditions.union(use.fit.site.conditions if use.fit else ())
        self.conditions |= frozenset.intersection(*(each.site.conditions for each in scores)) if scores else frozenset()
        self.fits = [fit for fit in use.fit.chain() if self.meets(fit.site)] if use.fit else []
        samples = [use.data, *([use.fit.features] if use.fit else ())]
        self.marks = self.possible(frozenset().union(*(each.columns.marks for each in samples)))
        self.history = self.possible(frozenset().union(*(each.history for each in samples)))

        self.role = evidence.role(self.rows) or names.set_role(use.data.name)
        # What a helper calls its argument tells the user less than their own name for the set.
        is_local = bool(use.site.calls) and not names.set_role(use.data.name)
        is_local = is_local and (self.rows in evidence.names or use.site.path != use.site.calls[0].path)
        self.name = evidence.name(self.rows, None if is_local else use.data.name)
        if use.fit and self.name and common_filters(self.rows) - common_filters(use.fit.features.rows):
            is_whole = names.set_role(self.name) == "train" or self.name == use.fit.features.name
            self.name = None if is_whole else self.name  # it names the table that they were cut from
        self.training_name = _training_name(use.fit, self.rows, evidence) if use.fit else None
        self.trained_on = union(fit.features.rows for fit in self.fits)
        self.relation = relation(self.trained_on, self.rows)
        side = last_side(self.rows)
        if side and side.side and self.role == "train" and evidence.roles.keys().isdisjoint(self.rows):
            self.role = None  # cut from the training set, and not called so itself
        # Whether the program itself means these rows to be held out.
        self.set_aside = self.role in ("test", "validation") or bool(side and side.side and not self.role)
        self.measured = bool(scores) or use.how in ("monitor", "cross-validate")
        self.filters = self._separating_filters(evidence)
        own = common_filters(self.rows) - common_filters(self.trained_on)
        if use.fit and own and all(map(_is_on_cells, own)) and self.relation is not Relation.DISJOINT:
            self.set_aside, self.filters = False, set()
        self.held_out = self._is_held_out()

        splits = [each.split for each in self.filters if isinstance(each, Side)]
        splits += (x for each in self.filters if isinstance(each, Where) and (x := evidence.draws.get(each.subject)))
        splits += (x for each in self.filters if isinstance(each, Span) and (x := evidence.draws.get(each)))
        self.split: Split | None = max(splits, key=lambda split: split.site.time, default=None)
        self.split_at = self._split_at(evidence)
        self.by_entity = bool(self.split and (self.split.grouped or self.split in evidence.by_key))
        made = (evidence.filters.get(x) for kept in self.filters for x in (kept, opposite(kept)))
        rotates = any(each.rotates for each in made if each)
        refits = use.data.history.intersection(use.fit.site.loops) if use.fit else ()
        rotates |= any(_gives_both_sets(loop) for loop in use.site.loops if loop in refits)
        # What a fold loop leaves behind is one plain split.
        repeats = use.how == "cross-validate" or bool(use.site.loops)
        self.in_folds = repeats and (rotates or bool(self.split and self.split.folds))
        self.in_folds |= bool(self.filters) and any(map(_is_out_of_fold, scores))

    def meets(self, site: Site) -> bool:
        return agree(self.conditions, site.conditions)

    def is_private_to(self, earlier: Site) -> bool:
        """Whether an estimator's `fit` cuts these rows for its own use, later than that. It reports nothing of them."""
        return self.split_at is not None and earlier.time < self.split_at.fit_began

    def possible(self, marks: Marks) -> Marks:
        return (
            frozenset(x for x in marks if not isinstance(x, Event) or self.meets(x.site)) if self.conditions else marks
        )

    def _separating_filters(self, evidence: Evidence) -> set[Filter]:
        if self.fit:
            return separators(self.trained_on, self.rows) or self._own_picks(evidence)
        held: set[Filter] = {side for side in sides(self.rows) if side.split.declared and side.side}
        # A name alone holds nothing out: some other rows must be called the training rows.
        training = NO_ROWS if held else frozenset(part for part, roles in evidence.roles.items() if "train" in roles)
        return held or separators(training, self.rows)

    def _own_picks(self, evidence: Evidence) -> set[Filter]:
        """A model is fitted on one pick of a table's rows and scored on another: they are meant to be apart."""
        trained, scored = common_filters(self.trained_on), common_filters(self.rows)
        picks = [evidence.filters.keys() & own for own in (trained - scored, scored - trained)]
        # Inside an algorithm that is handed its data, such picks are its own business.
        return picks[1] if picks[0] and all_loaded(self.rows) and self.relation is Relation.UNKNOWN else set()

    def _is_held_out(self) -> bool:
        if not self.fit:
            is_file = self.use.how == "escape" and not any(part.filters for part in self.rows)
            return self.set_aside and (bool(self.filters) or is_file)
        if self.relation is Relation.OVERLAP:
            return False
        if self.filters:
            # What a loop gathered from something unknown need not be rows at all.
            is_vague = self.is_gathered and all(part.source.kind == "unknown" for part in self.rows)
            return self.set_aside or (self.measured and not is_vague)
        files = all_loaded(self.rows | self.trained_on) and self.relation is Relation.DISJOINT
        return self.measured and (self.set_aside or files)

    def _split_at(self, evidence: Evidence) -> Site | None:
        calls = {each.split: each.site for each in events(self.use.data.history, SplitCall)}
        if self.split and self.split.declared:
            return calls.get(self.split, self.split.site)
        sites = [calls.get(each.split, each.split.site) for each in self.filters if isinstance(each, Side)]
        sites += [evidence.filters[x].site for x in self.filters if x in evidence.filters and not isinstance(x, Side)]
        return max(sites, key=lambda site: site.time, default=None)

    def stacks(self, base: Fit) -> bool:
        """Whether `base`, whose predictions are features here, learned the same target."""
        targets = [fit.target.columns.only_name if fit and fit.target else None for fit in (self.fit, base)]
        may_be_same = None in targets and not (base.state and self.has_other_labels(base.state))
        return (
            base.supervised
            and (may_be_same or (None not in targets and targets[0] == targets[1]))
            and self.fit is not None
        )

    def has_other_labels(self, learned: Learned) -> bool:
        """Whether this model's target is known by name, and nothing shows that the other model learned it."""
        own = self.fit.state.labels if self.fit and self.fit.state else None
        return bool(own and own.isdisjoint(learned.labels))

    def surely_within(self, rows: Rows) -> bool:
        """Whether these rows meet `rows`, with no unknown step between them that may have kept them apart."""
        if not sources(self.rows) <= sources(rows) and Span in map(type, common_filters(self.rows)):
            return False  # a slice of several tables, end to end, may lie within any of them
        keys = {names.set_role(each.columns.only_name) for each in (self.use.data, *(x.features for x in self.fits))}
        if len(keys - {None}) > 1:
            return False  # `parts["train"]` and `parts["test"]` are no columns of one table
        marks = self.fit.features.history if self.fit else frozenset(), self.use.data.history
        if self.rows < rows:
            # Whatever the other parts went through, these are among them. A setting often adds the validation set.
            rows, marks = self.rows, (marks[0] & marks[1] if self.role == "test" else marks[0], marks[1])
        steps = [{each for part in one for each in part.filters} for one in (rows, self.rows)]
        differing = (*(steps[0] ^ steps[1]), *(marks[0] ^ marks[1]))
        # A call that only one side went through may have picked its rows.
        unread = [sorted(each.what for each in events(history, Unread)) for history in marks]
        if self.fit and rows == self.rows and unread[0] != unread[1]:
            return False
        return SomeRows not in map(type, differing) and relation(rows, self.rows) is Relation.OVERLAP

    @property
    def is_blurred(self) -> bool:
        """Whether the rows went through a pick, a loop or a call that was not followed exactly."""
        picks = (each for part in self.rows | self.trained_on for each in part.filters)
        return self.is_gathered or any(isinstance(each, SomeRows | Unread) for each in (*picks, *self.history))

    @property
    def is_gathered(self) -> bool:
        """Whether a loop put the rows together, or left them behind. One pass stands for all, whatever each took."""
        running = {loop for each in (self.use, *self.fits) for loop in each.site.loops}
        return any(isinstance(x, Collected) or (isinstance(x, Loop) and x not in running) for x in self.history)

    @property
    def reported(self) -> list[Score]:
        """Its scores. A test set that a training call watches is scored in that call's log."""
        watched = self.use.how == "monitor" and self.role == "test"
        return self.scores or ([Score(self.use.site, "", (self.use,))] if watched else [])

    @property
    def scored_at(self) -> Site:
        return self.scores[0].site if self.scores else self.use.site

    @property
    def by_position(self) -> bool:
        """Whether the held-out rows are simply the last ones, in whatever order the table has."""
        if self.split:
            return self.split.ordered and not self.by_entity
        return any(isinstance(each, Span) and each.start is not None for each in self.filters)

    @property
    def by_value(self) -> bool:
        """Whether the rows are parted by what a column says, such as a fold that the data came with."""
        return not self.split and bool(self.filters) and all(_is_on_column(each) for each in self.filters)

    @property
    def by_date(self) -> bool:
        return any(isinstance(each, Where) and names.is_time(str(each.subject)) for each in self.filters)

    def mixed_at(self) -> Site | None:
        """Where rows were dealt out at random, if they were: by the split, or by a shuffle before a slice."""
        split, before = self.split, self.split_at.time if self.split_at else 0
        shuffles = events(self.possible(self.use.data.history), Shuffle)
        shuffle = next((each.site for each in shuffles if each.site.time < before), None)
        if not split:
            return shuffle if Span in map(type, self.filters) else None
        mixes = shuffle if split.ordered else split.shuffled or split.folds
        # Groups that a splitter ignores have a rule of their own.
        if not mixes or self.by_entity or split.ignores_groups:
            return None
        return self.split_at if split.declared else split.site
