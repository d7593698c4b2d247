"""Scores, by library or by hand, and the choices made with them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from leaklint.facts.columns import NO_COLUMNS
from leaklint.facts.marks import NO_MARKS, UNNAMED, Flag, Marks, Unread, Wired, events, inputs, loops_in
from leaklint.facts.rows import (
    NO_ROWS,
    Part,
    Rows,
    SomeRows,
    common_filters,
    contains,
    known,
    narrow,
    opposite,
    overlap,
    sources,
    widen,
)
from leaklint.facts.sites import Loop
from leaklint.facts.trace import Choice, Fit, Learned, Residual, Score, UnseenScore, Use
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import all_marks, marks_of, tables_in
from leaklint.flow.domain.data import POSITIONS, Data, Mask, Number, Row, Table, Unknown, has_rows, number, unknown
from leaklint.flow.domain.values import Const, Seq, Value, is_given, leaves
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.models import names


def predictions(marks: Marks) -> list[Use]:
    return events(marks, Use)


def score(vm: Interpreter, uses: Sequence[Use], marks: Marks = NO_MARKS, what: str = "") -> Number:
    return number(frozenset((vm.trace.add(Score(vm.site(), what, tuple(uses), loops_in(marks))),)))


@handles(EFFECTS, "metric")
def metric(vm: Interpreter, call: Call) -> Data:
    tables = tables_in(call.values)
    guesses = [table for table in tables if predictions(table.marks)]
    # `table[targets]` may hold the cluster labels that were once added to the table. They are not what is scored.
    guesses = [table for table in guesses if not _holds_only_clusters(table)] or guesses
    truth = next((table for table in tables if table.rows and table not in guesses), None)
    if uses := [_aimed(vm, use, guess, truth) for guess in guesses for use in predictions(guess.marks)]:
        if isinstance(truth, Table) and truth.columns.only_name:
            vm.world.truths.update(dict.fromkeys(uses, truth))
        settings = loops_in(all_marks(table for table in tables if not table.rows and table not in guesses))
        cuts = events(all_marks(guess for guess in guesses if isinstance(guess, Mask)), Learned)
        cut = next((x for x in cuts if truth and x.data.columns is truth.columns and x.data.rows == truth.rows), None)
        made = Score(vm.site(), call.name, tuple(uses), loops_in(all_marks(guesses)), settings, call.has("curve"), cut)
        return number(frozenset((vm.trace.add(made),)))
    # A metric that is tried out on lists written by hand evaluates no model.
    lists = [value for value in call.values if isinstance(value, Seq) and value.items and not value.open]
    is_example = lists[1:] and all(isinstance(leaf, Const) for each in lists for leaf in leaves(each))
    # Nor does one that only becomes a node of a graph.
    is_symbolic = any(not table.rows and Wired in map(type, table.marks) for table in tables)
    if not (scores := events(all_marks(tables), Score)) and not is_example and not is_symbolic:
        if vm.loops and (held := next((table for table in tables if _is_called_test(vm, table)), None)):
            # Whichever model made the predictions, the loop may pick by this score.
            use = vm.trace.add(Use(vm.site(), call.name, "predict", held.sample()))
            return score(vm, [use], all_marks(table for table in tables if table.rows), call.name)
        vm.trace.add(UnseenScore(vm.site(), call.name, tuple(table.sample() for table in tables)))
    return number(frozenset(scores))


def _is_called_test(vm: Interpreter, table: Data) -> bool:
    whole = [frozenset((Part(source, known(filters)),)) for source, filters in table.rows]
    named = any(
        (rows, "test", how) in vm.trace.about_data for rows in whole for how in ("variable", "argument", "parameter")
    )
    return named or any(source.role == "test" for source in sources(table.rows))


def _holds_only_clusters(table: Data) -> bool:
    return all(use.fit and not use.fit.supervised and not use.fit.keeps_weights for use in predictions(table.marks))


def scored_by_hand(vm: Interpreter, call: Call, result: Value) -> Value:
    """A function that is named as a metric and gets predictions and their truth scores them, however it does that."""
    tables = [value for value in call.values if isinstance(value, Data) and value.rows]
    guesses = [table for table in tables if predictions(table.marks)]
    if not guesses or len(guesses) == len(tables) or not isinstance(result, Data | Const) or not is_given(result):
        return result
    figure = metric(vm, Call(tables, name=call.name))
    return result if has_rows(result) and not isinstance(result, Row) else figure


def summed_up_by_hand(vm: Interpreter, call: Call, result: Number) -> Number:
    """Whatever its name, a function that makes one figure of predictions and of their rows' labels scores them."""
    if not predictions(result.marks) or events(result.marks, Score):
        return result
    tables = [value for value in call.values if isinstance(value, Data) and value.rows]
    if len(tables) != 2 or tables[0].rows != tables[1].rows or sum(bool(predictions(x.marks)) for x in tables) != 1:
        return result
    return result.marked(metric(vm, Call(tables, name=call.name)).marks)


