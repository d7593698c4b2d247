"""Swap a split for one that keeps the time order, or each entity on one side."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import libcst as cst

from leaklint.checks.remedies import KeepGroups, KeepOrder, LearnFromTraining
from leaklint.facts.rows import sides
from leaklint.fixes.libraries import LISTS, Change
from leaklint.fixes.lineage import DRAWS, SHUFFLE, SPLIT, stacked
from leaklint.fixes.moments import (
    class_name,
    constant,
    estimator_of,
    first_key,
    given,
    name_of,
    positional,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.moving import Mover, is_pure
from leaklint.fixes.program import Program
from leaklint.fixes.replay import SPLIT_SETTINGS
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.source import operand
from leaklint.fixes.templates.folds import fold_loop
from leaklint.fixes.templates.split_first import check_trains_on_first, parts_of
from leaklint.flow.domain.data import Index, Mask
from leaklint.flow.domain.values import Const, Estimator
from leaklint.flow.effects.settings import nested
from leaklint.flow.python.journal import Moment, alternatives
from leaklint.flow.tables.columns import key_names
from leaklint.models import names

_MODULE = "sklearn.model_selection"
_GROUP_COUNTERPARTS = {
    "KFold": "GroupKFold",
    "StratifiedKFold": "StratifiedGroupKFold",
    "ShuffleSplit": "GroupShuffleSplit",
}


_Groups = Callable[[Moment, Moment], str]  # code for the group of each of some rows, at some moment


class _Folding(NamedTuple):
    """A call that deals out folds."""

    call: Moment
    holder: Moment  # the call that is told how: itself, or that which makes the search
    splitter: Moment | None
    rows: Moment
    model: Moment | None


def _folding(program: Program, call: Moment) -> _Folding:
    owner, rows = receiver(call), given(call, 0 if receiver(call) else 1, "X")
    search = estimator_of(owner)
    if rows and name_of(call) == ".split":
        return _Folding(call, call, owner, rows, None)
    holder = program.origin(owner)[0] if owner and search and class_name(search) in LISTS["searches"] else call
    if not rows or (holder is call and short_name(call) not in LISTS["cross_validators"]):
        program.refuse(call, "no template covers a split by {}")
    if (sizes := given(call, None, "train_sizes")) and name_of(program.origin(sizes)[0]) != "numpy.linspace":
        program.refuse(sizes, "{} may count rows, of which other folds have fewer")
    program.plain_call(call, 3, *(x.keyword.value for x in getattr(call.node, "args", ()) if x.keyword))
    return _Folding(call, holder, given(holder, None, "cv"), rows, given(holder, 0, "estimator"))


def _swap(rewrite: Rewrite, folding: _Folding, kind: str, settings: tuple[str, ...]) -> None:
    """The new splitter gets those of the old one's `settings` that are given."""
    program, old, at = rewrite.program, folding.splitter, folding.holder
    made = program.origin(old)[0] if old and isinstance(old.value, Estimator) else None
    at = made if made and old and rewrite.only_serves(old) else at
    if made:
        if given(made, None, "shuffle") or short_name(made) == "ShuffleSplit":
            _check_seed(rewrite, made)
        program.plain_call(made, 1, "n_splits", "shuffle", "random_state", "test_size", "train_size")
        found = {key: given(made, 0 if key == "n_splits" else None, key) for key in settings}
        arguments = [f"{key}={Mover(rewrite, at).spell(value)}" for key, value in found.items() if value]
    elif old and not all(type(getattr(x.value, "value", None)) is int for x in program.passes(old)):
        program.refuse(old, "it is not known which folds {} stands for")
    else:
        arguments = [f"n_splits={program.text(old)}"] if old else []
    code = f"{rewrite.require(at, _MODULE, kind)}({', '.join(arguments)})"
    if at is made or old:
        rewrite.replace(at if at is made else old or at, code)
        rewrite.retired.add(short_name(at))
    else:
        rewrite.set_argument(at, "cv", code)


