"""Steps that overwrite columns of a data frame above a cross-validation, as steps of its pipeline."""

from collections.abc import Iterator
from keyword import iskeyword
from typing import NamedTuple

import libcst as cst

from leaklint.fixes.libraries import LAYOUT, Change, operation
from leaklint.fixes.lineage import SHUFFLE, SPLIT, TRANSFORMS
from leaklint.fixes.moments import (
    constant,
    given,
    is_in_place,
    last_part,
    name_of,
    receiver,
    rows_in,
)
from leaklint.fixes.moving import Mover, keep
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.source import operand
from leaklint.fixes.steps import (
    Link,
    Step,
    by_hand,
    check_always_runs,
    constructor,
    fit_behind,
    is_as_fitted,
    is_same,
    joint_change,
    step_at,
)
from leaklint.flow.domain.values import Map, Seq
from leaklint.flow.python.journal import Moment

NOT_STRAIGHT = "{} does not come straight from this step, so a pipeline cannot repeat it"
Key = tuple[str, ...]  # the names of columns; none stands for all


class _Event(NamedTuple):
    at: Moment
    columns: Key  # those whose values it may change
    step: Step | None = None


class Columns:
    """The steps that are to be fixed among all that was done to the data frame behind `rows`."""

    def __init__(self, rewrite: Rewrite, rows: Moment) -> None:
        self.rewrite, self.program, self.lineage = rewrite, rewrite.program, rewrite.lineage
        made = self.program.origin(rows)[0]
        is_array = name_of(made) in (".values", ".to_numpy", "numpy.array") and not self.lineage.changes(rows.value)
        self.frame = (rows_in(made) if is_array else None) or rows
        # The frame takes the place of its array, unless its names may be no texts.
        self.suffix = ".to_numpy()" * (self.frame is not rows and not has_text_names(rewrite, self.frame))
        self.steps: dict[Key, list[Step]] = {}
        if not self.lineage.is_pandas(self.frame):
            self.program.refuse(rows, NOT_STRAIGHT)
        for at, key, step in self._history(self.frame):
            touched = [each for each in self.steps if not each or not key or not set(each).isdisjoint(key)]
            if step and touched in ([], [key]) and all(map(self.frame.columns.surely_has, key)):
                check_always_runs(self.program, at, rows)
                self.steps.setdefault(key, []).append(step)
            elif touched:
                self.program.refuse(at, "{} may change the columns of this step, so a pipeline cannot repeat it")

    def _history(self, table: Moment) -> Iterator[_Event]:
        """Oldest first, as far back as the rows have had their labels."""
        lineage, made = self.lineage, self.program.origin(table)[0]
        if earlier := lineage.labelled_as(table):
            yield from self._history(earlier)
            yield from self._operation(made)
        elif lineage.is_relabelled(table):
            return
        for use, call in lineage.changed_between(table.value, made.end, table.time):
            if call:
                yield from self._operation(call)
            else:
                yield self._stored(use) or _Event(use, tuple(lineage.written_columns(use, None) or ()))

    def _operation(self, made: Moment) -> Iterator[_Event]:
        found = operation(name_of(made))
        if name_of(made) == "pandas.get_dummies":
            yield _Event(made, self._encoded(made))
        elif name_of(made) == ".reset_index" and not given(made, None, "drop"):
            yield _Event(made, ("index",))
        elif (
            not (found and found.keeps)
            and name_of(made) not in (SPLIT, SHUFFLE, ".sample")
            and not isinstance(made.node, cst.Subscript)
        ):
            step = by_hand(self.rewrite, made)
            yield _Event(made, (), step if step and not self.lineage.is_column(step.rows) else None)

    def _encoded(self, dummies: Moment) -> Key:
        """Without `columns` it takes those with text, which only an imputer of the program's own can have got."""
        if columns := given(dummies, None, "columns"):
            return tuple(self.lineage.listed(columns.value) or ())
        filled = (key for key, own in self.steps.items() if own[-1].kind == "SimpleImputer" and not own[-1].written)
        return ("", *(name for key in filled for name in key))

    def _stored(self, use: Moment) -> _Event | None:
        """The step of `table[key] = step(table[key])`, or of `table[key].fillna(..., inplace=True)`."""
        rewrite, program, lineage = self.rewrite, self.program, self.lineage
        for made in use.beside.values():
            fit = fit_behind(program, made) if name_of(made) in TRANSFORMS[:2] else None
            step = step_at(rewrite, fit) if fit and fit.node in rewrite.round.wanted else by_hand(rewrite, made)
            own = step and (rows_in(made) if fit else step.rows)
            table = receiver(own) if own and len(own.parts) < 3 else None
            if not step or not own or not table or table.value is not use.value or not lineage.same_rows_as(own):
                continue
            names = lineage.listed(last_part(own).value) or [own.columns.only_name or ""]
            is_back = own is use.parent if is_in_place(made) else names == lineage.written_columns(use, None)
            is_back = is_back and is_as_fitted(rewrite, step, made)
            if is_back and all(names) and is_same(rewrite, own, step.rows) and not step.change & LAYOUT:
                is_once = len(program.passes(made)) == 1 and not step.labels
                return _Event(made, tuple(names), step._replace(rows=own)) if is_once else None
        return None

    def raw(self, users: list[Moment]) -> str:
        """Code for the frame without the steps. pandas finds the rows of each copy by their labels."""
        program = self.program
        frame, given_as = operand(keep(self.rewrite, self.frame, users, "prepared")), []
        for key, (step, *_) in self.steps.items():
            is_whole = self.lineage.of(step.rows).same(self.lineage.of(self.frame))
            if not is_whole and not self.lineage.has_distinct_labels(self.frame):
                program.refuse(self.frame, "several rows of {} may have the same label")
            copy = keep(self.rewrite, step.rows, users, copy_as=key[0] if len(key) == 1 else "")
            if not key:
                is_output = step.rows.parent is program.origin(self.frame)[0]
                if is_output and not self.lineage.changes(self.frame.value):
                    return copy + self.suffix
                picked = f"[{frame}.columns]" if is_whole else f".loc[{frame}.index, {frame}.columns]"
                return copy + picked + self.suffix
            if "self" in key:
                program.refuse(step.rows, "{} has a column called `self`, which `assign` does not take")
            is_word = key[0].isascii() and key[0].isidentifier() and not iskeyword(key[0])
            entry = f"{key[0]}={copy}" if is_word else f"**{{{program.source(users[0]).quoted(key[0])}: {copy}}}"
            given_as.append(f"**{copy}" if _list_in(step) else entry)
        words, spread = [x for x in given_as if x[0] != "*"], [x for x in given_as if x[0] == "*"]
        return frame + "".join(f".assign({each})" for each in (", ".join(words), *spread) if each) + self.suffix

    def links(self, at: Moment, has_no_gaps: bool) -> list[Link]:
        """`has_no_gaps` says that an imputer finds nothing to do in the other columns."""
        rewrite, steps = self.rewrite, [step for each in self.steps.values() for step in each]
        is_one_fill = all(each.kind == "SimpleImputer" and each.written == steps[0].written for each in steps)
        if has_no_gaps and is_one_fill and steps[0].written:
            steps = steps[:1]
        elif () not in self.steps:
            if self.suffix:
                self.program.refuse(self.frame, "{} may have numbers among the names of its columns")
            if self.program.has_strict_types or not self.lineage.has_plain_numbers(self.frame):
                self.program.refuse(self.frame, "{} may have columns that a column transformer does not pass through")
            quoted, entries = self.program.source(at).quoted, []
            for key, own in self.steps.items():
                code = ", ".join(constructor(rewrite, step, at) for step in own)
                code = f"{rewrite.require(at, 'sklearn.pipeline', 'make_pipeline')}({code})" if own[1:] else code
                listed = Mover(rewrite, at).tried(found) if (found := _list_in(own[0])) else None
                entries.append(f"({code}, {listed or '[' + ', '.join(map(quoted, key)) + ']'})")
            written = (
                "sklearn.compose.make_column_transformer",
                f"{', '.join(entries)}, remainder={quoted('passthrough')}",
            )
            change = Change.COLUMNS | joint_change(steps)
            kind = (
                "Filling"
                if all(each.kind == "SimpleImputer" and each.written for each in steps)
                else "ColumnTransformer"
            )
            steps = [steps[0]._replace(kind=kind, change=change, written=written)]
        return [Link(step, step.fit, step.fit, False, True) for step in steps]


def _list_in(step: Step) -> Moment | None:
    """`columns`, for a step on `table[columns]`."""
    return next((each for each in step.rows.parts.values() if isinstance(each.value, Seq)), None)


def has_text_names(rewrite: Rewrite, table: Moment) -> bool:
    """A transformer refuses a mix of texts and numbers as the names of columns."""
    lineage, made = rewrite.lineage, rewrite.program.origin(table)[0]
    keys = (x for use, call in lineage.changes(table.value) if not call for x in use.beside.values())
    if any(isinstance(constant(each), int) and type(rewrite.program.parent(each)) is cst.Index for each in keys):
        return False
    if name_of(made) not in ("pandas.concat", ".join", ".rename") and (earlier := lineage.labelled_as(table)):
        return has_text_names(rewrite, earlier)
    if name_of(made) == "pandas.DataFrame" and (written := given(made, 0, "data")):
        return isinstance(written.value, Map) and all(isinstance(key, str) for key in written.value.entries)
    return name_of(made) == "pandas.read_csv" and not given(made, None, "header")
