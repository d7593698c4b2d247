"""LK004, LK103, LK301, LK401, LK502, LK504 and LK603, from what a watched run saw in the data."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.program import Program
from leaklint.checks.wording import Label, Leak, column, quoted, test_set
from leaklint.facts.observed import (
    PIECE,
    STEM,
    ColumnOrigin,
    Duplicates,
    Measured,
    MixedTime,
    NotFollowed,
    Observation,
    PartlyTrained,
    PooledStatistic,
    Proxy,
    SharedEntities,
    SharedWindows,
)
from leaklint.facts.sites import Site
from leaklint.findings import Role

_HONESTLY: dict[type[Observation], str] = {
    SharedEntities: "with each entity on one side",
    MixedTime: "when it is trained on the past only",
    Duplicates: "without the copies",
    Proxy: "without that feature",
}


def check(program: Program) -> Iterator[Leak]:
    evaluations = {each.use: each for each in program.evaluations}
    measured = {each.observation: each for each in program.all(Measured)}
    searches = {fit.search for fit in program.fits}
    for lost in program.all(NotFollowed):
        help = "fit and use the model in this process, on an array, a data frame, a sparse matrix or a list"
        yield Leak(
            "LK004", "warning", f"`{lost.what}` {lost.reason}", help, (lost.site, "not followed from here", "cause")
        )
    for seen in program.all(Observation):
        if not (evaluation := evaluations.get(seen.use)):
            continue
        leak = _leak(seen, evaluation)._replace(spoils=[evaluation])
        if seen.use in searches and not isinstance(seen, Proxy):
            leak = leak._replace(severity="note" if _is_scored_later(program, seen) else leak.severity)
        if cost := measured.get(seen):
            scores = f"{cost.as_split:.3g} as split, and {cost.honest:.3g} {_HONESTLY[type(seen)]}"
            which = f" (`{cost.model}`, which changes most of {cost.models} measured)" * (cost.models > 1)
            leak = leak._replace(measured=f"your model's {cost.metric} is {scores}{which}")
        yield leak


def _is_scored_later(program: Program, seen: Observation) -> bool:
    """Then the folds of a search only choose its settings."""
    return any(each.fit and each.fit.search is seen.use and each.scores for each in program.held_out)


def _leak(seen: Observation, evaluation: Evaluation) -> Leak:
    assert evaluation.fit
    fit, held = (
        evaluation.fit,
        test_set(evaluation).replace("each held-out", "a held-out").replace("-out rows", "-out set"),
    )
    scored: Label = (evaluation.scored_at, "scored here" if evaluation.measured else "used here", "score")

    def at_split(label: str) -> tuple[Site, str, Role]:
        # A split by hand is no call, and shows first at the fit.
        return (evaluation.split.site, label, "split") if evaluation.split else (fit.site, "fitted here", "fit")

    match seen:
        case SharedEntities(column=key):
            splitter = "`GroupKFold`" if evaluation.in_folds else "`GroupShuffleSplit`"
            effect = (
                "so the model is scored on entities that it knows" if seen.matters else "which seems to help little"
            )
            return Leak(
                "LK401",
                "error" if seen.matters else "note",
                f"{seen.shared} of the {seen.held_out} values of {_name(key)} in {held} are also in the training rows, "
                f"{effect}",
                f"keep each entity on one side: use {splitter} with {_name(key)} as `groups`",
                at_split("splits rows, not entities"),
                [*_origin(key), scored],
            )
        case MixedTime(column=time):
            order = f"by {_name(time)}" if time else "in the table's order"
            return Leak(
                "LK301",
                "error" if seen.is_dated and seen.matters else "warning" if seen.is_dated or seen.matters else "note",
                f"{seen.earlier} of {seen.held_out} rows in {held} come before training rows {order}, and the "
                f"target follows its neighbours there (autocorrelation {seen.autocorrelation:.2f}), so the model sees "
                "the future",
                "use `TimeSeriesSplit` on rows in time order"
                if evaluation.in_folds
                else "keep the rows in time order and hold out the latest, for example with `shuffle=False`",
                at_split("mixes past and future"),
                [*_origin(time), scored],
            )
        case SharedWindows():
            return Leak(
                "LK301",
                "error",
                f"{seen.shared} of {seen.held_out} rows in {held} overlap a training row, as windows of one series do, "
                "so the score is inflated",
                "cut the series into a training part and a later test part first, then make the windows of each",
                at_split("mixes overlapping windows"),
                [scored],
            )
        case Duplicates():
            return Leak(
                "LK504",
                "error" if seen.are_exact else "warning",
                f"{seen.copies} of {seen.held_out} rows in {held} are {'' if seen.are_exact else 'near '}copies of "
                "training rows, more than chance explains, so the model is scored on rows that it has seen",
                "drop the copies before the split, or keep all copies of a row on one side",
                at_split("puts copies of a row on both sides"),
                [scored],
            )
        case PartlyTrained():
            return Leak(
                "LK502",
                "error",
                f"`{fit.what}` is fitted on {seen.trained} of the {seen.scored} rows that it is then scored on, "
                "so the score is inflated",
                "make the training rows and the scored rows disjoint",
                (fit.site, "fitted on some of the scored rows", "fit"),
                [scored],
            )
        case Proxy(column=feature):
            subject = f"whether {_name(feature)} is missing" if seen.by_absence else f"the feature {_name(feature)}"
            why = f"{subject} alone explains {1 - seen.unexplained:.1%} of the target, so it may give the answer away"
            if seen.partners:
                names = " and ".join(map(_name, (feature, *seen.partners)))
                why = f"the target is just arithmetic on the features {names}, so they give the answer away"
            return Leak(
                "LK603",
                "warning",
                why,
                f"if {_name(feature)} is computed from the target or known only after it, drop it before the fit",
                (fit.site, f"fitted on {quoted(fit.features.name, 'these features')}", "fit"),
                _origin(feature),
            )
    assert isinstance(seen, PooledStatistic)
    has_labels = seen.kind == "mean target"
    subject = f"{seen.columns} features are" if seen.columns > 1 else "a feature is"
    return Leak(
        "LK103",
        "error" if has_labels else "warning",
        f"{subject} {'the ' * has_labels}{seen.kind} over the training rows and {held} together, so the score "
        + ("is inflated" if has_labels else "can differ from what new data gets"),
        "compute the statistic on the training rows only, and apply that same value to the held-out rows",
        (fit.site, "fitted on features that know the held-out rows", "fit"),
        [(evaluation.split.site if evaluation.split else None, f"{held} held out here", "split"), scored],
    )


def _name(origin: ColumnOrigin) -> str:
    if origin.name == PIECE:
        return "the source table"
    if origin.name.endswith(STEM):
        return f"the start of {_name(ColumnOrigin(origin.name.removesuffix(STEM)))}"
    is_position = origin.name[:1] == "#" and origin.name[1:].isdigit()
    return f"column {origin.name[1:]}" if is_position else column(origin.name)


def _origin(origin: ColumnOrigin | None) -> list[Label]:
    if not origin:
        return []
    name = _name(origin)
    held = "the tables are stacked here" if origin.name == PIECE else f"{name} is in this table"
    return [(origin.loaded, held, "evidence"), (origin.dropped, "and dropped here", "evidence")]