def _check_seed(rewrite: Rewrite, split: Moment) -> None:
    """Another kind of split takes other numbers from its generator."""
    program, seed = rewrite.program, given(split, None, "random_state")
    if seed and program.is_generator(seed.value):
        program.refuse(seed, "{} would be left in another state")
    if not seed or constant(seed) is None:
        rewrite.proof.draws(split)


def _old_kind(folding: _Folding) -> str:
    return class_name(estimator) if (estimator := estimator_of(folding.splitter)) else ""


def _other_fits(program: Program, folding: _Folding) -> list[Moment]:
    """What else runs the folds of the same search."""
    readers = program.readers(folding.holder.value) if folding.holder is not folding.call else ()
    users = [each.parent for each in readers if each.parent and each.parent is not folding.call]
    return [
        x
        for x in users
        if name_of(x) == ".fit"
        or (
            isinstance(x.node, cst.Call)
            and not receiver(x)
            and not x.entered
            and name_of(x) != "print"
            and short_name(x) != "dump"
        )
    ]


def keep_order(rewrite: Rewrite, remedy: KeepOrder) -> bool:
    program, call = rewrite.program, rewrite.program.at(remedy.split)
    if any(each.side and each.split.declared for each in sides(remedy.trained_on)):
        program.refuse(call, "the model is trained on the second part of {}, which would be the future")
    if name_of(call) == SPLIT:
        rewrite.title = "Split in time order with `shuffle=False`"
        program.plain_call(call, 99, *SPLIT_SETTINGS)
        _check_seed(rewrite, call)
        rewrite.drop_argument(call, "random_state")
        rewrite.drop_argument(call, "stratify")
        rewrite.set_argument(call, "shuffle", "False")
        for each in program.passes(call):
            if each.context.loops:
                program.refuse(call, "{} would give the same split in each pass of the loop")
            _check_order(rewrite, positional(each)[0], remedy)
            for piece in program.pieces(each):
                rewrite.proof.value(piece, each.end, Change.NUMBERS | Change.ROWS | Change.ORDER)
        return True
    rewrite.title = "Validate on later rows with `TimeSeriesSplit`"
    folding = _folding(program, call)
    if _old_kind(folding) not in ("", "KFold", "StratifiedKFold"):
        program.refuse(folding.splitter or call, "{} has no counterpart that keeps the time order")
    if short_name(call) == "cross_val_predict":
        program.refuse(call, "{} predicts every row, and `TimeSeriesSplit` never holds out the first ones")
    for other in _other_fits(program, folding):
        program.refuse(other, "{} runs the same folds on other rows")
    _swap(rewrite, folding, "TimeSeriesSplit", ("n_splits",))
    for each in program.passes(call):
        _check_order(rewrite, _folding(program, each).rows, remedy)
        if name_of(call) == ".split":
            fold_loop(program, each)
            rewrite.proof.result(each, Change.NUMBERS | Change.FOLDS | Change.ORDER)
    return True


def _check_order(rewrite: Rewrite, rows: Moment, remedy: KeepOrder) -> None:
    """The rows must be one series that is sorted by time, or that the program reads as one."""
    program = rewrite.program
    *later, first = (each.made for each in rewrite.lineage.of(rows).ancestry())
    for made in later:
        if name_of(made) in (SPLIT, SHUFFLE, ".sample") and constant(given(made, None, "shuffle")) is not False:
            program.refuse(made, "after {} the rows are no longer in time order")
    if name_of(first) in (".sort_values", ".sort_index"):
        # Dates that are still texts sort by the alphabet, unless the program itself goes by this order.
        lags = (x for name in LISTS["lagging"] for x in program.library_calls.get(name, ()))
        is_trusted = remedy.reads_neighbours and all(each.time > first.time for each in lags)
        words = _words_behind_key(rewrite, first)
        is_parsed = not words.isdisjoint(("to_datetime", "parse_dates", "date_range"))
        is_whole = words.isdisjoint(("dt", "str", "index"))  # neither a part of a date nor a text of it
        if is_sorted_by_time(first, is_trusted) and (is_trusted or is_parsed) and is_whole:
            return
    elif name_of(first).startswith("pandas.read_") and remedy.reads_neighbours and not program.mentions("groupby"):
        return
    program.refuse(first, "nothing shows that the rows of {} are one series in time order")


