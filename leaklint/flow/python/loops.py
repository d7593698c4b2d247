"""Loops and comprehensions. A short list of known things is unrolled; otherwise one pass stands for all."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import libcst as cst
from msgspec.structs import replace

from leaklint.facts.columns import Columns
from leaklint.facts.marks import HOLE, NO_MARKS, Flag, Listed, Marks, events
from leaklint.facts.rows import Rows, all_loaded, contains
from leaklint.facts.sites import Fact, Loop
from leaklint.facts.trace import Fit, Learned, LonePass, Score
from leaklint.flow.context import Jump
from leaklint.flow.domain.combine import as_data
from leaklint.flow.domain.data import (
    ColumnNames,
    Data,
    Index,
    Number,
    Row,
    Table,
    Unknown,
    counted,
    has_rows,
    identity,
)
from leaklint.flow.domain.values import (
    NONE,
    Const,
    Instance,
    Map,
    Seq,
    Value,
    is_given,
    is_number,
    leaves,
    text_of,
    truth_of,
)
from leaklint.flow.forking import each_alternative
from leaklint.flow.interpreter import EXPRESSIONS, STATEMENTS, Interpreter, handles
from leaklint.flow.python import containers
from leaklint.flow.python.branches import guards
from leaklint.flow.python.slips import note_wrong_loop
from leaklint.flow.python.statements import bind, forget_constant
from leaklint.flow.python.syntax import assigned_in, last_name, targets_in
from leaklint.flow.tables.columns import column_names, known_items, without_columns
from leaklint.flow.tables.rows import note_cutting
from leaklint.models import names

_MOST_UNROLLED = 64
_ALWAYS_UNROLLED = 3
_MOST_MADE_COLUMNS = 8
_STEPS_FOR_UNROLLING = 1500
Body = Callable[[], Jump | None]


@each_alternative
def iterate(vm: Interpreter, iterable: Value, node: cst.For | cst.CompFor, body: Body) -> Jump | None:
    iterable = containers.iterable(vm.at(node.iter), iterable)
    items = known_items(iterable)
    settings = [item for item in items or () if isinstance(item, Const) and type(item.value) in (int, float)]
    is_sweep = settings and len(settings) == len(items or ()) and not settings[0].counts_items
    is_sweep = is_sweep and not (len(settings) <= _MOST_MADE_COLUMNS and _makes_columns(vm, node))
    # `["01", "02", "03"]` numbers records that are all treated alike.
    is_numbering = items and items[2:] and all((text_of(item) or "").isdigit() for item in items)
    if items is None or is_sweep or is_numbering or len(items) * vm.context.unrolled > _MOST_UNROLLED:
        return _one_pass(vm, iterable, node, body)
    last_step = vm.steps + _STEPS_FOR_UNROLLING
    for done, item in enumerate(items):
        is_costly = done >= _ALWAYS_UNROLLED and vm.steps > last_step and len(rest := items[done:]) > _ALWAYS_UNROLLED
        if is_costly and all(type(each) is Const for each in rest):
            return _one_pass(vm, Seq(tuple(rest)), node, body)  # a long experiment for each of many data sets' names
        with vm.within(unrolled=vm.context.unrolled * len(items)):
            bind(vm, node.target, item, label=False)
            jump = body()
        if jump not in (None, Jump.CONTINUE):
            return None if jump is Jump.BREAK else jump
    return None


def _makes_columns(vm: Interpreter, node: cst.For | cst.CompFor) -> bool:
    """`for days in (1, 5): table[f"gain_{days}"] = ...` tries no settings."""
    lines = node.body.body if isinstance(node, cst.For) else ()
    simple = [line.body[0] for line in lines if type(line) is cst.SimpleStatementLine]
    targets = [each.targets[0].target for each in simple if type(each) is cst.Assign]
    owners = [vm.frame.scope.names.get(last_name(each.value)) for each in targets if type(each) is cst.Subscript]
    is_table = [type(each) is Table and all_loaded(each.rows) and each.columns.open for each in owners]
    return len(targets) == len(lines) and bool(owners) and all(is_table) and not vm.loops


def _one_pass(vm: Interpreter, iterable: Value, node: cst.For | cst.CompFor, body: Body) -> Jump | None:
    spoken = (*map(last_name, targets_in(node.target)), last_name(node.iter), *_counted_things(iterable, node))
    folds = containers.folds_in(iterable)
    stride = iterable.stride if isinstance(iterable, Index) else None
    listing = (
        next((each.what for each in events(iterable.history, Listed)), None) if type(iterable) is Unknown else None
    )
    loop = Loop(
        spoken,
        stride,
        isinstance(iterable, Index),
        bool(folds),
        isinstance(iterable, Row),
        _covered(iterable),
        listing,
        vm.context.guard.filters,
        _is_called_folds(iterable, node),
        isinstance(iterable, Seq) and not iterable.open and all(map(is_number, iterable.items)),
    )

    def one(is_later: bool) -> Jump | None:
        item = containers.any_item(iterable, loop)
        if folds and is_later:
            item = containers.resplit(item, folds, replace(folds, previous_fold=folds))
        if isinstance(iterable, Unknown) and iterable.pieces_of:
            note_cutting(vm, iterable.pieces_of, loop, overlap=False)
        if row := next((each for each in leaves(item) if type(each) is Row), None):
            vm.world.rows_in_hand[loop] = row
        if sample := next((each for each in leaves(item) if type(each) in (Row, Unknown, Table)), None):
            _note_set_in_hand(vm, loop, as_data(sample))
        bind(vm, node.target, item, label=loop.folds)
        return body()

    return _repeat(vm, loop, one, forget_constants(vm, node.body) if isinstance(node, cst.For) else [])


def _note_set_in_hand(vm: Interpreter, loop: Loop, item: Data) -> None:
    if item.rows and all(part.source.role or part in vm.trace.named_sets for part in item.rows):
        vm.world.sets_in_hand[loop] = item


def _counted_things(iterable: Value, node: cst.For | cst.CompFor) -> list[str]:
    """`subjects` for `range(1, n_subjects + 1)`."""
    if type(iterable) is not Index or type(node.iter) is not cst.Call or not node.iter.args:
        return []
    bound = node.iter.args[:2][-1].value
    if names.matches("epochs", count := last_name(bound.left if type(bound) is cst.BinaryOperation else bound)):
        return [] if "per" in names.words(count) else [count]  # not `steps_per_epoch`
    first, *rest = names.words(count) or ("",)
    return [name] if first in ("n", "num") and names.is_subject(name := "_".join(rest)) else []


def _is_called_folds(iterable: Value, node: cst.For | cst.CompFor) -> bool:
    """`for fold in range(5)`, `for k in range(n_folds)` or `for left_out in subjects`"""
    if not isinstance(iterable, Index) or not iterable.bounds:
        return names.matches("left-out", last_name(node.target))
    bounds = [arg.value for arg in node.iter.args] if isinstance(node.iter, cst.Call) else []
    return any(names.matches("folds", last_name(each)) for each in (node.target, *bounds))


def _covered(iterable: Value) -> Rows | None:
    """`range(0, len(table), size)` and `range(len(table) // size)` go through the whole table."""
    bounds = iterable.bounds if isinstance(iterable, Index) else None
    if not bounds or identity(bounds.start) not in (0, None) or not isinstance(bounds.stop, Number):
        return None
    return bounds.stop.spans if is_given(bounds.step) or not bounds.stop.counts else None


def _repeat(vm: Interpreter, loop: Loop, one_pass: Callable[[bool], Jump | None], assigned: list[str]) -> Jump | None:
    """Run one pass, and a second if the first leaves rows or fitted state in a variable that the next reads."""
    held, progress, known = vm.frame.scope.names, vm.trace.progress, len(vm.trace.facts)
    before = {name: held[name] for name in assigned if isinstance(held.get(name), Data)}
    vm.watched |= dict.fromkeys(map(id, before.values()), False)
    with vm.looping(loop):
        jump = one_pass(False)
    read = [name for name, old in before.items() if vm.watched.pop(id(old), False)]
    again = jump in (None, Jump.CONTINUE) and vm.trace.progress > progress and vm.context.unrolled < 8
    is_grown = again and any(_has_grown(before[name], new) for name in read for new in leaves(held[name]))
    if is_grown or (again and _scores_before_training(vm, loop, vm.trace.facts[known:])):
        with vm.within(loops=(*vm.loops, loop), unrolled=vm.context.unrolled * 2):
            jump = one_pass(True)
    if loop.folds and jump in (Jump.BREAK, Jump.RETURN):
        vm.trace.add(LonePass(loop))
    return jump if jump is Jump.RETURN else None


def _scores_before_training(vm: Interpreter, loop: Loop, facts: list[Fact]) -> bool:
    """Each epoch begins with a score on other rows, which from the second on is that of a trained network."""
    if not any(names.matches("epochs", name) for name in loop.names) or not (fits := events(facts, Fit)):
        return False
    steps = [fit.forward_pass.site.loops for fit in fits if fit.forward_pass]
    early = (use for score in events(facts, Score) if score.site.time < fits[0].site.time for use in score.uses)
    apart = (x for x in early if not x.fit and x.site.loops not in steps and x.data.rows != fits[0].features.rows)
    return any((network := vm.world.networks.get(use)) and network.fitted.fit for use in apart)


def _has_grown(old: Value, new: Value) -> bool:
    if isinstance(old, Data) and isinstance(new, Data) and old.rows and (has_rows(old) or all_loaded(old.rows)):
        has_more = has_rows(old) and has_rows(new) and not contains(old.rows, new.rows)
        return has_more or bool(new.rows and events(new.marks - old.marks, Learned))
    return isinstance(old, Number) and old.maybe_none and new.estimator is not None


def forget_constants(vm: Interpreter, block: cst.CSTNode, varies: Marks = NO_MARKS) -> list[str]:
    """One pass stands for all, so a constant that the block reassigns may have any value in it."""
    if block not in vm.world.assigned:
        vm.world.assigned[block] = assigned_in(block)
    for dotted in vm.world.assigned[block]:
        name, _, attribute = dotted.partition(".")
        store = vm.frame.scope.names
        if attribute:
            owner = store.get(name)
            if not isinstance(owner, Instance) or (vm.loops and owner.loops == vm.loops):
                continue
            store, name = owner.attributes, attribute
        forget_constant(vm, store, name, varies)
    return vm.world.assigned[block]


@handles(STATEMENTS, cst.For)
def _for(vm: Interpreter, node: cst.For) -> Jump | None:
    known, progress = len(vm.trace.facts), vm.trace.progress
    jump = iterate(vm, vm.eval(node.iter), node, partial(vm.run, node.body))
    if vm.trace.progress > progress:
        note_wrong_loop(vm, node, vm.trace.facts[known:])
    return jump


@handles(STATEMENTS, cst.While)
def _while(vm: Interpreter, node: cst.While) -> Jump | None:
    if truth_of(vm.eval(node.test)) is False:
        return None
    counter = last_name(node.test.left) if type(node.test) is cst.Comparison else ""
    spoken = (counter,) if names.matches("epochs", counter) else ()
    loop = Loop(spoken, covers=_counted_up_to(vm, node.test), under=vm.context.guard.filters)
    return _repeat(vm, loop, lambda _: vm.run(node.body), forget_constants(vm, node.body, frozenset((loop,))))


def _counted_up_to(vm: Interpreter, test: cst.BaseExpression) -> Rows | None:
    """`while start < len(table):` goes through the whole table."""
    if type(test) is not cst.Comparison or type(test.left) is not cst.Name:
        return None
    bound = test.comparisons[0].comparator
    is_plain = type(bound) in (cst.Name, cst.Attribute) or (type(bound) is cst.Call and last_name(bound.func) == "len")
    return counted(vm.eval(bound)) if is_plain and type(test.comparisons[0].operator) is cst.LessThan else None


def _comprehend(vm: Interpreter, clause: cst.CompFor, emit: Callable[[], None], iterable: Value | None = None) -> None:
    def body() -> None:
        for condition in clause.ifs:
            test = vm.eval(condition.test)
            if not (taken := guards(vm.at(condition.test), test)[0]):
                return
            vm.context = replace(vm.context, guard=vm.context.guard.plus(taken))
        _comprehend(vm, clause.inner_for_in, emit) if clause.inner_for_in else emit()

    with _hiding(vm, clause):
        iterate(vm, iterable or vm.eval(clause.iter), clause, body)


@contextmanager
def _hiding(vm: Interpreter, clause: cst.CompFor) -> Iterator[None]:
    """A comprehension's variables are its own."""
    store = vm.frame.scope.names
    hidden = {name: store[name] for target in targets_in(clause.target) if (name := last_name(target)) in store}
    yield
    for name, value in hidden.items():
        vm.heap.write(store, name, value)


