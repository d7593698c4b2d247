"""LK301: time-ordered rows are shuffled by the split, or go through plain K-fold."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.program import Program
from leaklint.checks.remedies import KeepOrder
from leaklint.checks.wording import Label, Leak, column
from leaklint.facts.marks import Collected, Sorted, Timed, events, inputs
from leaklint.facts.rows import Rows, Span, Where, common_filters, sources
from leaklint.facts.sites import Site
from leaklint.facts.trace import Ordered
from leaklint.findings import Role, Severity
from leaklint.models import names

_FOLDS = (
    "cross-validation trains on rows that come after those that it scores, so the score is inflated",
    "sort the rows by time and use `TimeSeriesSplit`, which always trains on the past",
)
_HOLD_OUT = (
    "time-ordered rows are split at random, so the model sees the future and the score is inflated",
    "sort the rows by time and hold out the latest, for example with `shuffle=False`",
)


def check(program: Program) -> Iterator[Leak]:
    for evaluation in program.held_out:
        scored: Label = (evaluation.scored_at if evaluation.measured else None, "scored here", "score")
        if site := evaluation.mixed_at():
            shown = next(_shown(program, evaluation, site), None)
            if evidence := shown or next(_suggested(program, evaluation), None):
                message, help = _FOLDS if evaluation.in_folds else _HOLD_OUT
                at: tuple[Site, str, Role] = (site, "mixes past and future", "split")
                severity: Severity = "error" if shown else "warning"
                related: list[Label] = [(*evidence, "evidence"), scored]
                remedy = KeepOrder(site, bool(shown), evaluation.trained_on)
                yield Leak("LK301", severity, message, help, at, related, [evaluation], remedy)
        elif evaluation.by_position and evaluation.split_at and (order := _newest_first(evaluation)):
            yield Leak(
                "LK301",
                "warning",
                "the newest rows come first, so a split in order trains on the future and scores the past",
                f"sort by {column(order.keys[0])} with the oldest rows first before the split",
                (evaluation.split_at, "keeps that order", "split"),
                [(order.site, "sorted newest first", "evidence"), scored],
                [evaluation],
            )
        elif evaluation.by_position and evaluation.split_at and (order := _sorted_otherwise(program, evaluation)):
            yield Leak(
                "LK301",
                "warning",
                f"the rows are sorted by {column(order.keys[0])} first, so a split in order trains on later dates too",
                f"sort by {column(order.keys[-1])} alone before the split, or split at a date",
                (evaluation.split_at, "keeps that order", "split"),
                [(order.site, f"sorted by {column(order.keys[0])} first", "evidence"), scored],
                [evaluation],
            )


def _orders_before_split(evaluation: Evaluation) -> list[Sorted]:
    split_time = evaluation.split_at.time if evaluation.split_at else 0
    return [each for each in events(evaluation.history, Sorted) if each.site.time < split_time]


def _newest_first(evaluation: Evaluation) -> Sorted | None:
    order = next(reversed(_orders_before_split(evaluation)), None)
    if not order or not order.descending or len(order.keys) != 1 or not names.matches("dates", order.keys[0]):
        return None
    # A slice that stops before the end may have the training rows after it.
    is_last = all(each.stop is None for each in evaluation.filters if isinstance(each, Span))
    return order if is_last and evaluation.fit and events(evaluation.marks, Timed) else None


def _sorted_otherwise(program: Program, evaluation: Evaluation) -> Sorted | None:
    """A series for each store, one after the other. For patients or machines, such a split is meant to part them."""
    orders = _orders_before_split(evaluation)
    if not orders or len(keys := orders[-1].keys) < 2 or not events(evaluation.marks, Timed):
        return None
    if evaluation.split_at and not evaluation.history.isdisjoint(evaluation.split_at.loops):
        return None  # `for store, rows in table.groupby("store"):` splits each series on its own
    declared = program.evidence.declared(evaluation.rows, "time_columns")
    is_time = [key in declared or names.is_time(key) or names.matches("calendar", key) for key in keys]
    fixed = [each.subject for each in common_filters(evaluation.rows) if isinstance(each, Where)]
    return orders[-1] if is_time[-1] and not (is_time[0] or names.is_entity(keys[0]) or keys[0] in fixed) else None


def _shown(program: Program, evaluation: Evaluation, mixed: Site) -> Iterator[tuple[Site, str]]:
    """What the program does, or its config says, that proves a time order."""
    for timed in events(evaluation.marks, Timed):
        # After the split, it may run along each row's own series.
        if timed.site.time < mixed.time or timed.after_split:
            yield timed.site, "this reads neighbouring rows, so they are in time order"
    target = evaluation.fit.target if evaluation.fit else None
    for timed in events(target.columns.marks, Timed) if target else ():
        if timed.ahead:
            yield timed.site, "the target comes from a later row"
        elif timed.site.time < mixed.time:
            yield timed.site, "the target is computed from neighbouring rows"
    if evaluation.fit and target and _is_rows_later(evaluation.fit.features.rows, target.rows):
        yield evaluation.fit.site, "its target comes from a later row"
    # A list of series may be split by series.
    if evaluation.fit and evaluation.fit.forecasts and not events(evaluation.history, Collected):
        yield evaluation.fit.site, "a forecaster is fitted on them"
    for name, site in program.evidence.declared(evaluation.rows, "time_columns").items():
        yield site, f"{column(name)} is a configured time column"


def _is_rows_later(features: Rows, target: Rows) -> bool:
    """`series[:-1]` and `series[1:]`"""
    heads, tails = ([x for x in common_filters(rows) if isinstance(x, Span)] for rows in (features, target))
    steps = {x.start for x in tails if isinstance(x.start, int) and x.start > 0 and x.stop is None and x not in heads}
    return sources(features) == sources(target) and any(x.start is None and x.stop == -k for x in heads for k in steps)


def _suggested(program: Program, evaluation: Evaluation) -> Iterator[tuple[Site, str]]:
    """Names of columns that point to a forecast. A date alone never does."""
    mentioned = program.evidence.columns(evaluation.rows)
    for name in sorted(inputs(evaluation.marks) & mentioned.keys()):
        if names.matches("lags", name):
            yield mentioned[name], f"{column(name)} is a lagged feature"
    for source in sorted(sources(evaluation.rows), key=lambda each: each.site.time if each.site else 0):
        if source.by_time and source.site:
            yield source.site, "each row is one step in time"
        # Two kinds of folds on one table are more often being compared.
        if source in program.folded_in_order and not evaluation.in_folds:
            yield program.folded_in_order[source], "these folds take the same rows to be in time order"
    if len(bars := [name for name in mentioned if name.lower() in names.listed("price-bars")]) > 2:
        yield mentioned[min(bars)], "the rows are bars of one price series"
    target = evaluation.fit.target if evaluation.fit else None
    goal = (target.columns.only_name if target else None) or ""
    has_dates = any(names.matches("dates", name) for name in mentioned)
    if has_dates and goal in mentioned and names.matches("forecast-targets", goal):
        yield mentioned[goal], f"the rows are dated, and the target {column(goal)} is one that is forecast"
    if goal in mentioned and names.matches("later-targets", goal):
        yield mentioned[goal], f"the target {column(goal)} lies ahead in a series"
    is_quantity = evaluation.fit and names.is_regression(evaluation.fit.kind, evaluation.fit.loss)
    for source in sources(evaluation.rows) if is_quantity else ():
        for index in program.evidence.about(source, Ordered):
            if index.as_index and names.matches("dates", index.what):
                yield index.site, "the rows are indexed by date, and a quantity is predicted for each"
        if source.site and len(source.keys) == 1 and names.matches("dates", source.keys[0]):
            yield source.site, "there is one row for each date, and a quantity is predicted for each"
    if any(program.evidence.is_dated(source, as_index=True) for source in sources(evaluation.rows)):
        for name in sorted(filter(names.is_subject, mentioned)):
            yield mentioned[name], f"the rows are indexed by time, as recordings of each {column(name)}"
    orders = [x for x in events(evaluation.history, Sorted) if len(x.keys) == 1 and names.matches("dates", x.keys[0])]
    calendar = [name for name in mentioned if names.is_time(name) and not names.matches("dates", name)]
    if orders and calendar[1:] and is_quantity:
        yield orders[-1].site, "the rows are put in time order, and a quantity is predicted from their calendar"
