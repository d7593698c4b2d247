"""Writing an expression at another place, so that it has the same value there."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import attrgetter

import libcst as cst

from leaklint.fixes.libraries import LISTS, Operation, operation
from leaklint.fixes.lineage import TRANSFORMS, Lineup
from leaklint.fixes.moments import (
    class_name,
    constant,
    estimator_of,
    given,
    is_blind,
    keys_of,
    name_of,
    only_reads,
    positional,
    receiver,
    rows_in,
)
from leaklint.fixes.program import Program
from leaklint.fixes.result import Unproved
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.source import operand
from leaklint.flow.domain.data import Data, Indexer
from leaklint.flow.domain.values import Const, Either, Estimator, External, Function, Instance, Map, Method, Seq, Value
from leaklint.flow.effects.settings import nested
from leaklint.flow.python.journal import Moment, Variable, Write

_TIME = attrgetter("time")
_MUTABLE = (Data, Seq, Map, Either)
_LITERALS = (cst.Integer, cst.Float, cst.SimpleString)
_OPERATORS = (
    cst.BinaryOperation,
    cst.UnaryOperation,
    cst.Comparison,
    cst.Subscript,
    cst.Attribute,
    cst.List,
    cst.Tuple,
    cst.Dict,
)
_CASTS = ("int", "float", "str", "bool", "len", "numpy.log", "numpy.log1p")


def is_pure(program: Program, moment: Moment) -> bool:
    """Whether evaluating it once more gives the same, and changes nothing."""
    return _is_pure_step(program, moment) and all(is_pure(program, each) for each in moment.parts.values())


def is_lasting(program: Program, items: Moment) -> bool:
    """Whether it is known to be a sequence, and no iterator, which a first reading would use up."""
    made = program.origin(items)[0]
    found, name = operation(name_of(made)) or Operation(), name_of(made)
    is_written = isinstance(made.node, (*_OPERATORS, cst.ListComp, cst.DictComp))
    is_read = name.startswith("pandas.read_") and not given(made, None, "chunksize", "iterator")
    is_made = name.startswith(("pandas.concat", "numpy.", "sklearn.")) or name in (*TRANSFORMS, ".readlines", "sorted")
    if isinstance(items.value, Map) or (name == ".values" and isinstance(made.node, cst.Call)):
        return False  # it would last, but it has no positions
    return is_written or is_read or is_made or found.rows or found.order


def _is_pure_step(program: Program, moment: Moment) -> bool:
    if not isinstance(moment.node, cst.Call):
        return isinstance(moment.node, (cst.Name, cst.FormattedString, *_LITERALS, *_OPERATORS)) and not moment.entered
    found, name = operation(name_of(moment)) or Operation(), name_of(moment)
    is_known = found.rows or found.order or name in (*LISTS["calculations"], ".transform", "pandas.concat")
    function = given(moment, 0) if name in (".map", ".apply", ".applymap", ".transform") else None
    if (
        function
        and isinstance(function.value, External | Method)
        and getattr(function.value, "dotted", "") not in _CASTS
    ):
        return False  # `.map(np.random.poisson)`
    if (
        name in LISTS["consuming"]
        and (items := given(moment, 0))
        and not (isinstance(items.value, Map) or is_lasting(program, items))
    ):
        return False
    is_new_object = isinstance(moment.value, Estimator) and isinstance(moment.callee, External)
    return (
        (is_known or is_new_object)
        and (name.startswith("math.") or only_reads(moment))
        and not (moment.entered or is_blind(moment))
    )


def _containers_in(values: Iterable[Value], depth: int = 4) -> Iterator[Value]:
    for value in values if depth else ():
        if isinstance(value, Seq | Map):
            yield value
            yield from _containers_in(value.items if isinstance(value, Seq) else value.entries.values(), depth - 1)


def encodes(made: Moment | None) -> bool:
    """Whether it numbers classes, in their order."""
    encoder = estimator_of(receiver(made)) if made and name_of(made) == ".fit_transform" else None
    return bool(made and encoder and class_name(encoder) == "LabelEncoder" and len(positional(made)) == 1)


class Mover:
    """Writes expressions as they must stand just before the moment `at`."""

    def __init__(self, rewrite: Rewrite, at: Moment, special: Callable[[Moment], str | None] | None = None) -> None:
        self.rewrite, self.at, self._special = rewrite, at, special
        self.program, self.lineage, self.journal = rewrite.program, rewrite.lineage, rewrite.program.journal
        self._keys: dict[str, Moment] = {}  # how the program writes the name of a column, such as `TARGET`

    def name_for(self, value: Value, preferred: Moment | None = None) -> str | None:
        """A variable that holds this value."""
        writes = (each for each in self.journal.stored.get(value, ()) if each.time < self.at.time)
        sure = (each for each in writes if each.context.guard.conditions <= self.at.context.guard.conditions)
        reads = (each for each in self.journal.holding.get(value, ()) if each.value is value)
        known: Iterable[Moment | Write] = chain([preferred] if preferred else (), sure, reads)
        return next((each.variable[1] for each in known if each.variable and self._holds(each.variable, each)), None)

    def _holds(self, variable: Variable, then: Moment | Write) -> bool:
        """Whether a variable has at `at` what it had then."""
        source, name = self.program.source(self.at), variable[1]
        if variable != self.journal.variable(self.at.scope, name) or self._is_written(variable, then):
            return False
        if isinstance(then, Write) and then.line in self.rewrite.removed:
            return False
        is_here = then.context.frame.file is self.at.file
        if is_here and source.has_star_import(then.node if isinstance(then, Moment) else then.line, self.at.node):
            return False
        first = self.journal.writes.get(variable, [])[:1]
        if any(self.program.unseen.may_touch(each, then.time, self.at.time, rebinds=True) for each in first):
            return False
        return name not in source.deleted or then.time > self.at.time

    def _is_written(self, variable: Variable, then: Moment | Write) -> bool:
        first, last = sorted((then.time, self.at.time))
        writes = self.journal.writes.get(variable, [])
        # One pass stands for a whole loop. A loop around just one of the two places may write between them.
        apart = set(then.context.loops).symmetric_difference(self.at.context.loops)
        span = range(bisect_right(writes, first, key=_TIME), bisect_left(writes, last, key=_TIME))
        looped = (each for each in (writes if apart else ()) if not apart.isdisjoint(each.context.loops))
        return any(each.line not in self.rewrite.removed for each in chain(map(writes.__getitem__, span), looped))

    def is_unchanged(self, moment: Moment) -> bool:
        if isinstance(made := moment.value, Estimator):
            settings = [(id(each.settings), str(key)) for each in nested(made) for key in each.settings]
            lists = [x for each in nested(made) for x in _containers_in([each.args, *each.settings.values()])]
            is_grown = any(self.lineage.changed_between(each, moment.time, self.at.time) for each in lists)
            return not is_grown and not any(self._is_written(each, moment) for each in settings)
        return not isinstance(made, _MUTABLE) or not self.lineage.is_changed(moment, self.at.time)

    def tried(self, moment: Moment) -> str | None:
        try:
            return self.spell(moment)
        except Unproved:
            return None

    def spell(self, moment: Moment) -> str:
        node, source = moment.node, self.program.source(moment)
        if self._special and (code := self._special(moment)):
            return code
        if isinstance(node, cst.Name):
            return self._name(moment, node.value)
        if code := self._column(moment):
            return code
        owner = receiver(moment)
        if not (owner and isinstance(owner.value, Instance)) and self._reads_setting(moment):
            self._refuse(moment)
        if isinstance(node, cst.Attribute) and constant(moment) is not ... and not self.tried(moment[node.value]):
            return self._definition(moment)  # `config.TEST_SIZE`, where there is no `config`
        if isinstance(node, cst.Attribute) and owner and isinstance(owner.value, Instance):
            is_unsure = node.attr.value in source.deleted or self.program.mentions(*LISTS["attribute_hooks"])
            is_written = self._is_written((id(owner.value.attributes), node.attr.value), moment)
            if is_unsure or is_written or not self.is_unchanged(moment):
                return self._definition(moment)
        elif not _is_pure_step(self.program, moment) or (
            (step := estimator_of(owner)) and self._is_written((id(step.memory), "fitted"), moment)
        ):
            self._refuse(moment)
        parts = {part: self.spell(each) for part, each in moment.parts.items()}
        changed = {x: code for x, code in parts.items() if code != source.text(x)}
        bare = [x for x, y in changed.items() if type(source.parents[x]) is cst.Arg or y.isdigit()]
        return source.text(node, {x: y if x in bare else operand(y) for x, y in changed.items()})

    def _reads_setting(self, moment: Moment) -> bool:
        """Whether it reads from a class, a module or a library something that may be set in between."""
        node = moment.node
        owner = moment.parts.get(node.value) if isinstance(node, cst.Attribute | cst.Subscript) else None
        if not owner or isinstance(owner.value, Data | Indexer | Seq | Map | Either | Estimator):
            return False
        if isinstance(node, cst.Attribute):
            source = self.program.source(moment)
            return any(source.is_stored_to(source.parents[each]) for each in source.mentions[node.attr.value])
        return not isinstance(owner.value, Const)

    def _name(self, moment: Moment, name: str) -> str:
        value = moment.value
        if not moment.variable and isinstance(value, Const | External):
            return name
        if self.is_unchanged(moment) and (found := self.name_for(value, moment)):
            return found
        if isinstance(value, External | Function):
            module, _, member = getattr(value, "dotted", "").rpartition(".")
            return self.rewrite.require(self.at, module, member) if module else self._refuse(moment)
        return self._definition(moment)

    def _definition(self, moment: Moment) -> str:
        """The code that made the value of a variable."""
        value = moment.value
        made, position = self.program.origin(moment)
        parent = self.program.parent(made)
        is_plain = isinstance(parent, cst.Assign | cst.AnnAssign | cst.Param | cst.Element | cst.Return) or (
            made.parent and made.parent.entered
        )
        is_changed = isinstance(value, Data | Seq | Map) and self.lineage.changed_between(value, made.end, moment.time)
        if isinstance(value, Estimator):
            writes = (x for key in value.settings for x in self.journal.writes.get((id(value.settings), str(key)), ()))
            is_changed = [(moment, None) for each in writes if each.time < moment.time]
        if made.variable or made is moment or position is not None or not is_plain or is_changed:
            self._refuse(moment)
        return self.spell(made)

    def column_in(self, moment: Moment) -> tuple[Moment, str] | None:
        """The table and the name of `table["a"]`, `table.a` or `table.pop("a")`."""
        table, node = receiver(moment), moment.node
        key = keys_of(moment, node)[0] if isinstance(node, cst.Subscript) and len(node.slice) == 1 else None
        name = constant(given(moment, 0) if name_of(moment) == ".pop" else key if isinstance(key, Moment) else None)
        if isinstance(node, cst.Attribute) and getattr(moment.value, "view", None):
            name = node.attr.value
        if not table or not table.rows or not isinstance(name, str) or not self.lineage.is_pandas(table):
            return None
        if isinstance(written := given(moment, 0) or key, Moment) and type(written.node) is not cst.SimpleString:
            self._keys[name] = written
        return table, name

    def _column(self, moment: Moment) -> str | None:
        """A column is the same as long as it is not written to, whatever happens to the others."""
        if not (found := self.column_in(moment)):
            return None
        table, name = found
        is_as_it_was = self.name_for(table.value, table) and self.is_unchanged(table) and name_of(moment) != ".pop"
        return None if is_as_it_was else self.column(table, name)

    def column(self, table: Moment, name: str, start: Lineup | None = None, as_classes: bool = False) -> str | None:
        """A column that this table has, taken from it or from a table that it was made of.

        With `start`, it is the column as it was before the filters and splits that came after those rows.
        With `as_classes`, a label encoder that overwrites it does not count.
        """
        program, lineage, made = self.program, self.lineage, self.program.origin(table)[0]
        is_wanted = not start or lineage.at(table.value, self.at).same(start)
        holder = self.name_for(table.value, table) if is_wanted else None
        changes = lineage.changed_between(table.value, self.at.time if holder else made.end, table.time, name)
        touching = [use for use, call in changes if not (start and call and lineage.keeps_order(call))]
        if not all(as_classes and self._encodes_in_place(use) for use in touching):
            value = lineage.stored_by(use := touching[-1])
            is_sure = use.context.guard.conditions <= table.context.guard.conditions and not use.context.loops
            is_plain = is_sure and use.time > self.at.time and lineage.written_columns(use, None) == [name]
            is_whole = value and lineage.of(value).same(start or lineage.of(table))
            return self.tried(value) if value and is_plain and is_whole and lineage.is_pandas(value) else None
        if holder:
            key = self.spell(self._keys[name]) if name in self._keys else program.source(self.at).quoted(name)
            return f"{holder}[{key}]"
        earlier = lineage.cut_from(table) if start else None
        earlier = earlier or (rows_in(made) if lineage.same_rows_as(made) and self._passes_on(made, name) else None)
        return self.column(earlier, name, start, as_classes) if earlier and earlier is not made else None

    def _passes_on(self, made: Moment, name: str) -> bool:
        """Whether this column of an operation's result is the one of its table."""
        if name_of(made) == ".reset_index" and not given(made, None, "drop"):
            return self._is_read(rows_in(made), name)
        if name_of(made) == "pandas.get_dummies":  # it makes `kind_x` of `kind`
            listed = self.lineage.listed(columns.value) if (columns := given(made, None, "columns")) else None
            is_apart = not name.startswith(tuple(listed)) if listed else "_" not in name
            return (is_apart and not given(made, 1, "prefix", "prefix_sep")) or self._is_read(rows_in(made), name)
        return (operation(name_of(made)) or Operation()).keeps or isinstance(made.node, cst.Subscript)

    def _is_read(self, table: Moment | None, name: str) -> bool:
        users = (each.parent for each in self.program.readers(table.value)) if table else ()
        return bool(table and name in table.columns.named) or any(x and x.columns.only_name == name for x in users)

    def _encodes_in_place(self, use: Moment) -> bool:
        """`table[key] = encoder.fit_transform(table[key])`"""
        value, target = self.lineage.stored_by(use), self.program.source(use).parents[use.node]
        return bool(value and encodes(value) and positional(value)[0].node.deep_equals(target))

    def _refuse(self, moment: Moment) -> str:
        self.program.refuse(moment, "the rewrite needs {} in another place, where it may not have the same value")