@handles(EXPRESSIONS, cst.ListComp, cst.SetComp, cst.GeneratorExp)
def _list_comprehension(vm: Interpreter, node: cst.ListComp) -> Value:
    return _listed(vm, vm.eval(node.for_in.iter), node)


@each_alternative
def _listed(vm: Interpreter, iterable: Value, node: cst.ListComp) -> Value:
    clause = node.for_in
    filters = type(node.elt) is cst.Name and node.elt.deep_equals(clause.target) and not clause.inner_for_in
    if filters and isinstance(iterable, Data):
        with _hiding(vm, clause):
            if kept := _filter_names(vm, iterable, clause):
                return kept
    result, outer = Seq(loops=len(vm.loops)), vm.context.guard.conditions

    def emit() -> None:
        item = vm.eval(node.elt)
        containers.append(vm.at(node.elt), result, item)
        result.open |= (
            isinstance(item, Const) and vm.context.guard.conditions != outer and any(map(_excludes, clause.ifs))
        )

    _comprehend(vm, clause, emit, iterable)
    return result


def _excludes(condition: cst.CompIf) -> bool:
    """`if name in table.columns` is a precaution that keeps them all."""
    return not isinstance(condition.test, cst.Comparison) or type(condition.test.comparisons[0].operator) is cst.NotIn


