"""Code that picks, where a step stands, the rows that a split further down will train on."""

import re
from collections import Counter

import libcst as cst

from leaklint.checks.remedies import HeldOut
from leaklint.facts.rows import Relation, contains, relation
from leaklint.fixes.bearing import draws_nothing
from leaklint.fixes.libraries import LISTS
from leaklint.fixes.lineage import SHUFFLE, SPLIT, Lineup, is_by_label
from leaklint.fixes.moments import (
    call_of,
    constant,
    first_key,
    given,
    is_across,
    is_blind,
    last_part,
    name_of,
    positional,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.moving import Mover, encodes
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.source import operand
from leaklint.fixes.syntax import operations
from leaklint.fixes.writes import time_of
from leaklint.flow.domain.data import Mask, Number
from leaklint.flow.python.journal import Moment

SPLIT_SETTINGS = ("test_size", "train_size", "random_state", "shuffle", "stratify")
_DOCSTRING = '"""The rows that will be trained on. Keep this in step with the split."""'
_LONGEST = 240  # characters of code that a reader can still compare with the split
_UNSEEDED = "{} has no whole number as its `random_state`, so its rows cannot be known ahead"
_LEAVES_OUT = "{} leaves rows out between this step and the split"


def _is_position(bound: Moment) -> bool:
    """A date or another label slices a data frame, but not the array that it became."""
    is_length = isinstance(bound.value, Number) and (bound.value.near_length or bound.value.share)
    return bool(is_length) or type(constant(bound)) is int


class Replay:
    """Repeats, at the moment `at`, the filters, slices and splits between `rows` and the training rows."""

    def __init__(self, rewrite: Rewrite, held_out: tuple[HeldOut, ...], at: Moment, rows: Moment) -> None:
        self.rewrite, self.program, self.lineage = rewrite, rewrite.program, rewrite.lineage
        self.at, self.rows, self.start = at, rows, rewrite.lineage.of(rows)
        cuts = list(dict.fromkeys(cut for each in held_out if not each.in_folds for cut in self._cuts(each)))
        if not set(self.start.made.context.loops) & set(at.context.loops) <= set(cuts[0].context.loops):
            self.program.refuse(self.start.made, "{} changes the rows in each pass of the loop")
        paths = sorted(map(self._path, cuts), key=len)
        self.cuts = [each.made for path in paths for each in path]
        bodies = [self._replay(path) for path in paths]
        if any(body not in bodies[-1] for body in bodies):
            self.program.refuse(paths[0][-1].made, "the rows also go to {}, which holds out others")
        if len(bodies[-1]) > _LONGEST:
            self.program.refuse(paths[-1][0].made, _LEAVES_OUT)
        self.body = bodies[-1]

    def of(self, code: str) -> str:
        """The training rows of `code`, which has the same rows as `rows`."""
        if self.body.startswith("rows") and "len(rows" not in self.body:
            return operand(code) + self.body.removeprefix("rows")
        return f"{self._helper()}({code})"

    def _cuts(self, held: HeldOut) -> list[Moment]:
        if not held.cut:
            taken = (x for x in self.lineage.masked if contains(x.rows, held.trained_on) and x.time > self.at.time)
            if cut := next((x for x in taken if relation(x.rows, held.rows) is Relation.DISJOINT), None):
                return [cut]
        cut = self.program.at(held.cut)
        # A function that holds both the step and the split runs them in pairs.
        passes = self.program.passes(cut)
        own = [x for x in passes if x.time > self.at.time and self._found_path(x) is not None] if passes[1:] else []
        return [cut] if cut in own or not own else own

    def _training_parts(self, cut: Moment) -> list[Lineup]:
        if name_of(cut) == SPLIT and positional(cut):
            return [Lineup(cut, 0, self.lineage.of(each)) for each in positional(cut)]
        if (given(cut, None, "validation_split") or self._one_draw(cut)) and (rows := rows_in(cut)):
            return [Lineup(cut, 0, self.lineage.of(rows))]
        if not isinstance(cut.node, cst.Subscript) and name_of(cut) != ".sample":
            self.program.refuse(cut, "no template covers a split by {}")
        return [self.lineage.of(cut)]

    def _found_path(self, cut: Moment) -> list[Lineup] | None:
        paths = (end.path_from(self.start) for end in self._training_parts(cut))
        return next((path for path in paths if path is not None), None)

    def _path(self, cut: Moment) -> list[Lineup]:
        """What leads from the step's rows to the training rows of `cut`."""
        if (path := self._found_path(cut)) is not None:
            return path
        last = max(self._training_parts(cut)[0].ancestry()[-1], self.start, key=lambda each: each.made.time)
        return self.program.refuse(last.made, "after {} the split may not get the same rows in the same order")

    def _one_draw(self, cut: Moment) -> dict[str, Moment]:
        """The settings with which `train_test_split` draws the same rows as `ShuffleSplit(n_splits=1).split(...)`."""
        splitter = receiver(cut) if name_of(cut) == ".split" else None
        made = self.program.origin(splitter)[0] if splitter else cut
        settings = {key: x for key in SPLIT_SETTINGS[:3] if (x := given(made, None, key))}
        is_once = constant(given(made, 0, "n_splits")) == 1 and type(constant(settings.get("random_state"))) is int
        if not is_once or "test_size" not in settings or not name_of(made).startswith("sklearn."):
            return {}
        labels = given(cut, 1, "y") if short_name(made) == "StratifiedShuffleSplit" else None
        return settings | {"stratify": labels} if labels else settings if short_name(made) == "ShuffleSplit" else {}

    def _replay(self, path: list[Lineup], code: str = "rows") -> str:
        for index, cut in enumerate(path):
            self.rewrite.rely_on(cut.made)
            if not cut.in_windows and not self.program.unseen.always_follows(self.at, cut.made):
                self.program.refuse(cut.made, "{} may not run, or may be allowed to fail, so it cannot be done ahead")
            code = self._cut(cut, code, path[:index])
        return code

    def _cut(self, cut: Lineup, code: str, before: list[Lineup]) -> str:
        program, made = self.program, cut.made
        if cut.in_windows:
            return f"{code}[:-{unused}]" if (unused := self._unused_rows(cut)) else code
        mover = self._mover(before)
        key = first_key(made)
        is_ordered = True
        if isinstance(key, cst.Slice) and isinstance(made.node, cst.Subscript):
            if not self.lineage.container(self.rows) and program.mentions("sparse", "coo_matrix", "coo_array"):
                program.refuse(self.rows, "{} may be a sparse matrix that cannot be sliced")
            ends = [made[each] if each else None for each in (key.lower, key.upper)]
            if is_by_label(made) or not all(map(_is_position, filter(None, ends))):
                if not self.lineage.share_labels([self.rows, rows_in(made) or made]):
                    program.refuse(made, _LEAVES_OUT)
                code += ".loc" * is_by_label(made)
            is_ordered = not ends[0] or constant(ends[0]) == 0
            code = f"{code}[{':'.join(mover.spell(x) if x else '' for x in ends)}]"
        elif (share := given(made, None, "validation_split")) and code == "rows":
            whole, count = (self.rewrite.builtin(self.at, name) for name in ("int", "len"))
            code = f"rows[: {whole}({count}(rows) * (1 - {operand(mover.spell(share))}))]"  # Keras holds out the last
        elif share:
            code = f"{self._splitter()}({code}, test_size={mover.spell(share)}, shuffle=False)[0]"
        elif name_of(made) in (SHUFFLE, ".sample"):
            is_ordered, code = False, self._draw(made, code, mover)
        elif name_of(made) in (SPLIT, ".split"):
            is_ordered = constant(given(made, None, "shuffle")) is False and not cut.side
            code = self._split(made, code, mover) + f"[{cut.side}]"
        else:
            is_ordered, code = False, f"{code}[{self._mask(made, key, mover)}]"
        # The first windows are cut from the first rows. Any others draw on rows all over the series.
        if not is_ordered and any(each.in_windows for each in before):
            program.refuse(made, "{} does not train on the first windows, so nearly every row is in a held-out one")
        return code

    def _unused_rows(self, windows: Lineup) -> int:
        """How many rows at the end are in no window and no target: what the loop's end takes off, and no index adds."""
        program, made = self.program, windows.made
        source = program.source(made)
        loop = next(x for x in source.ancestors(made.node) if isinstance(x, cst.For | cst.ListComp))
        counter = loop.iter if isinstance(loop, cst.For) else loop.for_in.iter
        end = last_part(max((x for x in program.journal.of_node[counter] if x.time < made.end), key=lambda x: x.time))
        end = program.origin(end)[0]
        length, *terms = end.parts.values() if operations(end.node) else [end]
        counted = program.counted(program.origin(length)[0])
        is_difference = all(type(each.operator) is cst.Subtract for each in operations(end.node))
        if not is_difference or not counted or not windows.parent or not self.lineage.of(counted).same(windows.parent):
            program.refuse(end, "the windows up to {} may end before the rows do")
        sums = (operations(x) for x in source.walk(loop) if type(x) is cst.BinaryOperation and x is not end.node)
        added = [[source.text(x.right) for x in own] for own in sums if all(type(x.operator) is cst.Add for x in own)]
        left = Counter(map(program.text, terms))
        left = min((left - Counter(each) for each in [[], *added]), key=Counter.total)
        if not all(map(str.isdigit, left)):
            program.refuse(end, "the windows up to {} may end before the rows do")
        return sum(map(int, left.elements()))

    def _mover(self, before: list[Lineup]) -> Mover:
        def special(moment: Moment) -> str | None:
            counted = self.program.counted(moment)
            lineups = [self.start, *(x for index, x in enumerate(before) if x.in_windows and not index)]
            if counted and any(map(self.lineage.of(counted).same, lineups)) and self._has_length(moment):
                own = "rows" if self.lineage.of(counted).same(self.start) else self._cut(before[0], "rows", [])
                return f"{self.rewrite.builtin(self.at, 'len')}({own})"
            lineup = self.lineage.of(moment) if moment.rows and moment.time > self.at.time else self.start
            cuts = next((before[: index + 1] for index, each in enumerate(before) if each.same(lineup)), None)
            if cuts and (column := mover.column_in(moment)) and (code := mover.column(*column, self.start)):
                return self._replay(cuts, code)
            piece = self.program.origin(moment)[0]
            if not cuts or cuts[-1].made is not piece or not (whole := self.lineage.cut_from(moment)):
                return None
            if self.lineage.changed_between(moment.value, piece.end, moment.time) or name_of(piece) not in (
                SPLIT,
                SHUFFLE,
            ):
                return None
            return self._cut(cuts[-1], mover.spell(whole), cuts[:-1])

        mover = Mover(self.rewrite, self.at, special)
        return mover

    def _has_length(self, count: Moment) -> bool:
        """A sparse matrix has none. If the step's output has one, so has its input, unless it is made dense."""
        if kind := self.lineage.container(self.rows):
            return kind != "sparse"
        return not self.program.mentions(*LISTS["densifiers"], "sparse") and (
            name_of(count) == "len" or not self.program.mentions(*LISTS["vectorizers"])
        )

    def _split(self, split: Moment, code: str, mover: Mover) -> str:
        settings = self._one_draw(split) or self._settings(split, 99, *SPLIT_SETTINGS)
        spelled = {
            key: mover.tried(value) or (key == "stratify" and self._classes(value, mover)) or mover.spell(value)
            for key, value in settings.items()
        }
        if constant(settings.get("shuffle")) is not False and type(constant(settings.get("random_state"))) is not int:
            spelled["random_state"] = self._seed(split)
        return f"{self._splitter()}({', '.join([code, *(f'{key}={value}' for key, value in spelled.items())])})"

    def _classes(self, labels: Moment, mover: Mover) -> str | None:
        """Labels that are encoded after the step. The encoder keeps the order of the classes, and so the split."""
        made, cuts = self.program.origin(labels)[0], self.lineage.of(labels).path_from(self.start)
        if self.lineage.changed_between(labels.value, made.end, labels.time) or cuts is None:
            return None
        if (encodes(made) or name_of(made) in (".values", ".to_numpy")) and (inner := rows_in(made)):
            return self._classes(inner, mover)
        column = mover.column_in(made)
        code = mover.column(*column, self.start, as_classes=True) if column else None
        encoder = code and self.rewrite.require(self.at, "sklearn.preprocessing", "LabelEncoder")
        return code and f"{encoder}().fit_transform({self._replay(cuts, code)})"

    def _draw(self, call: Moment, code: str, mover: Mover) -> str:
        """With one seed, it picks the same positions of any table of this length."""
        is_method = name_of(call) == ".sample"
        settings = self._settings(call, 0 if is_method else 99, "random_state", *(("frac", "n") if is_method else ()))
        if type(constant(settings.get("random_state"))) is not int:
            self.program.refuse(call, _UNSEEDED)
        if is_method and not self.lineage.is_pandas(self.rows):
            self.program.refuse(call, _LEAVES_OUT)
        spelled = ", ".join(f"{key}={mover.spell(value)}" for key, value in settings.items())
        function = "" if is_method else self.rewrite.require(self.at, "sklearn.utils", "shuffle")
        return f"{code}.sample({spelled})" if is_method else f"{function}({code}, {spelled})"

    def _settings(self, call: Moment, most: int, *known: str) -> dict[str, Moment]:
        return {x.keyword.value: call[x.value] for x in self.program.plain_call(call, most, *known).args if x.keyword}

    def _splitter(self) -> str:
        return self.rewrite.require(self.at, "sklearn.model_selection", "train_test_split")

    def _mask(self, made: Moment, key: object, mover: Mover) -> str:
        """The test of a filter. What it reads must be the same at the step, and must have the step's row labels."""
        table, kind = rows_in(made), self.lineage.container(self.rows)
        if not set(made.context.loops) <= set(self.at.context.loops):
            self.program.refuse(made, "{} changes the rows in each pass of the loop")
        if not table or not (kind == "array" or self.lineage.share_labels([self.rows, table])):
            self.program.refuse(made, _LEAVES_OUT)
        if isinstance(key, Moment) and isinstance(key.value, Mask) and made.rows != table.rows:
            is_by_row = self.lineage.of(key).same(self.lineage.of(table)) and self._reads_columns(key)
            code = mover.tried(key) if is_by_row else None
        else:
            code = self._complete(made, table, mover) if name_of(made) == ".dropna" else None
        return code or self.program.refuse(made, _LEAVES_OUT)

    def _reads_columns(self, test: Moment) -> bool:
        """`table[table > 0]` blanks cells, and leaves no row out."""
        operands = self.lineage.same_rows_as(self.program.origin(test)[0]) if isinstance(test.value, Mask) else []
        return all(map(self._reads_columns, operands)) if operands else bool(test.columns.only_name)

    def _complete(self, dropna: Moment, table: Moment, mover: Mover) -> str | None:
        """The test of `dropna`. A column that is filled on the way there takes no part in it."""
        self.program.plain_call(dropna, 0, "subset", "inplace", "axis")
        if is_across(dropna):
            return None
        if subset := given(dropna, None, "subset"):
            columns = [mover.column(table, name) for name in self.lineage.listed(subset.value) or ()]
            return " & ".join(f"{each}.notna()" for each in columns) if all(columns) else None
        changes = self.lineage.changed_between(table.value, 0, table.time)
        filled = [
            self.lineage.filled_columns(x) if self.program.unseen.always_follows(dropna, x) else [] for x, _ in changes
        ]
        holder, source = mover.name_for(table.value, table), self.program.source(self.at)
        if not holder or not all(
            names or time_of(change) < self.at.time for change, names in zip(changes, filled, strict=True)
        ):
            return None
        names = dict.fromkeys(name for each in filled for name in each if table.columns.surely_has(name))
        rest = f"{holder}.drop(columns=[{', '.join(map(source.quoted, names))}])" if names else holder
        return f"{rest}.notna().all(axis=1)"

    def _seed(self, split: Moment) -> str:
        """A split without a seed may come out in any way, so also in the one way that a seed gives."""
        program, source = self.program, self.program.source(split)
        caller = split.called_by()
        while caller and not name_of(caller):
            caller = caller.called_by()  # a library may call a function any number of times
        is_run = split.context.calls or not split.context.frame.function
        is_once = len(program.passes(split)) == 1 and not split.context.loops and is_run and not caller
        seed = self._global_seed(split) if program.is_seeded else "0"
        if given(split, None, "random_state") or not is_once or seed is None:
            program.refuse(split, _UNSEEDED)
        if (function := source.function(split.node)) and program.unseen.call(source, function):
            program.refuse(split, "{} has no seed, and may be called again for another split")
        end = source.span(call_of(split).args[-1].value)
        self.rewrite.put(end._replace(start=end.end), f", random_state={seed}")
        self.rewrite.title = "Seed the split, and learn from its training rows only"
        self.rewrite.proof.draws(split)
        return seed

    def _global_seed(self, split: Moment) -> str | None:
        """The first draw after `np.random.seed(n)` comes out as with `random_state=n`."""
        program = self.program
        calls = sorted((x for own in program.library_calls.values() for x in own), key=lambda each: each.end)
        for call in reversed([each for each in calls if each.end < split.end]):
            if name_of(call) == "numpy.seed" and program.unseen.always_follows(split, call):
                seed = given(call, 0, "seed")
                is_known = seed and type(constant(seed)) is int
                codes = {Mover(self.rewrite, at).tried(seed) for at in (self.at, split)} if seed and is_known else ()
                return next(iter(codes)) if len(codes) == 1 else None
            if "seed" in name_of(call).replace("random.seed", "") or is_blind(call) or not draws_nothing(call):
                break
        return None

    def _helper(self) -> str:
        """The name of a function that returns the body. It is defined above the step, unless it is there already."""
        at, source, body = self.at, self.program.source(self.at), self.body
        if "rows" in re.findall(r"\w+", re.sub(r"len\(rows\b", "", body).replace("rows", "", 1)):
            self.program.refuse(at, "the split uses a variable called `rows`")
        inner = [each for each in source.ancestors(at.node) if isinstance(each, cst.Lambda | cst.BaseComp)]
        for name in re.findall(r"\w+", body) if inner else ():
            if any(source.binder(each) in inner for each in source.mentions.get(name, ())):
                self.program.refuse(at, f"`{name}` is out of reach of a function above {{}}")
        pattern = rf"def (training_rows\w*)\(rows\):\s*{re.escape(_DOCSTRING)}\s*return {re.escape(body)}\n"
        for name in (x for text in source.cells.values() if _DOCSTRING in text for x in re.findall(pattern, text)):
            variable = self.program.journal.variable(at.scope, name)
            if variable and any(each.time < at.time for each in self.program.journal.writes[variable]):
                return str(name)
        known = len(self.rewrite.names)
        name = self.rewrite.fresh(at, "training_rows", source.function(at.node), body)
        if len(self.rewrite.names) > known:
            outer = source.outermost(at.node)
            if isinstance(outer, cst.ClassDef | cst.FunctionDef):
                self.program.refuse(at, "there is no room for a function above {}")
            self.rewrite.define(at, outer, f"{name}(rows)", _DOCSTRING, body)
        return name