def as_score(vm: Interpreter, value: Data) -> Data:
    """Only its name says that it is a score, as in `loss, logits = model(x, y)`."""
    if not (uses := predictions(value.marks)) or any(isinstance(mark, Score | Residual) for mark in value.marks):
        return value
    return value.marked(frozenset((vm.trace.add(Score(vm.site(), "", tuple(uses), by_name=True)),)))


def residuals(vm: Interpreter, result: Data, first: Data, second: Data) -> Data:
    """Mark `result` if one operand is a prediction and the other is its truth."""
    for guess, truth in ((first, second), (second, first)):
        uses = predictions(guess.marks) if truth.rows and not predictions(truth.marks) else ()
        if matching := tuple(_aimed(vm, use, guess, truth) for use in uses if _is_truth(truth, use)):
            marked = result.marked(frozenset((Residual(vm.site(), "", matching),)))
            marked.symbol = result.symbol
            return marked
    return result


def _aimed(vm: Interpreter, use: Use, guess: Data, truth: Data | None) -> Use:
    """The part of a prediction that is scored. A forecast is about the rows that it is compared with."""
    if guess.rows and not use.data.rows and (not truth or contains(truth.rows, guess.rows)):
        truth = guess  # it was joined with some rows
    if not use.data.rows and truth:
        sample = truth.sample()._replace(rows=_beyond_training(truth.rows, use), columns=NO_COLUMNS)
    elif _is_cut_from(guess, use):
        # An unknown pick of predictions is not one of the program's own sets, so it goes by another key.
        vague = [x for x in common_filters(guess.rows) - common_filters(use.data.rows) if isinstance(x, SomeRows)]
        rows = narrow(widen(guess.rows, vague), map(SomeRows, vague))
        sample = use.data._replace(rows=rows, history=use.data.history | guess.history, name=None)
    else:
        return use
    aimed = Use(use.site, use.what, use.how, sample, use.fit or _fit_of_pass(vm, use), use.is_loaded)
    if use in vm.world.networks:
        vm.world.networks[aimed] = vm.world.networks[use]
    return aimed


def _fit_of_pass(vm: Interpreter, use: Use) -> Fit | None:
    """One forward pass over a graph trains on some nodes and then scores others. Later epochs have its fit."""
    fit = network.fitted.fit if (network := vm.world.networks.get(use)) else None
    return fit if fit and fit.forward_pass and fit.forward_pass.site is use.site and use.site.loops else None


def _beyond_training(rows: Rows, use: Use) -> Rows:
    """A forecast that is compared with a whole series is scored on what follows its training rows."""
    trained = use.fit.features.rows if use.fit else NO_ROWS
    cuts = [each for each in common_filters(trained) - common_filters(rows) if not isinstance(each, SomeRows)]
    return narrow(rows, map(opposite, cuts)) if len(cuts) == 1 and contains(rows, trained) else rows


def _is_cut_from(guess: Data, use: Use) -> bool:
    """All rows were predicted at once, and these were picked afterwards."""
    if use.fit and not overlap(use.fit.features.rows, use.data.rows):
        return False
    own = [part.filters - common_filters(use.data.rows) for part in guess.rows]
    is_union = len(guess.rows) > len(use.data.rows) == 1 and all(own)  # `out[train_mask | val_mask]`
    added = frozenset().union(*own) if is_union else common_filters(guess.rows) - common_filters(use.data.rows)
    # `out[nodes]` picks rows, whichever they are. A call that we cannot read more likely keeps them all.
    is_unread = any(each.site.time > use.site.time for each in events(guess.history, Unread))
    return contains(use.data.rows, guess.rows) and bool(known(added) if is_unread else added)