def _keeps_numbers(vm: Interpreter, test: cst.BaseExpression) -> bool:
    """`table[name].dtype != "object"`"""
    if type(test) is cst.Call:
        return names.matches("numeric-tests", last_name(test))
    if not isinstance(test, cst.Comparison) or last_name(test.left) not in ("dtype", "dtypes"):
        return False
    types = [str(identity(leaf)) for leaf in leaves(vm.eval(test.comparisons[0].comparator))]
    excludes = isinstance(test.comparisons[0].operator, cst.NotIn | cst.NotEqual)
    return any(names.matches("text-types" if excludes else "numeric-types", each) for each in types)


def _filter_names(vm: Interpreter, table: Data, clause: cst.CompFor) -> Data | None:
    """`[name for name in table.columns if name not in ...]` keeps track of which columns are left."""
    if not isinstance(table, ColumnNames) and not table.columns.open:
        return None
    tests, excluded, spellings = [each.test for each in clause.ifs], [], []
    for test in tests:
        if isinstance(test, cst.BooleanOperation) and isinstance(test.operator, cst.And):
            tests += [test.left, test.right]
        elif (
            isinstance(test, cst.Comparison)
            and test.left.deep_equals(clause.target)
            and isinstance(test.comparisons[0].operator, cst.NotIn | cst.NotEqual)
        ):
            excluded.append(vm.eval(test.comparisons[0].comparator))
        elif isinstance(table, ColumnNames) and _keeps_numbers(vm, test):
            table = table.marked(frozenset((Flag.NUMERIC,)))
        elif isinstance(table, ColumnNames) and _tests_spelling(test, clause.target):
            spellings.append(test)
        else:
            return None
    if not isinstance(table, ColumnNames) and not any(isinstance(leaf, Const) for leaf in leaves(Seq(tuple(excluded)))):
        return None
    left = without_columns(vm.at(clause.iter), column_names(table), Seq(tuple(excluded)))
    return _spelt_so(vm, left, clause, spellings) if spellings else left