def _words_behind_key(rewrite: Rewrite, sort: Moment) -> set[str]:
    """Those of the calls that made the column which the rows are sorted by."""
    key, table = given(sort, 0, "by"), receiver(sort)
    makers = rewrite.lineage.makers(table, next(iter(key_names(key.value)), None)) if key and table else ()
    return {word for made in makers if name_of(made) for word in re.findall(r"\w+", rewrite.program.text(made))}


def is_sorted_by_time(sort: Moment, index_is_time: bool = False) -> bool:
    key, ascending = given(sort, 0, "by"), given(sort, None, "ascending")
    is_time = any(map(names.is_time, key_names(key.value)[:1])) if key else index_is_time
    return is_time and (not ascending or constant(ascending) is True)


def keep_groups(rewrite: Rewrite, remedy: KeepGroups) -> bool:
    call = rewrite.program.at(remedy.split)
    rewrite.title = "Keep each entity on one side of the split"
    _split_by(rewrite, call, lambda rows, at: _groups(rewrite, rows, remedy.column, at))
    return True


def _split_by(rewrite: Rewrite, call: Moment, groups: _Groups, once_each: bool = False) -> None:
    program = rewrite.program
    if name_of(call) == SPLIT:
        _hold_out_groups(rewrite, call, groups(positional(call)[0], call), once_each)
        return
    folding = _folding(program, call)
    old = _old_kind(folding) or program.agreed(
        call, (_default_kind(rewrite, _folding(program, x)) for x in program.passes(call))
    )
    if old not in _GROUP_COUNTERPARTS:
        program.refuse(folding.splitter or call, "{} has no counterpart that takes groups")
    _swap(
        rewrite, folding, _GROUP_COUNTERPARTS[old], ("n_splits", "shuffle", "random_state", "test_size", "train_size")
    )
    if old == "ShuffleSplit" and (made := program.origin(folding.splitter or call)[0]):
        _share(program, made)
    for user in (call, *_other_fits(program, folding)):
        _pass_groups(rewrite, user, groups, is_nested=user is not call and name_of(user) != ".fit")
    for each in program.passes(call) if name_of(call) == ".split" else ():
        fold_loop(program, each)
        rewrite.proof.result(each, Change.NUMBERS | Change.FOLDS)


def _kinds_of_folds(model: Moment | None) -> list[str]:
    """A number of folds is stratified for a classifier."""
    models = [each for each in alternatives(model.value) if isinstance(each, Estimator)] if model else []
    called = [class_name(inner) for each in models for inner in nested(each)]
    kinds = (("StratifiedKFold", "classifiers"), ("KFold", "regressors"))
    return [kind for kind, key in kinds if any(word in name for word in LISTS[key] for name in called)]


def _default_kind(rewrite: Rewrite, folding: _Folding) -> str:
    program = rewrite.program
    if not (kinds := _kinds_of_folds(folding.model)):
        program.refuse(
            folding.model or folding.call, "it is not known whether {} is a classifier, whose folds are stratified"
        )
    labels = given(folding.call, 1 if receiver(folding.call) else 2, "y")
    if kinds[0] == "StratifiedKFold" and labels and not rewrite.lineage.is_flat(labels):
        program.refuse(labels, "{} may be several columns, whose folds are not stratified")
    return kinds[0]


def _pass_groups(rewrite: Rewrite, call: Moment, groups: _Groups, is_nested: bool) -> None:
    program = rewrite.program
    is_split = name_of(call) == ".split"
    known = given(call, 2 if is_split else None, "groups")
    if known and isinstance(known.value, Mask):
        program.refuse(known, "{} gives only two groups")
    if known and not rewrite.lineage.is_flat(known):
        program.refuse(known, "{} may be several columns, and a splitter takes one")
    if known and not isinstance(known.value, Const) and not is_nested:
        return
    codes = (groups(_folding(program, each).rows, each) for each in program.passes(call))
    code = program.text(known) if known else program.agreed(call, codes)
    is_routed = program.mentions("enable_metadata_routing") and not receiver(call)
    if is_nested or is_routed:
        # With metadata routing, `params` reaches the splitter too, and `groups` is refused.
        passed = given(call, None, "params", "fit_params")
        value = f"{{{program.source(call).quoted('groups')}: {code}}}"
        if passed and program.text(passed) != value:
            program.refuse(passed, "{} would have to take the groups too")
        rewrite.set_argument(call, "params", value)
    else:
        rewrite.set_argument(call, "groups", code, 2 if is_split else None)


