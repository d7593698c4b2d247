"""LK502: the model was fitted on rows that are scored as held out."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks.evaluations import Evaluation, last_side
from leaklint.checks.overlaps import CERTAIN_CAUSES, cause_of_overlap
from leaklint.checks.program import Program
from leaklint.checks.target_in_features import is_surrogate
from leaklint.checks.wording import Label, Leak, held_out_here, quoted, split_and_score, test_set, training_set
from leaklint.facts.marks import Reloaded, Timed, events
from leaklint.facts.rows import (
    NO_FILTERS,
    Filter,
    Side,
    SomeRows,
    Span,
    Where,
    common_filters,
    contains,
    known,
    opposite,
    overlap,
    separators,
    sources,
    union,
)
from leaklint.facts.sites import Loop, Site
from leaklint.facts.trace import Fit, FreshWeights, LonePass, Use
from leaklint.models import names


def check(program: Program) -> Iterator[Leak]:
    yield from _stacked_in_sample(program)
    yield from _training_score_called_test(program)
    yield from _steps_on_test(program)
    yield from loaded_twice(program)
    yield from _watches_training_rows(program)
    yield from _handed_on_from_two_splits(program)
    kept_by: dict[int, int] = {}  # one network is one fault, however many calls may train it
    for evaluation in program.evaluations:
        if not evaluation.fit or not evaluation.scores or evaluation.fit.baseline:
            continue
        is_fold = evaluation.held_out and (evaluation.split.folds if evaluation.split else evaluation.in_folds)
        if not evaluation.set_aside and not is_fold and not _drawn_separately(evaluation):
            continue
        side = last_side(evaluation.rows)
        held = test_set(evaluation)
        scored_as = f"scored as {held}" if evaluation.name else "scored as if they were held out"
        related: list[Label] = [
            (side.split.site if side else None, held_out_here(evaluation), "split"),
            (evaluation.scored_at, "and scored here", "score"),
        ]
        for fit in evaluation.fits:
            if _keeps_weights_across_folds(program, fit, evaluation):
                if kept_by.setdefault(fit.born.time, fit.site.spot) != fit.site.spot:
                    continue
                yield Leak(
                    "LK502",
                    "error" if evaluation.split or evaluation.in_folds else "warning",
                    f"`{fit.what}` keeps its weights from fold to fold, so it has seen the rows of each fold",
                    "build a fresh model inside the loop, for each fold",
                    (fit.site, "continues the previous fold's training", "fit"),
                    [(fit.born, "the model is built once, here", "evidence"), *related],
                    [evaluation],
                )
            elif _saw_test_rows(program, fit, evaluation) and not program.earlier_slips(evaluation):
                yield Leak(
                    "LK502",
                    "error",
                    f"`{fit.what}` is fitted on rows that are then {scored_as}, so the score is inflated",
                    # The training rows would not do for what is fitted on top of a frozen model.
                    f"fit `{fit.what}` on a calibration set that is neither the frozen model's training rows nor {held}"
                    if fit.earlier and not fit.keeps_weights
                    else f"fit `{fit.what}` on the training rows only, and refit on all rows after the evaluation",
                    (fit.site, f"fitted on {quoted(fit.features.name, 'held-out rows')}", "fit"),
                    related,
                    [evaluation],
                    is_inferred=cause_of_overlap(program, fit, evaluation) not in CERTAIN_CAUSES,
                )


def _stacked_in_sample(program: Program) -> Iterator[Leak]:
    for evaluation in program.held_out:
        for use in events(evaluation.marks & evaluation.use.data.columns.marks, Use):
            base = use.fit
            if (
                base
                and base not in program.generators
                and evaluation.measured
                and evaluation.filters
                and evaluation.stacks(base)
                and evaluation.use.data.columns.surely_holds(use)
                and overlap(base.features.rows, use.data.rows)  # or else the predictions are out of fold
                and evaluation.surely_within(base.features.rows)
            ):
                yield Leak(
                    "LK502",
                    "error",
                    f"`{base.what}` learns rows that are later held out, and its predictions for them are features",
                    "stack on out-of-fold predictions, for example from `cross_val_predict` or `StackingClassifier`",
                    (base.site, "sees the labels of the held-out rows", "fit"),
                    split_and_score(evaluation),
                    [evaluation],
                    is_inferred=True,
                )


def _training_score_called_test(program: Program) -> Iterator[Leak]:
    if not any(each.measured for each in program.held_out):
        return  # then the fault is that there is no held-out score at all
    for evaluation in program.evaluations:
        reports = [each for score in evaluation.scores for each in program.reports[score] if len(each.figures) == 1]
        called_test = (each for each in reports if each.channel == "printed" and names.set_role(each.what) == "test")
        fit, shown = evaluation.fit, next((each.site for each in called_test), None)
        is_same = evaluation.rows == evaluation.trained_on
        if fit and shown and fit.supervised and is_same and not program.doubts_overlap(fit, evaluation):
            yield Leak(
                "LK502",
                "error",
                f"the score of `{fit.what}` on its own training rows is shown as a test score",
                "score the held-out rows there, or call the figure a training score",
                (fit.site, f"fitted on {training_set(evaluation)}", "fit"),
                [
                    (evaluation.scored_at, "the same rows are scored here", "score"),
                    (shown, "and called a test score here", "evidence"),
                ],
                [evaluation],
                is_inferred=True,
            )


def loaded_twice(program: Program) -> Iterator[Leak]:
    """`train = load("train.csv")` and `test = load("train.csv")`, with no score on other rows."""
    measured = [each for each in program.evaluations if each.measured]
    trained = union(each.trained_on for each in measured)
    others = [each for each in measured if not contains(trained, each.rows) and not contains(each.rows, trained)]
    wanted = {"test"} if others else {"test", "validation"}  # a validation set does not stand in for the test set
    for evaluation in measured if all(each.role == "validation" for each in others) else ():
        fit, again = evaluation.fit, events(evaluation.use.data.history, Reloaded)
        if not fit or not again or again[-1] in fit.features.history or not evaluation.surely_within(fit.features.rows):
            continue
        both = frozenset(part for part, roles in program.evidence.roles.items() if roles & wanted and "train" in roles)
        if (
            contains(both, evaluation.rows)
            and not _is_picked(evaluation)
            and fit.features.columns.only_name == evaluation.use.data.columns.only_name  # not two arrays of one file
            and not (evaluation.set_aside and _saw_test_rows(program, fit, evaluation))
        ):
            yield Leak(
                "LK502",
                "warning",
                f"the held-out set is the training set under another name, so `{fit.what}` has seen its rows",
                "take the held-out part there, or split the rows",
                (fit.site, f"fitted on {training_set(evaluation)}", "fit"),
                [
                    (again[-1].site, "the same rows are taken again", "evidence"),
                    (evaluation.scored_at, "and scored here", "score"),
                ],
                [evaluation],
            )
            return


def _watches_training_rows(program: Program) -> Iterator[Leak]:
    """`fit(X, y, validation_data=(X_val, y_val))`, where nothing else is measured. A final refit may do that."""
    measured = [each for each in program.evaluations if each.measured]
    if any(each.held_out or (each.scores and each.set_aside) for each in measured):
        return
    for evaluation in measured:
        fit, side = evaluation.fit, last_side(evaluation.rows)
        is_only_set = evaluation.use.how == "monitor" and fit and fit.features.rows == evaluation.rows
        is_only_set = is_only_set and evaluation.surely_within(evaluation.rows) and not evaluation.is_blurred
        # A data set class that reads its file once for each set may serve other rows of it each time.
        is_only_set = is_only_set and fit and fit.features.history.issuperset(events(evaluation.history, Reloaded))
        if fit and (is_only_set or (evaluation.set_aside and _saw_test_rows(program, fit, evaluation))):
            yield Leak(
                "LK502",
                "note",
                f"`{fit.what}` is validated on {test_set(evaluation)}, which it is fitted on, so its log is inflated",
                f"fit `{fit.what}` on the other rows only",
                (fit.site, f"fitted on {quoted(fit.features.name, 'held-out rows')}", "fit"),
                [(side.split.site if side and side.side else None, held_out_here(evaluation), "split")],
            )


def _handed_on_from_two_splits(program: Program) -> Iterator[Leak]:
    """With no model in sight, one random split gives the training set that is handed on, and another the test set."""
    handed = [] if program.fits else [x for x in program.evaluations if x.use.how == "escape" and not x.use.what]
    training = [each for each in handed if each.role == "train"]
    for held in [each for each in handed if each.role == "test" and last_side(each.rows)]:
        met = [x for x in training if x.meets(held.use.site) and sources(x.rows) == sources(held.rows)]
        sides = [last_side(each.rows) for each in met if held.surely_within(each.rows)]
        if met and len(sides) == len(met) and (side := sides[0]) and side.side == 0 and (own := last_side(held.rows)):
            yield Leak(
                "LK502",
                "warning",
                f"the training set is drawn from rows that include {test_set(held)}, so a model will have seen them",
                "take the second split from the training part of the first",
                (side.split.site, "draws the training rows from all rows", "split"),
                [(own.split.site, held_out_here(held), "split")],
                [held],
            )


def _is_picked(evaluation: Evaluation) -> bool:
    return any(isinstance(each, SomeRows) for each in common_filters(evaluation.rows))


def _steps_on_test(program: Program) -> Iterator[Leak]:
    """An evaluation loop that also updates the weights."""
    for fit in program.fits:
        rows, earlier = fit.features.rows, fit.earlier if fit.keeps_weights else None
        if not fit.site.loops and not any(fit in each.fits for each in program.evaluations):
            continue  # it learns the last rows once the evaluation is over
        is_test = program.evidence.role(rows) == "test" and not program.evidence.is_called_both(rows)
        if len(rows) > 1:
            continue  # the test rows were joined with others for training, as with pseudo-labels
        if earlier and is_test and separators(earlier.features.rows, rows) and not _learns_online(program, fit):
            yield Leak(
                "LK502",
                "error",
                f"`{fit.what}` goes on training on the test rows, so its scores on them are inflated",
                "do not update the weights while evaluating",
                (fit.site, "learns from the test rows", "fit"),
                spoils=[fit],
                is_inferred=True,
            )


def _keeps_weights_across_folds(program: Program, fit: Fit, evaluation: Evaluation) -> bool:
    split = evaluation.split
    # Folds that are cut by hand rotate with the loop in which they are cut.
    cut = split.site if split and not split.declared else _left_out_by_value(program, evaluation)
    own = evaluation.use.data.history.intersection(cut.loops[-1:] if cut else ())
    rotating = [loop for loop in fit.site.loops if (loop.folds or loop in own) and loop not in fit.born.loops]
    if not (rotating and (split.folds and not split.ordered if split else cut)):
        redrawn = [x for x in split.redrawn_by if x in fit.site.loops and x not in fit.born.loops] if split else []
        rotating = redrawn or _folds_by_name(fit, evaluation)
    if not (fit.keeps_weights and rotating) or not set(fit.born.loops) <= set(fit.site.loops):
        return False  # another loop may have made a network for each fold
    if any(x.loop is rotating[-1] and x.conditions <= fit.site.conditions for x in program.all(LonePass)):
        return False
    # The loop may also end with the reset, ready for the next fold.
    later = [each for each in program.all(FreshWeights) if each.site.time > evaluation.scored_at.time]
    return not any(each.replaced.spot == fit.born.spot and rotating[-1] in each.site.loops for each in later)


def _folds_by_name(fit: Fit, evaluation: Evaluation) -> list[Loop]:
    """The loops over `fold` that change both sets and keep the model. Folds of a series may only move forward."""
    if not evaluation.held_out or events(evaluation.marks, Timed) or evaluation.by_position:
        return []
    trained, scored = (each.history | each.columns.marks for each in (fit.features, evaluation.use.data))
    shared = trained.intersection(scored, evaluation.use.site.loops).difference(fit.born.loops)
    return [loop for loop in fit.site.loops if loop.called_folds and loop in shared]


def _left_out_by_value(program: Program, evaluation: Evaluation) -> Site | None:
    """Where a loop scores `table[table.fold == k]`, and trains on `table[table.fold != k]`."""
    trained = common_filters(evaluation.trained_on)
    made = [program.evidence.filters.get(x) for x in evaluation.filters if opposite(x) in trained]
    return next((each.site for each in made if each and each.rotates and not evaluation.split), None)


def _drawn_separately(evaluation: Evaluation) -> bool:
    """Two samples or slices of one table, neither within the other, are meant as a split."""
    trained, scored = common_filters(evaluation.trained_on), common_filters(evaluation.rows)
    differing = trained ^ scored
    by_hand = all(isinstance(each, Span) or (isinstance(each, Side) and not each.split.declared) for each in differing)
    return by_hand and len(trained - scored) == len(scored - trained) == 1 and not _both_heads(differing)


def _both_heads(filters: frozenset[Filter]) -> bool:
    return all(isinstance(each, Span) and each.start is None for each in filters)


def _only_model(program: Program) -> bool:
    return len({fit.features.rows for fit in program.fits}) < 2


def _is_cut_out_of_sight(fit: Fit) -> bool:
    """Features have the rows of their labels. Where only the labels are seen to be split, so were the features."""
    cuts = known(common_filters(fit.target.rows)) if fit.target else NO_FILTERS
    return bool(cuts) and not known(common_filters(fit.features.rows))


def _walks_forward(program: Program, fit: Fit, evaluation: Evaluation) -> bool:
    """Each pass of a loop predicts the next rows, and only then adds them to the training rows."""
    loops, site = fit.site.loops, evaluation.use.site
    if not loops or loops[-1] not in site.loops or loops[-1].folds or evaluation.in_folds:
        return False
    passes = (x for x in program.held_out if x.use.site.spot == site.spot and x.use.site.time < fit.site.time)
    return any(loops[-1] in x.use.site.loops and loops[-1] in x.use.data.history and x.by_position for x in passes)


def _learns_online(program: Program, fit: Fit) -> bool:
    """`model.score(batch)` and then `model.partial_fit(batch)`, along a stream."""
    scored = (x for x in program.evaluations if x.fit is fit.earlier and x.rows == fit.features.rows)
    return not fit.forward_pass and any(x.use.site.loops == fit.site.loops != () for x in scored)


def _saw_test_rows(program: Program, fit: Fit, evaluation: Evaluation) -> bool:
    rows = fit.features.rows
    if fit.search or fit in program.generators or not evaluation.surely_within(rows):
        return False
    if not cause_of_overlap(program, fit, evaluation):
        return False
    if is_surrogate(fit) or _walks_forward(program, fit, evaluation):
        return False
    if evaluation.use.site.fit_began and not evaluation.role:
        return False  # an estimator scores itself after its own cross-fitting
    is_label_free = not fit.supervised and not fit.keeps_weights
    if is_label_free and (rows == evaluation.rows or not any(score.what for score in evaluation.scores)):
        return False  # clusters are found in the very rows that are scored, and arithmetic on them is no score
    if rows == evaluation.rows and names.set_role(evaluation.use.data.name) == "train":
        return False  # whatever their file is called, the program scores them as its training rows
    if _is_cut_out_of_sight(fit) or program.doubts_overlap(fit, evaluation):
        return False
    is_masked = any(isinstance(each, Where) and each.subject == "part" for each in common_filters(evaluation.rows))
    if is_masked and fit.keeps_weights and not (fit.forward_pass or fit.target):
        return False  # a trainer is handed the whole graph, and steps out of sight pick the training nodes
    if evaluation.role == "validation" and rows == evaluation.rows and not _only_model(program):
        return False  # a calibrator or a blend is meant to be fitted there
    if not last_side(evaluation.rows) and not (_drawn_separately(evaluation) and not events(evaluation.marks, Timed)):
        # Only its name says that the set is held out. Windows may reach back into the training rows.
        named = program.evidence.role(evaluation.rows) or any(
            part in program.evidence.roles or part.source.role for part in evaluation.rows
        )
        # With another set called the training set, the name is no slip.
        others = [part for part, roles in program.evidence.roles.items() if "train" in roles and part not in rows]
        is_spare = any(not overlap(frozenset([x]), rows) for x in others) and (
            (fit.supervised and evaluation.role == "test") or (evaluation.role and fit.forward_pass is not None)
        )
        is_part = rows != evaluation.rows or is_spare or any(x.filters or x.source.role == "test" for x in rows)
        if not named or not is_part or (events(evaluation.marks, Timed) and not contains(rows, evaluation.rows)):
            return False
        is_spare = is_spare or any(part.source.role == "train" for part in others)
        if rows == evaluation.rows and _only_model(program) and not is_spare:
            return False
    return not program.untouched_sets(evaluation, evaluation.scored_at)
