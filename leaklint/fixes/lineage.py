"""Which values have the same rows, in the same order and number, and what container holds them."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

import libcst as cst

from leaklint.fixes.libraries import LISTS, TRANSFORMERS, Operation, operation
from leaklint.fixes.moments import (
    call_of,
    class_name,
    constant,
    estimator_of,
    first_key,
    given,
    is_across,
    keys_of,
    last_part,
    name_of,
    names_columns,
    positional,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.program import Program
from leaklint.fixes.syntax import is_everything, is_name, operations
from leaklint.fixes.writes import Writes
from leaklint.flow.domain.data import Data, Grouped, Index, Mask, Number, Unknown
from leaklint.flow.domain.values import Function, Seq, Value, leaves
from leaklint.flow.python.journal import Moment, alternatives
from leaklint.flow.python.syntax import last_name

SPLIT = "sklearn.train_test_split"
SHUFFLE = "sklearn.shuffle"
DRAWS = ("sklearn.resample", ".sample")
RESAMPLES = (".fit_resample", ".fit_sample")
TRANSFORMS = (".transform", ".fit_transform", ".inverse_transform")
_TESTS = (".all", ".any", "numpy.all", "numpy.any", ".values", ".to_numpy", "numpy.array", ".apply")
_TEXT_TYPE = re.compile(r"""(dtypes? *== *|dtypes\((include=)?\[?)["']?(object|O)["']?[\])]|exclude=\[?["']number""")
_OTHERS = re.compile(r"[|~+*]|\b(or|not|else|drop|difference|union|append|set)\b")
_ARITHMETIC = (cst.BinaryOperation, cst.UnaryOperation, cst.Comparison)


class Lineup(NamedTuple):
    """Rows in an order. Equal lineups are sure to be the same rows in the same order."""

    made: Moment
    side: int | None = None
    parent: "Lineup | None" = None  # for a split, a slice or a filter: what it was cut from
    in_windows: bool = False  # each of its rows is a window that slides over those of the parent
    also: "Lineup | None" = None  # the same rows, as a slice of a joined table

    def ancestry(self) -> "list[Lineup]":
        chain = [self]
        while chain[-1].parent:
            chain.append(chain[-1].parent)
        return chain

    def path_from(self, start: "Lineup") -> "list[Lineup] | None":
        """The cuts that lead from there to here."""
        if self.same(start):
            return []
        if self.parent and (path := self.parent.path_from(start)) is not None:
            return [*path, self]
        return self.also.path_from(start) if self.also else None

    def same(self, other: "Lineup") -> bool:
        return self[:2] == other[:2]


def _input_of(call: Moment, position: int | None) -> Moment | None:
    """The argument of a split or a shuffle that one of its results comes from."""
    arrays = positional(call)
    if position is None:
        return arrays[0] if name_of(call) != SPLIT and len(arrays) == 1 else None
    return arrays[position // 2 if name_of(call) == SPLIT else position]


def _may_have(table: Moment, column: str) -> bool:
    return column in table.columns.named or (table.columns.open and column not in table.columns.dropped)


def _relabels(call: Moment) -> bool:
    return name_of(call) in (".reset_index", ".set_index", ".merge", "pandas.merge") or bool(
        given(call, None, "ignore_index", "index")
    )


def is_by_label(made: Moment) -> bool:
    return isinstance(made.node, cst.Subscript) and name_of(made[made.node.value]) == ".loc"


def stacked(made: Moment) -> list[Moment]:
    """The tables that this call puts one below the other."""
    listed = given(made, 0, "objs")
    if name_of(made) == ".append":
        return [each for each in (receiver(made), listed) if each] if made.rows else []
    is_stack = name_of(made) in (
        "pandas.concat",
        "numpy.vstack",
        "scipy.vstack",
        "numpy.concatenate",
    ) and not is_across(made)
    return list(listed.parts.values()) if is_stack and listed and type(listed.node) in (cst.List, cst.Tuple) else []


class Lineage(Writes):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._lineups: dict[Value, Lineup] = {}
        self._reorderings: dict[Value, list[Moment]] = {}
        # Each looks at every operand, so a chain of joins would take exponential time.
        self.container, self.same_rows_as = cache(self._container), cache(self._same_rows_as)
        self._labels = cache(self._find_labels)

    def of(self, moment: Moment) -> Lineup:
        found = [self.at(each, moment) for each in alternatives(moment.value)]
        return found[0] if all(map(found[0].same, found)) else Lineup(moment)

    def at(self, value: Value, seen: Moment) -> Lineup:
        """The rows that a value has at some moment."""
        if value not in self._reorderings:
            calls = [call for _, call in self.changes(value) if call]
            self._reorderings[value] = [call for call in calls if not self._keeps_rows(call)]
        earlier = self._reorderings[value]
        if count := bisect_left(earlier, seen.time, key=lambda call: call.end):
            call = earlier[count - 1]
            if len(earlier) == 1 and name_of(call) == ".append" and (series := self._appended_windows(value, call)):
                return Lineup(call, None, self.of(series), in_windows=True)
            table = rows_in(call) if self.keeps_order(call) else None
            return Lineup(call, None, self.of(table) if table else None)
        if value not in self._lineups:
            made, position = self.program.journal.made_by.get(value, (seen, None))
            self._lineups[value] = Lineup(made, position)
            if joined := [self.at(each, seen) for each in self.program.journal.joined_from.get(value, ())]:
                self._lineups[value] = joined[0] if all(map(joined[0].same, joined)) else Lineup(made)
            else:
                self._lineups[value] = self._made_by(made, position)
        return self._lineups[value]

    def _made_by(self, made: Moment, position: int | None) -> Lineup:
        if name_of(made) in (SPLIT, SHUFFLE) and (table := _input_of(made, position)):
            return Lineup(made, (position or 0) % 2 if name_of(made) == SPLIT else None, self.of(table))
        if isinstance(node := made.node, cst.ListComp) and not node.for_in.ifs and not node.for_in.inner_for_in:
            windows = self.program.journal.of_node.get(node.elt, [])
            own = [each for each in windows if made.time < each.time < made.end]
            if len(own) == 1 and (series := self._slides_over(own[0], node.for_in)):
                return Lineup(made, None, self.of(series), in_windows=True)
        if first := self._first_of_joined(made):
            return self.of(first)._replace(also=Lineup(made, None, self.of(rows_in(made) or made)))
        if made.variable and (table := self._applied_to(made)):
            return self.of(table)
        if position is None and (operands := [self.of(each) for each in self.same_rows_as(made)]):
            return operands[0] if all(map(operands[0].same, operands)) else Lineup(made)
        table = rows_in(made) if self.keeps_order(made) or name_of(made) == ".sample" else None
        return Lineup(made, None, self.of(table) if table else None)

    def cut_from(self, table: Moment) -> Moment | None:
        """The table that this one is some rows of, with the values that they had."""
        made, position = self.program.origin(table)
        if name_of(made) in (SPLIT, SHUFFLE):
            return _input_of(made, position)
        is_cut = (self.keeps_order(made) and not self.same_rows_as(made)) or name_of(made) == ".sample"
        return rows_in(made) if is_cut or self._takes_positions(made) else None

    def makers(self, table: Moment, column: str | None = None, ends: Container[str] = ()) -> Iterator[Moment]:
        """The expressions that its values, or those of one column, have come through, back to any of `ends`."""
        program, pending, seen = self.program, [table], set()
        while pending:
            if (current := pending.pop()).value in seen:
                continue
            seen.add(current.value)
            if name_of(made := program.origin(current)[0]) in ends:
                continue
            yield made
            pending += filter(None, [self.cut_from(current), *self.same_rows_as(made)])
            if name_of(made) in (".sort_values", ".sort_index", ".merge", ".join", "pandas.concat"):
                pending += [x for part in made.parts.values() for x in (part, *part.parts.values()) if x.rows]
            for use, _ in self.changed_between(current.value, made.end, current.time):
                written = self.written_columns(use, None) if type(program.parent(use)) is cst.Subscript else None
                own = (x == column if column else _may_have(table, x) for x in written or ())
                pending += filter(None, [self.stored_by(use)] if not written or any(own) else [])
                yield from [use] if isinstance(program.parent(use), cst.AugAssign) else []

    def has_plain_numbers(self, table: Moment) -> bool:
        """Whether it was read or made as numbers, and has since been only through calls that give numbers."""
        for made in self.makers(table, ends=LISTS["counting"]):
            name, parts = name_of(made), made.parts.values()
            is_call = isinstance(made.node, cst.Call) and name and name not in (SPLIT, *TRANSFORMS, *RESAMPLES)
            is_known = name.startswith((*LISTS["signed_sources"], "sklearn.", "numpy.")) or operation(name)
            words = set(re.findall(r"\w+", self.program.text(made))) if name or not made.parts else set()
            is_cast = name == ".astype" and not any(x in self.program.text(last_part(made)) for x in ("float", "int"))
            if (
                (is_call and not is_known and any(x.rows for x in parts))
                or is_cast
                or words & set(LISTS["other_types"])
            ):
                return False
        return True

    def _takes_positions(self, made: Moment) -> bool:
        return (
            isinstance(made.node, cst.Subscript)
            and name_of(made[made.node.value]) == ".iloc"
            and not made.node.slice[1:]
        )

    def _appended_windows(self, value: Value, call: Moment) -> Moment | None:
        """`series`, for an empty list that gets `series[i - n : i]` in each pass of one loop."""
        source, made = self.program.source(call), self.program.journal.made_by[value][0]
        loop, window = source.ancestors(source.statement(call.node))[2:3], given(call, 0)
        is_new = isinstance(made.node, cst.List) and not made.parts and made.context.loops == call.context.loops[:-1]
        return self._slides_over(window, loop[0]) if is_new and window and loop and type(loop[0]) is cst.For else None

    def _slides_over(self, window: Moment, loop: cst.For | cst.CompFor) -> Moment | None:
        """The table that this is a slice of, if the loop moves the slice forward by one row at a time."""
        counter = loop.iter
        if not isinstance(counter, cst.Call) or not is_name(counter.func, "range") or len(counter.args) > 2:
            return None
        made = self.program.origin(window)[0]
        while operands := self.same_rows_as(made):
            made = self.program.origin(operands[0])[0]
        key = first_key(made)
        ends = [key.lower, key.upper] if isinstance(key, cst.Slice) and not key.step else [None]
        moves = all(end and isinstance(at := made[end].value, Index) and at.single and not at.scaled for end in ends)
        return rows_in(made) if moves else None

    def _first_of_joined(self, made: Moment) -> Moment | None:
        """`train`, for `concat([train, test])[: len(train)]`."""
        key, whole = first_key(made), rows_in(made)
        if not whole or not isinstance(key, cst.Slice) or not key.upper or key.step or is_by_label(made):
            return None
        counted = self.program.counted(self.program.origin(made[key.upper])[0])
        if not counted or (key.lower and constant(made[key.lower]) != 0):
            return None
        parts = stacked(self.of(whole).made)
        return parts[0] if parts and self.of(parts[0]).same(self.of(counted)) else None

    @cached_property
    def masked(self) -> list[Moment]:
        """Each `table[mask]`, oldest first."""
        masks = (x for value, held in self.program.journal.holding.items() if isinstance(value, Mask) for x in held)
        users = (x.parent for x in masks if x.parent and isinstance(x.parent.node, cst.Subscript))
        return sorted(users, key=lambda each: each.time)

    def _applied_to(self, parameter: Moment) -> Moment | None:
        """`table`, for the `column` in `table.apply(lambda column: ...)`."""
        call, function = parameter.called_by(), parameter.context.frame.function
        if (
            not call
            or name_of(call) != ".apply"
            or is_across(call)
            or len(call_of(call).args) > 1 + bool(given(call, None, "axis"))
        ):
            return None
        table, applied = receiver(call), given(call, 0)
        is_frame = table and self.is_pandas(table) and not table.columns.only_name
        is_parameter = parameter.variable not in self.program.journal.writes
        return table if is_frame and is_parameter and applied and applied.value is function else None

    def _same_rows_as(self, made: Moment) -> list[Moment]:
        """The operands whose rows this expression has, one for one."""
        if isinstance(made.node, _ARITHMETIC) and cst.MatrixMultiply not in (
            type(x.operator) for x in operations(made.node)
        ):
            return [] if isinstance(made.value, Seq) else [each for each in made.parts.values() if each.rows]
        table = rows_in(made)
        if table and name_of(made) in ("pandas.concat", "numpy.hstack", "numpy.column_stack", "scipy.hstack"):
            parts = list(table.parts.values())
            return parts if name_of(made) != "pandas.concat" or (is_across(made) and self._line_up(parts)) else []
        if table and name_of(made) in (".merge", "pandas.merge"):
            return [table] if self._only_looks_up(made) else []
        if table and name_of(made) == ".join":
            other = given(made, 0)
            return (
                [table, other] if other and not given(made, 1, "on", "sort") and self._line_up([table, other]) else []
            )
        return [table] if table and self._keeps_rows(made) else []

    def _only_looks_up(self, merge: Moment) -> bool:
        """A left join with one row for each key keeps the rows and their order."""
        other, on = given(merge, 0 if receiver(merge) else 1, "right"), given(merge, None, "on")
        if not other or not on or constant(given(merge, None, "how")) != "left" or given(merge, None, "sort"):
            return False
        made = self.program.origin(other)[0]
        while name_of(made) in (*LISTS["relabelling"], ".reindex", ".fillna") and (earlier := rows_in(made)):
            made = self.program.origin(earlier)[0]
        groups = receiver(made) if short_name(made) in (*LISTS["statistics"], "agg", "size", "count", "sum") else None
        keys = groups.value.key if groups and isinstance(groups.value, Grouped) else ()
        return bool(keys) and set(keys) == set(self.listed(on.value) or ()) and not self.changes(other.value)

    def _line_up(self, tables: list[Moment]) -> bool:
        """pandas joins rows by their labels, which may be new in some of the tables once rows were left out."""
        return not any(part.filters for each in tables for part in each.rows) or self.share_labels(tables)

    def share_labels(self, tables: Iterable[Moment]) -> bool:
        """Whether these data frames have the same row labels in the same order."""
        found = set(map(self._labels, tables))
        return len(found) == 1 and None not in found

    def _find_labels(self, table: Moment) -> object:
        made, earlier = self.program.origin(table)[0], self.labelled_as(table)
        index = given(made, 1, "index") if name_of(made) == "pandas.DataFrame" else None
        earlier = receiver(index) if index and name_of(index) == ".index" else earlier
        if earlier and self.of(earlier).same(self.of(table)):
            return self._labels(earlier)
        return self.of(table)[:2] if self.is_numbered(table) else table.value if self.is_pandas(table) else None

    def is_numbered(self, table: Moment) -> bool:
        """Whether it was made with the labels 0, 1, 2 and so on, and has kept them."""
        made = self.program.origin(table)[0]
        name, rows = name_of(made), rows_in(made)
        is_read = name in ("pandas.read_csv", "pandas.read_excel") and not given(made, 1, "index_col")
        is_framed = (
            name == "pandas.DataFrame" and rows and self.container(rows) == "array" and not given(made, 1, "index")
        )
        is_reset = name == ".reset_index" or constant(given(made, None, "ignore_index")) is True
        return bool(is_read or is_framed or is_reset) and not self.is_relabelled(table)

    def has_distinct_labels(self, table: Moment) -> bool:
        if given(self.program.origin(table)[0], None, "replace"):
            return False
        return self.has_distinct_labels(earlier) if (earlier := self.labelled_as(table)) else self.is_numbered(table)

    def is_relabelled(self, table: Moment) -> bool:
        """Whether its rows get other labels in place."""
        return any(
            _relabels(call) if call else last_name(self.program.parent(use) or use.node) == "index"
            for use, call in self.changes(table.value)
        )

    def labelled_as(self, table: Moment) -> Moment | None:
        """The data frame that this one was made of, if each row has kept its label."""
        made = self.program.origin(table)[0]
        is_new = self.is_relabelled(table) or _relabels(made) or name_of(made) in ("pandas.DataFrame", "pandas.Series")
        if is_new or not self.is_pandas(table):
            return None
        earlier = self.cut_from(table) or next(iter(self.same_rows_as(made)), None)
        if isinstance(made.node, cst.Subscript) and receiver(made) is made[made.node.value]:
            earlier = receiver(made)  # whether the key names columns or is a mask
        return earlier if earlier and self.is_pandas(earlier) else None

    def _keeps_rows(self, made: Moment) -> bool:
        name, node, whole = name_of(made), made.node, rows_in(made)
        if whole and not isinstance(node, cst.Call) and whole.rows != made.rows and made.rows:
            return False  # `splits["train"]`
        if whole and name in LISTS["flattening"]:
            return self.is_column(whole) or is_across(made) or (name == ".apply" and self._maps_columns(made))
        if isinstance(node, cst.Subscript):
            first, *rest = keys_of(made, node)
            if isinstance(first, Moment):
                table = made[node.value]
                return not rest and not name_of(table).endswith("loc") and self._picks_columns(table, first)
            return is_everything(first)
        if name in TRANSFORMS and (step := estimator_of(receiver(made))):
            return step.model.does in ("transformer", "pipeline")
        if name in (".drop", "pandas.DataFrame"):
            return is_across(made) if name == ".drop" else not given(made, 1, "index") or self._takes_labels(made)
        if name.endswith(".reshape"):
            return self._reshapes_within_rows(made)
        if found := operation(name):
            return found.rows
        model = self.program.journal.catalog.function(getattr(made.callee, "dotted", ""))
        is_column = isinstance(node, cst.Attribute) and getattr(made.value, "view", None)
        return bool(is_column or (model and model.does == "fit-transform") or name in (".data", ".target"))

    def _picks_columns(self, table: Moment, key: Moment) -> bool:
        """On a data frame, a key names columns unless it is a slice or a mask."""
        if names_columns(key.value):
            return True
        made = self.program.origin(key)[0]
        if isinstance(made.node, cst.List) and made.parts:
            return all(self._picks_columns(table, each) for each in made.parts.values())
        loop = self._looped_over(made)
        if loop and (names_columns(loop.value) or loop.value is table.value) and not isinstance(loop.value, Seq):
            return name_of(loop) == ".columns" or self.is_pandas(table)
        if table.columns.only_name or not self.is_pandas(table) or isinstance(key.value, Mask | Index):
            return False
        has_rows = any(isinstance(each, Data) and each.rows for each in leaves(key.value))
        # `(table > 0).all(axis=1)` is a mask, whatever the analyzer makes of it.
        is_test = (isinstance(made.node, _ARITHMETIC) and not isinstance(key.value, Seq)) or name_of(made) in _TESTS
        return bool(loop and isinstance(key.value, Unknown)) or (
            isinstance(key.value, Number | Seq) and not has_rows and not is_test
        )

    def _looped_over(self, name: Moment) -> Moment | None:
        """`columns`, for the `column` of `for column in columns`."""
        writes = self.program.journal.stored.get(name.value, ())
        write = next((each for each in writes if each.variable == name.variable), None)
        return write.beside.get(write.line.iter) if write and isinstance(write.line, cst.For) else None

    def names_texts(self, key: Moment) -> bool:
        """`table.select_dtypes("object").columns`, or one of those. Such a column has no mean and no scale."""
        names = self._looped_over(self.program.origin(key)[0]) or key
        code = self.program.text(self.program.origin(names)[0])
        is_cast = self.program.mentions("astype", "Categorical", "str") or self.changes(names.value)
        return bool(_TEXT_TYPE.search(code)) and not _OTHERS.search(code) and not is_cast

    def _maps_columns(self, call: Moment) -> bool:
        """Whether the function of `table.apply(...)` gives each column's rows back."""
        function, table = given(call, 0), receiver(call)
        if function and isinstance(function.node, cst.Attribute) and not isinstance(function.value, Function):
            return name_of(function) in (*TRANSFORMS, ".to_numeric")
        results = (
            self.program.journal.of_node.get(function.node.body, [])
            if function and isinstance(function.node, cst.Lambda)
            else []
        )
        return bool(table and results and all(self.of(each).same(self.of(table)) for each in results))

    def _takes_labels(self, made: Moment) -> bool:
        """`DataFrame(array, index=...)` labels its rows, and `DataFrame(table, index=...)` picks them."""
        table = rows_in(made)
        return table is not None and self.container(table) == "array"

    def _reshapes_within_rows(self, made: Moment) -> bool:
        sizes = [each for each in positional(made) if each is not rows_in(made)]
        sizes = list(sizes[0].parts.values()) if len(sizes) == 1 and isinstance(sizes[0].value, Seq) else sizes
        table = rows_in(made)
        is_column = table and self.is_column(table)
        counts_rows = sizes and isinstance(sizes[0].value, Number) and sizes[0].value.counts == made.rows
        # `reshape(-1, length, 1)` of windows of a single column
        keeps_windows = table and self.of(table).in_windows and len(sizes) == 3 and constant(sizes[0]) == -1
        return bool(counts_rows or keeps_windows or (is_column and [constant(each) for each in sizes] == [-1, 1]))

    def is_column(self, table: Moment) -> bool:
        """Whether it has a single value in each row."""
        made = self.program.origin(table)[0]
        earlier, keys = rows_in(made), list(made.parts.values())[1:]
        if table.columns.only_name or not earlier or not self._keeps_rows(made):
            return bool(table.columns.only_name)
        if isinstance(made.node, cst.Subscript):
            return len(made.node.slice) == 1 and bool(self._looped_over(self.program.origin(keys[0])[0]))
        step = estimator_of(receiver(made))
        is_scaled = step and name_of(made) in TRANSFORMS and class_name(step).endswith("Scaler")
        is_alike = name_of(made) in (".values", ".to_numpy", ".astype", ".reshape", ".fillna", "numpy.array")
        return bool(is_scaled or is_alike) and self.is_column(earlier)

    def is_flat(self, labels: Moment) -> bool:
        """Whether labels have one dimension."""
        made = self.program.origin(labels)[0]
        keys = keys_of(made, made.node) if isinstance(made.node, cst.Subscript) else []
        is_listed = any(isinstance(each, Moment) and isinstance(each.value, Seq) for each in keys)
        is_wide = is_listed or cst.Slice in map(type, keys[1:]) or len(labels.columns.named) > 1
        if is_wide or short_name(made) in ("reshape", "expand_dims", "get_dummies", "to_categorical"):
            return False
        earlier = rows_in(made) if name_of(made) in LISTS["column_keeping"] else self.cut_from(labels)
        return not earlier or self.is_flat(earlier)

    def has_signs(self, table: Moment) -> bool:
        """Whether its numbers are known to be of a type that can be negative. A difference of others wraps round."""
        made = self.program.origin(table)[0]
        if name_of(made) == ".astype" and "float" in self.program.text(last_part(made)):
            return True
        if name_of(made) in TRANSFORMS or (self.is_pandas(table) and name_of(made) != "pandas.DataFrame"):
            return not self.program.has_word("uint", "unsigned", "ubyte")
        if cst.Divide in (type(each.operator) for each in operations(made.node)):
            return True
        earlier = self.cut_from(table) or rows_in(made)
        is_known = operation(name_of(made)) or not isinstance(made.node, cst.Call) or name_of(made) == SPLIT
        if earlier and earlier.rows and is_known:
            return self.has_signs(earlier)
        return name_of(made).startswith(LISTS["signed_sources"]) and not self.program.has_word("uint", "ubyte")

    def keeps_order(self, made: Moment) -> bool:
        """Whether it only leaves rows out."""
        if not isinstance(made.node, cst.Subscript):
            return (operation(name_of(made)) or Operation()).order or name_of(made) == ".drop"
        first = first_key(made)
        return isinstance(first.value, Mask) if isinstance(first, Moment) else not getattr(first, "step", None)

    def is_pandas(self, moment: Moment) -> bool:
        return self.container(moment) == "pandas"

    def _container(self, moment: Moment) -> str:
        """`pandas`, `array`, `sparse`, or empty if that is not known."""
        made, position = self.program.origin(moment)
        if self.program.unseen.is_rebound(moment) and self._stays_frame(moment):
            return "pandas"
        name, table = name_of(made), rows_in(made)
        if name in (SPLIT, SHUFFLE, DRAWS[0]) and (whole := _input_of(made, position)):
            return self.container(whole)
        if name in TRANSFORMS and (step := estimator_of(receiver(made))):
            is_plain = step.dotted.startswith("sklearn.") and class_name(step) in TRANSFORMERS
            is_plain = is_plain and not self._may_give_frames
            return "" if not is_plain else "sparse" if ".text." in step.dotted else "array"
        if gives := (operation(name) or Operation()).gives:
            return "" if gives == "other" else gives
        if name in LISTS["stacking"]:
            return "array"
        if name.startswith(("sklearn.load_", "sklearn.make_")):
            return "" if given(made, None, "as_frame") else "array"
        if name.startswith(("pandas.read_", "pandas.concat", "pandas.merge")):
            return "" if given(made, None, "chunksize", "iterator") else "pandas"
        if operands := self.same_rows_as(made):
            kinds = set(map(self.container, operands))
            kind = kinds.pop() if len(kinds) == 1 else ""
            # A function may turn a data frame into an array, or the other way round.
            package = name.partition(".")[0]
            return kind if not package or (package == "pandas") == (kind == "pandas") else ""
        if name.startswith("numpy.") and not operation(name):
            return "array" if not any(each.rows for each in made.parts.values()) else ""
        kind = self.container(table) if table and table is receiver(made) and made.rows else ""
        is_table = isinstance(made.node, cst.Subscript) or name in LISTS["frame_keeping"]
        return kind if is_table or self.keeps_order(made) else ""

    def _stays_frame(self, read: Moment) -> bool:
        """For `table` in a loop that ends in `table = pd.concat([table, dummies], axis=1)`."""
        journal = self.program.journal
        writes = (
            x
            for x in journal.writes.get(read.variable or (0, ""), ())
            if set(x.context.loops) & set(read.context.loops)
        )
        makers = [journal.made_by.get(each.value, (read,))[0] for each in writes]
        is_kept = all(name_of(x) in ("pandas.concat", "pandas.get_dummies", ".drop", ".join") for x in makers)
        first = journal.made_by.get(read.value, (read,))[0]
        return is_kept and first.time < read.time and self.is_pandas(first)

    @cached_property
    def _may_give_frames(self) -> bool:
        return self.program.calls("set_output", "set_config", "config_context")

    def taken(self, table: Moment, code: str, positions: str) -> str:
        """The code for some rows of a table."""
        kind = self.container(table)
        for reader in () if kind else self.program.readers(table.value):
            # The program shows how it takes rows from this table.
            user = reader.parent.parent if reader.parent and name_of(reader.parent) == ".iloc" else reader.parent
            if user and isinstance(user.node, cst.Subscript) and Index in (type(x.value) for x in user.parts.values()):
                kind = "array" if user is reader.parent else "pandas"
        if not kind:
            self.program.refuse(table, "it is not known whether {} is an array or a data frame")
        return f"{code}.iloc[{positions}]" if kind == "pandas" else f"{code}[{positions}]"