def _groups(rewrite: Rewrite, rows: Moment, column: str | None, at: Moment) -> str:
    """Code for the entity of each of these rows."""
    program, lineage, mover = rewrite.program, rewrite.lineage, Mover(rewrite, at)
    made = lineage.of(rows).made
    code, table = None, rows if column else None
    while column and table and not (table.columns.surely_has(column) and (code := mover.column(table, column))):
        table = rows_in(origin) if lineage.same_rows_as(origin := program.origin(table)[0]) else None
    if not code and isinstance(made.node, cst.Subscript) and (table := rows_in(made)):
        key = first_key(made)
        if isinstance(key, Moment) and isinstance(key.value, Index) and name_of(made[made.node.value]) != ".loc":
            code = f"{_groups(rewrite, table, column, at)}.iloc[{mover.spell(key)}]"
    if not code:
        program.refuse(rows, "no table at hand is known to have the entity of each row of {}")
    return code


def _share(program: Program, split: Moment) -> float:
    """The part that is held out. A group splitter would read a whole number as a count of groups."""
    test, train = (constant(each) if (each := given(split, None, key)) else None for key in ("test_size", "train_size"))
    if not all(each is None or isinstance(each, float) for each in (test, train)):
        program.refuse(split, "{} may count rows, and a group splitter would count groups")
    return test if isinstance(test, float) else 1 - train if isinstance(train, float) else 0.25


def keep_copies_together(rewrite: Rewrite, remedy: LearnFromTraining) -> bool:
    """For rows that are drawn again by hand. A copy has its original's label, which makes the two a group."""
    draws = list(map(rewrite.program.at, remedy.steps))
    if name_of(draws[0]) not in DRAWS:
        return False
    cuts = sorted({rewrite.program.at(each.cut) for each in remedy.held_out}, key=lambda each: each.time)
    if is_hold_out := name_of(cuts[0]) == SPLIT:
        check_trains_on_first(rewrite.program, cuts[0], remedy)
    rewrite.title = "Keep the copies of a row with it" + ", and hold out each row once" * is_hold_out
    for cut in cuts[:1] if is_hold_out else {each.node: each for each in cuts}.values():
        _split_by(rewrite, cut, partial(_row_labels, rewrite, draws), once_each=True)
    return True


def _row_labels(rewrite: Rewrite, draws: list[Moment], rows: Moment, at: Moment) -> str:
    program, lineage, table = rewrite.program, rewrite.lineage, rows
    while not (_has_old_labels(rewrite, table, draws) and (name := Mover(rewrite, at).name_for(table.value, table))):
        if not (earlier := lineage.same_rows_as(program.origin(table)[0])):
            program.refuse(rows, "no table at hand is known to tell which rows of {} are copies")
        table = earlier[0]
    if not lineage.at(table.value, at).same(lineage.of(rows)):
        program.refuse(table, "{} has other rows by the time of the split")
    return f"{name}.index"


def _has_old_labels(rewrite: Rewrite, table: Moment, draws: list[Moment]) -> bool:
    """Whether its rows have the labels that they had in the table that they were drawn from."""
    lineage, made = rewrite.lineage, rewrite.program.origin(table)[0]
    if lineage.is_relabelled(table) or given(made, None, "ignore_index", "keys") or not lineage.is_pandas(table):
        return False
    earlier = stacked(made) or filter(None, [lineage.labelled_as(table)])
    if made in draws:
        return lineage.has_distinct_labels(rows_in(made) or made)
    return any(_has_old_labels(rewrite, each, draws) for each in earlier)


