"""LK601: the target, or a column computed from it, is among the features."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks.program import Program
from leaklint.checks.wording import Leak, column, quoted
from leaklint.facts.columns import SIBLINGS, Columns
from leaklint.facts.marks import HOLE, UNNAMED, Flag, LookAhead, Timed, events, inputs
from leaklint.facts.placeholders import origin_of
from leaklint.facts.rows import all_loaded, common_filters, sources
from leaklint.facts.trace import Fit, Sample, Use
from leaklint.models import names

_MOST_TERMS = 6  # a target of more columns is more often simulated, or a model's output


def target_names(target: Sample) -> list[str]:
    """The target's column, and the one column that it is a function of, if there is one."""
    own = target.columns.only_name
    whole = target.columns.exact and target.columns.dropped <= {SIBLINGS}
    others = inputs(target.columns.marks) - {own} if whole else set()
    return [
        *([own] if own and own in target.columns.marks else []),
        *(others if len(others) == 1 and UNNAMED not in others else ()),
    ]


def check(program: Program) -> Iterator[Leak]:
    for fit in program.fits:
        if fit.target and not fit.baseline and _same_rows(fit.target, fit.features) and not reproduces(fit):
            for name in target_names(fit.target):
                if (feature := _carrier(program, fit, name)) is not None:
                    yield _report(program, fit, name, feature)
                    break
            else:
                yield from _computed_from_features(program, fit, fit.target)


def _computed_from_features(program: Program, fit: Fit, target: Sample) -> Iterator[Leak]:
    """`total = table["net"] + table["tax"]`, with both among the features."""
    terms = sorted(inputs(target.columns.marks) - {target.columns.only_name})
    # A step on the way counts by what it was computed from.
    steps = program.evidence.columns(target.rows).keys() - program.evidence.columns(target.rows, original=True)
    terms = [name for name in terms if name not in steps or _carrier(program, fit, name) == name]
    is_plain = len(target.columns.named) == 1 and 1 < len(terms) <= _MOST_TERMS and target.columns.exact
    is_plain = is_plain and all(name and HOLE not in name for name in terms)
    if events(target.columns.marks, LookAhead):
        return  # a feature that reads ahead has a rule of its own
    if is_plain and all_loaded(target.rows) and all(_carrier(program, fit, name) == name for name in terms):
        listed = " and ".join(map(column, terms))
        yield Leak(
            "LK601",
            "warning",
            f"the target is computed from {listed}, which are among the features, so the model reads the answer",
            f"drop {listed} from {quoted(fit.features.name, 'the features')} before the fit",
            (fit.site, f"fitted on {quoted(fit.features.name, 'the features')}", "fit"),
            spoils=[fit],
        )


def reproduces(fit: Fit) -> bool:
    """An autoencoder is given the very same table as features and as target."""
    features, target = fit.features.columns, fit.target.columns if fit.target else None
    return target is not None and (features is target or (bool(features.named) and _are_equal(features, target)))


def _are_equal(first: Columns, second: Columns) -> bool:
    return (first.named, first.open, first.dropped) == (second.named, second.open, second.dropped)


def is_surrogate(fit: Fit) -> bool:
    """It learns another model's predictions, and no labels."""
    return fit.target is not None and {type(mark) for mark in fit.target.columns.marks} == {Use}


def _same_rows(first: Sample, second: Sample) -> bool:
    """Where only the features went through an unknown pick, it may well have been one of columns."""
    is_one_table = not sources(first.rows).isdisjoint(sources(second.rows))
    return is_one_table and common_filters(first.rows) == common_filters(second.rows)


def _carrier(program: Program, fit: Fit, name: str) -> str | None:
    """The feature that holds the column `name`."""
    columns = fit.features.columns
    if fit.target and program.evidence.is_in_other_file(name, fit.target.rows):
        return None  # such as an earlier model's predictions, under the names of the labels
    # Of the numeric columns, a target that is a text is none.
    may_be_gone = Flag.NUMERIC in columns.marks and not names.is_regression(fit.kind, fit.loss)
    # `price.shift(-5) > price` reads other rows too, so only a feature that reads the same ones gives it away.
    neighbours = frozenset(events(fit.target.columns.marks, Timed) if fit.target else ())
    for feature, marks in columns.named.items():
        if Flag.EXTRACTED in marks and fit.target and name != fit.target.columns.only_name:
            continue  # the label and the features are two things that are read out of one record
        if name in marks and neighbours <= marks and not (may_be_gone and feature == name):
            return feature
    if may_be_gone or neighbours:
        return None
    if origin_of(name) and not all(map(_is_other_setting, columns.dropped)):
        return None
    is_original = HOLE not in name and name in program.evidence.columns(fit.features.rows, original=True)
    return name if is_original and name not in columns.named and columns.surely_has(name) else None


def _is_other_setting(dropped: str) -> bool:
    """`cfg.id_column` is not the target. `cfg.label` may be, and `cfg.unused_col` may list it."""
    key = names.words(dropped.rpartition(".")[2].rpartition(" ")[2])
    return bool(key) and names.matches("identifiers", key[0])


def _report(program: Program, fit: Fit, name: str, feature: str) -> Leak:
    features = quoted(fit.features.name, "the features")
    target = "the target" if HOLE in name else f"the target {column(name)}"
    itself = feature in (name, UNNAMED)
    return Leak(
        "LK601",
        "error",
        f"{target} is among the features, so the model reads the answer"
        if itself
        else f"the feature {column(feature)} is computed from {target}, so the model reads the answer",
        f"shift the target by one row before the window that makes {column(feature)}, so that it ends a row earlier"
        if not itself and events(fit.features.columns.get(feature), Timed)
        else f"drop {target if itself else column(feature)} from {features} before the fit",
        (fit.site, f"fitted on {features}", "fit"),
        [(program.evidence.columns(fit.features.rows).get(feature), "the column is named here", "feature")],
        [fit],
    )