def _tests_spelling(test: cst.BaseExpression, name: cst.CSTNode) -> bool:
    """`not name.startswith("id")` or `"lag" in name`"""
    if type(test) is cst.UnaryOperation:
        return _tests_spelling(test.expression, name)
    if type(test) is cst.Comparison:
        return type(test.left) is cst.SimpleString and test.comparisons[0].comparator.deep_equals(name)
    method = test.func if type(test) is cst.Call else None
    return type(method) is cst.Attribute and method.attr.value.endswith("with") and method.value.deep_equals(name)


def _spelt_so(vm: Interpreter, listed: Data, clause: cst.CompFor, tests: list[cst.BaseExpression]) -> Data:
    """Of the columns that the program made, the tests say which stay. Of the others, any may."""
    held, stays = listed.columns, {}
    for name in [x for x, marks in held.named.items() if x and HOLE not in x and (held.exact or x in marks)]:
        bind(vm, clause.target, Const(name), label=False)
        stays[name] = {truth_of(vm.eval(each)) for each in tests}
    left = held.drop(name for name, truths in stays.items() if False in truths).unsure()
    sure = {name: frozenset((name,)) for name, truths in stays.items() if truths == {True}}
    return listed.derive(columns=Columns({**left.named, **sure}, left.rest, left.open, left.dropped, exact=False))


@handles(EXPRESSIONS, cst.DictComp)
def _dict_comprehension(vm: Interpreter, node: cst.DictComp) -> Value:
    result = Map()
    _comprehend(vm, node.for_in, lambda: containers.put(vm, result, vm.eval(node.key), vm.eval(node.value)))
    return result


@handles(EXPRESSIONS, cst.Yield)
def _yield(vm: Interpreter, node: cst.Yield) -> Value:
    frame = vm.frame
    frame.yields = frame.yields or Seq(loops=frame.depth)
    if isinstance(node.value, cst.From):
        items = vm.eval(node.value.item)
        containers.extend(vm.at(node), frame.yields, items)
    elif node.value:
        item = vm.eval(node.value)
        containers.append(vm.at(node), frame.yields, item)
    return NONE