def _check_classes(rewrite: Rewrite, split: Moment) -> None:
    """`train_test_split` takes any values for strata, and `StratifiedGroupKFold` only one column of class labels."""
    program, strata = rewrite.program, given(split, None, "stratify") or split
    fits = (x for x in program.library_calls.get(".fit", ()) if x.time > split.end)
    fits = (x for x in fits if _kinds_of_folds(receiver(x))[:1] == ["StratifiedKFold"])
    made = program.origin(strata)[0]
    name = made.columns.only_name if Mover(rewrite, split).column_in(made) else None
    pieces = [program.pieces(split)[2 * n] for n, each in enumerate(positional(split)) if each.value is strata.value]
    labels = (x for fit in fits if (x := given(fit, 1, "y")))
    is_label = any(x.value in pieces or (name and x.columns.only_name == name) for x in labels)
    if not is_label or not rewrite.lineage.is_flat(strata) or short_name(made) in ("cut", "qcut"):
        program.refuse(strata, "{} is not known to be one column of classes, which a stratified split by groups needs")


def _hold_out_groups(rewrite: Rewrite, split: Moment, groups: str, once_each: bool = False) -> None:
    program, arrays = rewrite.program, positional(split)
    program.plain_call(split, 99, *SPLIT_SETTINGS)
    _check_seed(rewrite, split)
    if len(program.passes(split)) > 1 or not all(is_pure(program, each) for each in arrays):
        program.refuse(split, "{} also runs on other rows, or computes its arguments")
    if constant(given(split, None, "shuffle")) is False:
        program.refuse(split, "{} keeps the order of the rows, which a split by groups would not")
    given_as = {key: program.text(each) for key in SPLIT_SETTINGS if (each := given(split, None, key))}
    seed = f", random_state={given_as['random_state']}" if "random_state" in given_as else ""
    share = _share(program, split)
    if given_as.get("stratify", "None") != "None":
        _check_classes(rewrite, split)
        folds = round(1 / share)
        if folds < 2 or abs(1 / folds - share) > 0.05:
            program.refuse(split, "no number of stratified folds holds out about as much as {}")
        maker = f"{rewrite.require(split, _MODULE, 'StratifiedGroupKFold')}(n_splits={folds}, shuffle=True{seed})"
        labels = f", {given_as['stratify']}"
    else:
        sizes = [f"{key}={given_as[key]}" for key in ("test_size", "train_size") if key in given_as]
        kind = rewrite.require(split, _MODULE, "GroupShuffleSplit")
        maker = f"{kind}(n_splits=1, {', '.join(sizes) or 'test_size=0.25'}{seed})"
        labels = ""
    splitter, *picks = (rewrite.fresh(split, name) for name in ("splitter", "train_rows", "test_rows"))
    shuffle = rewrite.require(split, "sklearn.utils", "shuffle")
    dealt = f"{splitter}.split({program.text(arrays[0])}{labels}, groups={groups})"
    lines = [
        f"{splitter} = {maker}",
        f"{', '.join(picks)} = {rewrite.builtin(split, 'next')}({dealt})",
        *[f"{picks[1]} = {picks[1]}[~{groups}[{picks[1]}].duplicated()]"] * once_each,
        f"{', '.join(picks)} = {', '.join(f'{shuffle}({side}{seed})' for side in picks)}",
    ]
    parts = [name for each in arrays for name in parts_of(rewrite, split, each, is_read=False)]
    taken = [rewrite.lineage.taken(each, operand(program.text(each)), side) for each in arrays for side in picks]
    # One statement for each array reads best, unless a part takes the name of an array that a later one needs.
    size = (
        len(parts) if any(program.text(each) in parts for each in arrays) or not all(x.variable for x in arrays) else 2
    )
    lines += [
        f"{', '.join(parts[x : x + size])} = {', '.join(taken[x : x + size])}" for x in range(0, len(parts), size)
    ]
    rewrite.insert_after(split, [*rewrite.remove(split, keep_comments=False), *lines])
    rewrite.retired.add("train_test_split")
    for piece in program.pieces(split):
        rewrite.proof.value(piece, split.end, Change.NUMBERS | Change.ROWS)
