"""The project's own data set classes: which rows an instance serves."""

from __future__ import annotations

from leaklint.facts.columns import Columns, unnamed
from leaklint.facts.marks import HOLE, Expanded, LookAhead, Timed, events
from leaklint.facts.rows import Rows, Side, SomeRows, common_filters, known, narrow, separators, sides, sources
from leaklint.facts.sites import Loop
from leaklint.facts.trace import Learned, Use
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data, leader, tables_in
from leaklint.flow.domain.data import POSITIONS, Data, Index, Table, Unknown, counted, identity, is_blank
from leaklint.flow.domain.values import Estimator, External, Function, Instance, Value, leaves
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.collecting import collect
from leaklint.flow.tables.parts import part_asked_for, roles_asked_for
from leaklint.models import names

_DATA_SETS = ("load", "take", "concat", "batches")


def is_data_set(value: Value) -> bool:
    return isinstance(value, Instance) and bool(value.of.find("__getitem__") or value.inherited)


def samples_of(vm: Interpreter, dataset: Value | None) -> Data:
    """The rows of a table or a data set class, with what its `__getitem__` does to them."""
    if not isinstance(dataset, Instance):
        return as_data(dataset)
    if not (method := dataset.of.find("__getitem__")):
        stream = dataset.of.find("__iter__")
        table = _or_asked_for(vm, dataset, as_data(vm.invoke(stream, dataset) if stream else dataset))
        is_plain = stream and _streams_its_table(dataset, table)
        return table if is_plain or _measured(vm, dataset, [table]) == table.rows else _as_its_own(dataset, table)
    with vm.looping(loop := Loop(under=vm.context.guard.filters)):
        position = Index(POSITIONS, unnamed(frozenset((loop,)))).one_position()
        item = collect(vm, vm.invoke(method, dataset, position), (loop,))
    served = [leaf for leaf in leaves(item) if isinstance(leaf, Data)]
    held = tables_in(value for value in dataset.attributes.values() if not value.setting)
    # It may also hold a transform, a vocabulary or the whole table: its length and its items say which is the data.
    tables = [table for table in held if table.rows and not isinstance(table, Index)]
    measured = _measured(vm, dataset, tables)
    tables = (
        [table for table in tables if table.rows == measured]
        or [table for table in tables if any(table.rows == each.rows for each in served)]
        or tables
    )
    table = leader(tables).to(Table, columns=as_data(dataset).columns) if tables else as_data(dataset)
    if (table := _or_asked_for(vm, dataset, table)).rows and served:
        table = table.marked(frozenset(x for x in served[0].marks if isinstance(x, Timed | Learned | LookAhead)))
        table = table.after(*events(served[0].history, Expanded))
        if ahead := frozenset(events(served[0].marks, LookAhead)):
            own = table.columns  # these are the features themselves, so no choice of columns loses that
            table.columns = Columns(own.named, own.rest | ahead, own.open, own.dropped, own.exact)
        # `len(self.indices)` and `self.table[self.indices[i]]`
        picks = known(common_filters(measured) & common_filters(served[0].rows)) if measured else ()
        table = table.derive(narrow(table.rows, [*sides(served[0].rows), *picks]))
    if measured in (table.rows, narrow(POSITIONS, common_filters(table.rows))):
        return table
    return _as_its_own(dataset, table)


def _streams_its_table(dataset: Instance, served: Data) -> bool:
    """It yields the rows that it was given, and has no number, flag or text by which to pick among them."""
    others = [each for each in dataset.arguments.values() if not (isinstance(each, Table) and each.rows == served.rows)]
    return len(others) < len(dataset.arguments) and all(isinstance(x, Estimator | Function) for x in others)


def _as_its_own(dataset: Instance, table: Data) -> Data:
    """Data sets over one table may still pick other rows from it, by whatever else they hold or were given."""
    held = (*dataset.attributes.values(), *dataset.arguments.values())
    others = [value for value in held if not isinstance(value, Estimator | Instance)]
    return table.after(SomeRows(hash(frozenset(as_data(value).rows or identity(value) for value in others))))


def _measured(vm: Interpreter, dataset: Instance, tables: list[Data]) -> Rows | None:
    """The rows that its length counts."""
    if method := dataset.of.find("__len__"):
        return counted(vm.invoke(method, dataset))
    base = dataset.inherited
    if base and roles_asked_for(dataset.arguments) - {source.role for source in sources(base.rows)}:
        return None  # the subclass picks that part by itself
    return base.rows if base and all(table.rows == base.rows for table in tables) else None


def _or_asked_for(vm: Interpreter, dataset: Instance, table: Data) -> Data:
    """If nothing is known of its rows, `Birds(root, "test")` still says which part they are."""
    is_lost = sources(table.rows) <= sources(POSITIONS) or is_blank(table)
    asked = part_asked_for(vm, dataset.of, dataset.arguments) if is_lost else None
    return table.to(Table, asked.rows) if asked else table


def inherit_rows(vm: Interpreter, instance: Instance, call: Call) -> bool:
    """An instance of a subclass of a library's data set holds the rows that the library's class would."""
    for dotted in instance.of.externals:
        if (model := vm.catalog.function(dotted)) and model.does in _DATA_SETS and call.values:
            own = Call(call.args, call.kwargs)
            own.partly_unknown = call.partly_unknown
            instance.inherited = as_data(vm.call(External(dotted), own))
            vm.heap.write(instance.attributes, HOLE, instance.inherited)
            return True
    return False


def are_sets(left: Value, right: Value) -> bool:
    """Whether `left + right` can only join them end to end, since no row of one has a partner in the other."""
    if is_data_set(left) or is_data_set(right):
        return True
    if _is_named_set(left) and _is_named_set(right):
        return bool(separators(as_data(left).rows, as_data(right).rows))
    if not isinstance(left, Table) or not isinstance(right, Table) or events(left.marks | right.marks, Use):
        return False
    first, second = ({source.role for source in sources(each.rows)} for each in (left, right))
    parted = any(isinstance(each, Side) and each.split.declared for each in separators(left.rows, right.rows))
    return parted or (None not in first | second and bool(first and second) and first.isdisjoint(second))


def _is_named_set(value: Value) -> bool:
    """`train` in `train, test = unknown_loader()`, and not `n_train` or `train_loss`."""
    rest = names.without_role(value.name or "")
    is_set = not rest or names.matches("sets", value.name)
    return isinstance(value, Unknown) and bool(names.set_role(value.name)) and is_set
