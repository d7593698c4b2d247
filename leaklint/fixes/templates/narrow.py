"""Let a fit or a statistic see only the rows that the split further down will train on. Nothing moves."""

import libcst as cst

from leaklint.checks.remedies import LearnFromTraining
from leaklint.facts.rows import overlap, sources
from leaklint.fixes.bearing import has_length
from leaklint.fixes.libraries import LEARNED, LISTS, NOTHING, Change, Operation, operation
from leaklint.fixes.lineage import DRAWS, RESAMPLES, stacked
from leaklint.fixes.moments import (
    constant,
    first_key,
    is_across,
    last_part,
    name_of,
    names_columns,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.moving import Mover, is_pure
from leaklint.fixes.replay import Replay
from leaklint.fixes.result import Unproved
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.steps import Step, constructor, is_same, step_at
from leaklint.fixes.templates.groups import grouping_at, per_group
from leaklint.flow.domain.data import Number
from leaklint.flow.python.journal import Moment


def narrow(rewrite: Rewrite, remedy: LearnFromTraining) -> bool:
    program = rewrite.program
    steps = {each.node: each for each in map(program.at, remedy.steps)}.values()
    if all(each.in_folds for each in remedy.held_out) or any(name_of(each) in (*RESAMPLES, *DRAWS) for each in steps):
        return False
    rewrite.title = "Learn from the training rows only"
    for moment in steps:
        versions = [_Narrowing(rewrite, remedy, each).edits() for each in program.passes(moment)]
        program.agreed(moment, map(repr, ([text for _, text in edits] for edits in versions)))
        for target, text in versions[0]:
            rewrite.replace(target, text)
    return True


class _Narrowing:
    def __init__(self, rewrite: Rewrite, remedy: LearnFromTraining, at: Moment) -> None:
        self.rewrite, self.program, self.lineage = rewrite, rewrite.program, rewrite.lineage
        self.remedy, self.at = remedy, at

    def edits(self) -> list[tuple[Moment, str]]:
        if grouping := grouping_at(self.rewrite, self.at):
            self.at = grouping.call
            return [per_group(self.rewrite, grouping, self._training_rows)]
        if short_name(self.at) in (*LISTS["statistics"], *LISTS["shapes"]) or self._picks_commonest():
            return self._statistic()
        return self._fit(step_at(self.rewrite, self.at))

    def _picks_commonest(self) -> Moment | None:
        """The whole of `values.value_counts().idxmax()` or `.index[0]`."""
        user = self.at.parent if name_of(self.at) == ".value_counts" else None
        first = user.parent if user and name_of(user) == ".index" else None
        is_first = first and isinstance(first.node, cst.Subscript) and constant(last_part(first)) == 0
        return user if name_of(user) == ".idxmax" else first if is_first else None

    def _fit(self, step: Step) -> list[tuple[Moment, str]]:
        program, fit, proof = self.program, step.fit, self.rewrite.proof
        if step.cross_fits:
            program.refuse(fit, "{} cross-fits, which it would not do if it were fitted first and applied later")
        inputs = [each for each in (step.rows, step.labels) if each]
        if step.maker:
            proof.fitted(fit, step.change)
        proof.result(fit, step.change)
        codes = list(map(program.text, inputs))
        if name_of(fit) != ".fit" and not is_pure(self.program, step.rows):
            if (name := self.rewrite.named(step.rows, codes[0], f"{step.noun}_input")) == codes[0]:
                program.refuse(step.rows, "{} would have to be computed twice")
            codes[0] = name
        part = not step.labels and self._training_part(step.rows)
        narrowed = [part] if part else [self._training_rows(step.rows, code) for code in codes]
        if name_of(fit) == ".fit":
            return list(zip(inputs, narrowed, strict=True))
        maker = program.text(step.maker) if step.maker else constructor(self.rewrite, step, fit)
        return [(fit, f"{maker}.fit({', '.join(narrowed)}).transform({codes[0]})")]

    def _statistic(self) -> list[tuple[Moment, str]]:
        at, rows = self.at, rows_in(self.at)
        if not rows or not isinstance(at.value, Number):
            self.program.refuse(at, "no template covers {}")
        if isinstance(at.node, cst.Call):
            self.program.plain_call(at, 3, *LISTS["statistic_settings"])
        if any(each.rows for each in at.parts.values() if each is not rows):
            self.program.refuse(at, "{} reads several tables")
        if name_of(at) == ".mode" and name_of(at.parent) in ("int", "float", ".item", ".replace"):
            span = self.program.source(at).span(at.node)
            self.rewrite.put(span._replace(start=span.end), "[:1]")  # fewer rows may have a tie
        if short_name(at) in LISTS["extremes"] and not self.lineage.has_signs(rows):
            self.program.refuse(rows, "{} may be unsigned, and would wrap round below the smallest training value")
        bounds = Change.RANGE if short_name(at) in LISTS["extremes"] else LEARNED
        bounds |= NOTHING if short_name(at) in LISTS["shapes"] else Change.STATISTIC
        is_member = short_name(at) in (*LISTS["extremes"], "mode") or self._picks_commonest()
        bounds |= Change.SUMMARY | (NOTHING if is_member else Change.NOVEL)
        self.rewrite.proof.result(self._picks_commonest() or at, LEARNED | bounds)
        return self._narrow_tables(rows)

    def _narrow_tables(self, rows: Moment) -> list[tuple[Moment, str]]:
        """In `table[table.kind == 1].price`, it is `table` that has the rows of the split."""
        is_filtered = self.lineage.of(rows).made.time >= rows.time and rows.parts
        if part := self._training_part(rows):
            return [(rows, part)]
        if is_filtered and is_pure(self.program, rows) and self._takes_any_rows(rows):
            tables = [each for each in rows.parts.values() if each.rows or name_of(each) == ".loc"]
            tables = [(receiver(each) or each) if name_of(each) == ".loc" else each for each in tables]
            return [edit for each in tables for edit in self._narrow_tables(each)]
        return [(rows, self._training_rows(rows, self.program.text(rows)))]

    def _takes_any_rows(self, made: Moment) -> bool:
        """Whether an operation does the same to each row, whichever others are there."""
        lineage, name = self.lineage, name_of(made)
        if not (lineage.keeps_order(made) or lineage.same_rows_as(made)):
            return False
        if isinstance(made.node, cst.Call):
            names_rows = (name == ".drop" and not is_across(made)) or "@" in self.program.text(made)
            is_known = Change.ORDER in (operation(name) or Operation()).bears and not names_rows
        else:
            is_known = not isinstance(made.node, cst.Subscript) or isinstance(first_key(made), Moment)
        others = (each for each in made.parts.values() if not each.rows and name_of(each) != ".loc")
        return is_known and not any(has_length(self.program, x) for x in others if not names_columns(x.value))

    def _training_part(self, rows: Moment) -> str | None:
        """`train`, or its training rows, for `concat([train, test])`."""
        made, held_out = self.program.origin(rows)[0], self.remedy.held_out
        if self.lineage.changed_between(rows.value, made.end, rows.time):
            return None
        # A third table, such as the test file beside the rows that are split later, is left out too.
        parts = [x for x in stacked(made) if all(overlap(x.rows, each.trained_on) for each in held_out)]
        if len(parts) != 1 or not self._has_all_columns(parts[0], made):
            return None
        if not (code := Mover(self.rewrite, self.at).tried(parts[0])):
            return None
        if not any(overlap(parts[0].rows, each.rows) for each in held_out):
            return code
        try:
            return self._training_rows(parts[0], code)
        except Unproved:
            return None

    def _has_all_columns(self, part: Moment, joined: Moment) -> bool:
        """pandas fills in the columns that one part lacks. A part that the step transforms lacks none."""
        readers = self.program.readers(self.at.state) if self.at.state else ()
        applied = [rows_in(x.parent) for x in readers if x.parent and name_of(x.parent) == ".transform"]
        is_applied = any(each and is_same(self.rewrite, each, part) for each in applied)
        parts = stacked(joined)
        layouts = {(x.columns.open and frozenset(sources(x.rows)), *x.columns.named, x.columns.dropped) for x in parts}
        is_alike = len(layouts) == 1 or all(map(self.lineage.is_column, parts))
        if name_of(joined) != "pandas.concat":
            return not (self.at.state and self.lineage.is_pandas(part))  # the step would now check the columns' names
        return is_applied or is_alike

    def _training_rows(self, rows: Moment, code: str) -> str:
        replay = Replay(self.rewrite, self.remedy.held_out, self.at, rows)
        self.rewrite.pair(self.at, replay.cuts)
        return replay.of(code)