def keep(rewrite: Rewrite, rows: Moment, users: list[Moment], suffix: str = "raw", copy_as: str | None = None) -> str:
    """Code that gives `rows` at each of `users`. If need be, they get a name of their own where they are made.

    With `copy_as` they always do, after that word if it is one.
    """
    program, lineage, source = rewrite.program, rewrite.lineage, rewrite.program.source(rows)
    is_goner = source.statement(rows.node) in rewrite.removed
    if copy_as is None and is_pure(program, rows) and (len(users) == 1 or not isinstance(rows.node, cst.Call)):
        found = {Mover(rewrite, user).tried(rows) for user in users}
        code = found.pop()
        if code and not found and (code == source.text(rows.node) or code.isidentifier()):
            return code
    for user in users:
        scope = user.scope
        while scope is not rows.scope and scope.parent:
            scope = scope.parent
        if scope is not rows.scope or not rows.context.guard.conditions <= user.context.guard.conditions:
            program.refuse(rows, "{} is out of reach at the split")
    if not is_pure(program, rows) and not is_goner:
        program.refuse(rows, "{} would have to be computed twice")
    inputs = [rows, *(each for part in rows.parts.values() for each in (part, *part.parts.values()))]
    is_changed = any(
        lineage.is_changed(each, program.journal.clock) for each in inputs if isinstance(each.value, _MUTABLE)
    )
    stem = source.text(rows.node) if type(rows.node) is cst.Name else getattr(rows.value, "name", None) or "X"
    stem = copy_as.lower() if copy_as and copy_as.isidentifier() else stem
    name = rewrite.fresh(rows, f"{stem if stem.isidentifier() else 'X'}_{suffix}", rows.node)
    code = source.text(rows.node)
    if is_changed and not lineage.container(rows):
        program.refuse(rows, "{} is changed in place before the split")
    rewrite.own_line(rows)
    rewrite.insert_before(rows, [f"{name} = {operand(code)}.copy()" if is_changed else f"{name} = {code}"])
    return name
