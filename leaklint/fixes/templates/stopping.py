"""Cut a validation set from the training rows, for early stopping to watch in place of the test set."""

import libcst as cst

from leaklint.checks.remedies import StopOnValidation
from leaklint.fixes.libraries import LISTS, Change
from leaklint.fixes.lineage import SPLIT
from leaklint.fixes.moments import (
    class_name,
    constant,
    estimator_of,
    first_key,
    given,
    name_of,
    positional,
    receiver,
    short_name,
)
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.steps import is_same
from leaklint.fixes.templates.splitters import is_sorted_by_time
from leaklint.flow.domain.values import Const, leaves
from leaklint.flow.python.journal import Moment


def stop_on_validation(rewrite: Rewrite, remedy: StopOnValidation) -> bool:
    program, fit = rewrite.program, rewrite.program.at(remedy.fit)
    rewrite.title = "Stop on a validation set that is cut from the training rows"
    rows, labels = given(fit, 0, "X", "x"), given(fit, 1, "y")
    pairs = _watched(fit)
    if name_of(fit) != ".fit" or not rows or not labels or not pairs:
        program.refuse(fit, "no template covers the way in which {} gets its rows")
    program.plain_call(fit, 2, "X", "x", "y", "eval_set", "validation_data", "X_val", "y_val", *LISTS["fit_settings"])
    for each in (x for table in (rows, labels) for x in program.passes(table)):
        if not rewrite.lineage.container(each) and name_of(rewrite.lineage.of(each).made) != SPLIT:
            program.refuse(each, "it is not known whether `train_test_split` can cut {}")
    if (measure := given(fit, None, "eval_metric")) and not all(isinstance(x, Const) for x in leaves(measure.value)):
        program.refuse(measure, "{} may count on the rows that are watched")
    split = program.at(remedy.split) if remedy.split else None
    settings = "shuffle=False" if split and _holds_out_last(rewrite, split, rows) else "random_state=0"
    classes = given(split, None, "stratify") if split and name_of(split) == SPLIT else None
    if split and classes and is_same(rewrite, classes, positional(split)[-1]) and program.origin(labels)[0] is split:
        settings += f", stratify={program.text(labels)}"
    names = [rewrite.fresh(fit, name) for name in ("X_fit", "X_val", "y_fit", "y_val")]
    function = rewrite.require(fit, "sklearn.model_selection", "train_test_split")
    arguments = f"{program.text(rows)}, {program.text(labels)}, test_size=0.2, {settings}"
    rewrite.insert_before(fit, [f"{', '.join(names)} = {function}({arguments})"], rewrite.own_line(fit))
    for index, pair in enumerate([(rows, labels), *pairs]):
        is_training = not index or is_same(rewrite, pair[0], rows)
        for each, name in zip(pair, names[0 if is_training else 1 :: 2], strict=True):
            rewrite.replace(each, name)
    rewrite.proof.suits(fit, receiver(fit) or fit, Change.ROWS)
    rewrite.proof.fitted(fit, Change.NUMBERS)
    _follow_log(rewrite, fit)
    return True


def _holds_out_last(rewrite: Rewrite, split: Moment, rows: Moment) -> bool:
    """The last rows stand for the test rows only where the program's own split goes by position or by time."""
    first = rewrite.lineage.of(rows).ancestry()[-1].made
    splitter = estimator_of(receiver(split))
    key = first_key(split)
    is_by_position = constant(given(split, None, "shuffle")) is False or (isinstance(key, cst.Slice) and not key.step)
    is_by_position |= bool(splitter and class_name(splitter) == "TimeSeriesSplit")
    if name_of(first) == ".sort_values":
        return is_sorted_by_time(first) and (is_by_position or isinstance(split.node, cst.Subscript))
    return is_by_position


def _follow_log(rewrite: Rewrite, fit: Moment) -> None:
    """The scores that were kept of the test rows may be plotted, but not reported."""
    program, callbacks = rewrite.program, given(fit, None, "callbacks")
    for each in program.origin(callbacks)[0].parts.values() if callbacks else ():
        if short_name(program.origin(each)[0]) not in LISTS["plain_callbacks"]:
            program.refuse(each, "{} may count on the rows that are watched")
    for call in program.passes(fit):
        users = (x.parent for x in program.readers((receiver(call) or call).value) if x.parent and x.time > call.end)
        logs = [each for each in users if short_name(each) in LISTS["logs"]]
        for each in logs if call.value.estimator else [*logs, call]:
            rewrite.proof.result(each, Change.NUMBERS | Change.LOG)


def _watched(fit: Moment) -> list[tuple[Moment, Moment]]:
    """The pairs of rows and labels, if they are written out in the call."""
    rows, labels = given(fit, None, "X_val"), given(fit, None, "y_val")
    if rows and labels:
        return [(rows, labels)]
    listed = given(fit, None, "eval_set", "validation_data")
    items = list(listed.parts.values()) if listed and isinstance(listed.node, cst.List | cst.Tuple) else []
    pairs = [list(x.parts.values()) for x in items] if items and isinstance(items[0].node, cst.Tuple) else [items]
    is_plain = all(len(pair) == 2 and not isinstance(pair[0].node, cst.List | cst.Dict) for pair in pairs)
    return [(pair[0], pair[1]) for pair in pairs] if is_plain else []