def _is_truth(data: Data, use: Use) -> bool:
    if sources(data.rows) == sources(POSITIONS) != sources(use.data.rows):
        return False  # a range of thresholds
    if not use.fit or not (target := use.fit.target):
        return True
    if names.matches("features", data.name) and names.matches("labels", target.name):
        return False  # a distance from the input, as for an attack or an explanation
    named, wanted = inputs(data.marks) - {UNNAMED}, inputs(target.columns.marks) - {UNNAMED}
    if named and wanted:
        return not named.isdisjoint(wanted)
    return isinstance(data, Unknown) or not named or bool(sources(data.rows) & sources(target.rows | use.data.rows))


def reduce_residuals(vm: Interpreter, data: Data) -> Data | None:
    uses = [_aimed(vm, use, data, None) for residual in events(data.marks, Residual) for use in residual.uses]
    return score(vm, uses, data.marks) if uses else None


def choose(vm: Interpreter, marks: Marks, by_tuner: bool = False, by_value: bool = False, what: str = "") -> Marks:
    """Pick the best of the scores among these marks. Returns the mark of that choice."""
    scores = events(marks, Score)
    # A training log becomes a score when its best epoch is picked.
    logs = [vm.trace.add(each) for each in scores if each.is_log]
    # `argmin(abs(fpr - 0.01))` looks up a point of a curve, as for an equal error rate.
    by_value |= Flag.DISTANCE in marks and all(each.curve for each in scores)
    choice = Choice(vm.site(), what, tuple(scores), by_tuner or bool(logs), by_value, Flag.TEST_COLUMN in marks)
    return frozenset((vm.trace.add(choice),)) if scores else NO_MARKS


def by_column(table: Data, keys: Iterable[str | None]) -> Marks:
    """A table of scores does not keep them apart by column, so only the key says which are meant."""
    is_test = events(table.marks, Score) and any(names.set_role(key) == "test" for key in keys)
    return frozenset((Flag.TEST_COLUMN,)) if is_test else NO_MARKS


def as_distance(value: Data) -> Data:
    return value.marked(frozenset((Flag.DISTANCE,))) if events(value.marks, Score) else value


def compare_scores(vm: Interpreter, left: Value, right: Value) -> Marks:
    """A score set against another, or against the best so far, is a choice. One set against a fixed bar is not."""
    marks = marks_of(left) | marks_of(right)
    scores = events(marks, Score)
    is_shared = events(marks_of(left), Score) == events(marks_of(right), Score)
    if is_shared and all(predictions(marks_of(side)) for side in (left, right)):
        return NO_MARKS  # `risk[i] > risk` ranks the rows
    if is_shared and all(names.matches("tables-of-counts", each.what) for each in scores):
        return NO_MARKS  # `matrix[i, j] > matrix.max() / 2` compares the cells of one score
    sets = [{use.data.rows for each in events(marks_of(side), Score) for use in each.uses} for side in (left, right)]
    trained = {use.fit.features.rows for each in scores for use in each.uses if use.fit}
    if all(sets) and sets[0] != sets[1] and any(each <= trained for each in sets):
        return NO_MARKS  # `test_loss > 2 * train_loss` watches for overfitting
    is_figure = (
        isinstance(side, Data)
        and (not side.rows or events(side.marks, Score) or names.matches("best-so-far", side.name))
        and not (side.rows and events(side.marks, Residual))  # each row's own error is no figure
        for side in (left, right)
    )
    is_choice = scores and all(is_figure) and not any(each.is_log for each in scores)
    return choose(vm, marks, by_value=True) if is_choice else NO_MARKS


def pick_ranked(vm: Interpreter, marks: Marks) -> Marks:
    return choose(vm, marks) if Flag.RANKED in marks else NO_MARKS


def try_candidates(vm: Interpreter, objective: Value, loop: Loop, *args: Value) -> Marks:
    """Run an objective for one candidate that stands for all, and choose by what it returns."""
    began = vm.time
    with vm.looping(loop):
        scores = events(marks_of(vm.invoke(objective, *args)), Score)
    return choose(vm, frozenset(scores), any(each.site.time > began for each in scores)).union(scores)


@handles(EFFECTS, "tune")
def _tune(vm: Interpreter, call: Call) -> Value:
    if figure := call.get("value"):
        return number(choose(vm, marks_of(figure), by_tuner=True))
    objective, more, loop = call.get("function"), call.get("arguments"), Loop()
    given = (unknown("trial", frozenset((loop,))), *(more.items if isinstance(more, Seq) else ()))
    return unknown(marks=try_candidates(vm, objective, loop, *given) if objective else NO_MARKS)
