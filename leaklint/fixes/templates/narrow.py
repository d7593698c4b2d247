"""Let a fit or a statistic see only the rows that the split further down will train on. Nothing moves."""

import libcst as cst

from leaklint.checks.remedies import LearnFromTraining
from leaklint.facts.marks import HOLE, events
from leaklint.facts.rows import overlap
from leaklint.facts.trace import Learned
from leaklint.fixes.libraries import LISTS, Change
from leaklint.fixes.lineage import DRAWS, SPLIT, stacked
from leaklint.fixes.moments import (
    constant,
    first_key,
    given,
    last_part,
    name_of,
    positional,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.moving import Mover, is_pure
from leaklint.fixes.replay import Replay
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.source import operand
from leaklint.fixes.steps import RESAMPLES, Step, check_no_twin, constructor, step_at
from leaklint.flow.domain.data import Grouped, Number
from leaklint.flow.domain.values import text_of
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
        check_no_twin(self.rewrite, self.at)
        if short_name(self.at) in LISTS["statistics"] or self._grouping(self.at) or self._picks_commonest():
            return self._statistic()
        return self._fit(step_at(self.program, self.at))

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
        if name_of(fit) != ".fit" and not is_pure(step.rows):
            codes[0] = self._named(step)
        part = not step.labels and self._training_part(step.rows)
        narrowed = [part] if part else [self._training_rows(step.rows, code) for code in codes]
        if name_of(fit) == ".fit":
            return list(zip(inputs, narrowed, strict=True))
        maker = program.text(step.maker) if step.maker else constructor(self.rewrite, step, fit)
        return [(fit, f"{maker}.fit({', '.join(narrowed)}).transform({codes[0]})")]

    def _named(self, step: Step) -> str:
        """Rows that must not be computed twice get a line of their own, if nothing with an effect comes before them."""
        inner = step.rows
        while outer := inner.parent:
            if not all(is_pure(each) for each in outer.parts.values() if each.time < inner.time):
                self.program.refuse(step.rows, "{} would have to be computed twice")
            inner = outer
        name = self.rewrite.fresh(step.fit, f"{step.noun}_input", step.fit.node)
        self.rewrite.insert_before(
            inner, [f"{name} = {self.program.text(step.rows)}"], self.rewrite.own_line(step.rows)
        )
        return name

    def _statistic(self) -> list[tuple[Moment, str]]:
        at, rows = self.at, rows_in(self.at)
        if filled := self._fills_groups():
            return filled
        if grouping := self._grouping(at):
            return self._per_group(*grouping)
        if not rows or not isinstance(at.value, Number):
            self.program.refuse(at, "no template covers {}")
        if any(each.rows for each in at.parts.values() if each is not rows):
            self.program.refuse(at, "{} reads several tables")
        if short_name(at) == "mode" and name_of(at.parent) in ("int", "float", ".item", ".replace"):
            self.program.refuse(at, "{} must give a single value here, and fewer rows may have a tie")
        bounds = Change.RANGE if short_name(at) in LISTS["extremes"] else Change.NUMBERS
        self.rewrite.proof.result(self._picks_commonest() or at, Change.NUMBERS | Change.STATISTIC | bounds)
        return self._narrow_tables(rows)

    def _narrow_tables(self, rows: Moment) -> list[tuple[Moment, str]]:
        """In `table[table.kind == 1].price`, it is `table` that has the rows of the split."""
        is_filtered = self.lineage.of(rows).made.time >= rows.time and rows.parts
        if part := self._training_part(rows):
            return [(rows, part)]
        if is_filtered and is_pure(rows) and (self.lineage.keeps_order(rows) or self.lineage.same_rows_as(rows)):
            tables = [each for each in rows.parts.values() if each.rows or name_of(each) == ".loc"]
            tables = [(receiver(each) or each) if name_of(each) == ".loc" else each for each in tables]
            if not isinstance(rows.node, cst.Subscript) or isinstance(first_key(rows), Moment):
                return [edit for each in tables for edit in self._narrow_tables(each)]
        return [(rows, self._training_rows(rows, self.program.text(rows)))]

    def _fills_groups(self) -> list[tuple[Moment, str]]:
        """`table.groupby(key)[column].transform(lambda x: x.fillna(x.median()))`"""
        fill, program = self.at.parent, self.program
        call = fill.caller if fill and type(program.parent(fill)) is cst.Lambda else None
        found = self._grouping(call, short_name(self.at)) if call and name_of(call) == ".transform" else None
        if not fill or not call or not found or len(call.parts) != 2:
            return []
        own = program.text(rows_in(self.at) or self.at)
        if "".join(program.text(fill).split()) != f"{own}.fillna({own}.{found[3]}())" or not own.isidentifier():
            return []
        self.at = call
        table, _, column, _ = found
        name = program.source(call).quoted(column.columns.only_name or "")
        return [(call, f"{operand(program.text(table))}[{name}].fillna({self._per_group(*found, True)[0][1]})")]

    def _grouping(self, call: Moment, statistic: object = None) -> tuple[Moment, Moment, Moment, str] | None:
        """For `table.groupby(key)[column].mean()` or `.transform("mean")`: the table, key, column and statistic."""
        column = receiver(call)
        groups = receiver(column) if column and isinstance(column.value, Grouped) else None
        table, key = (receiver(groups), given(groups, 0, "by")) if groups else (None, None)
        statistic = statistic or (constant(given(call, 0)) if name_of(call) == ".transform" else short_name(call))
        if not (column and groups and table and key) or name_of(groups) != ".groupby" or len(groups.parts) != 2:
            return None
        keys, name = self.lineage.listed(key.value), column.columns.only_name
        is_single = keys and name and name not in keys and cst.List not in map(type, column.parts)
        return (table, key, column, str(statistic)) if is_single and statistic in ("mean", "median") else None

    def _per_group(
        self, table: Moment, key: Moment, column: Moment, statistic: str, is_used_up: bool = False
    ) -> list[tuple[Moment, str]]:
        """A key that only the held-out rows have gets the figure of all the training rows."""
        program, at, source = self.program, self.at, self.program.source(self.at)
        whole = operand(program.text(table))
        training = self._training_rows(table, whole)
        name = source.quoted(column.columns.only_name or "")
        if not is_pure(table):
            program.refuse(table, "{} would have to be computed twice")
        if name_of(at) == ".transform":
            is_index = not table.columns.dropped.isdisjoint(self.lineage.listed(key.value) or ())
            if is_index or program.mentions("index_col"):
                program.refuse(key, "{} may name the index, not a column")
            self.rewrite.proof.result(at, Change.NUMBERS)
            figures = f"{source.text(column.node, {table.node: training})}.{statistic}()"
            keys = program.text(key)
            mapped = f"{whole}[{keys}]" + (
                f".astype(object).map({figures})" if text_of(key.value) else f".join({figures}, on={keys})[{name}]"
            )
            is_used_up |= isinstance(source.target_of(at.node), cst.Subscript) or name_of(at.parent) == ".fillna"
            renamed = "" if is_used_up or not text_of(key.value) else f".rename({name})"
            return [(at, f"{mapped}.fillna({training}[{name}].{statistic}()){renamed}")]
        if not text_of(key.value):
            program.refuse(at, "{} may lack a group that only the held-out rows have")
        edits, overall = [(table, training)], f"{training}[{name}].{statistic}()"
        made = at.parent if at.parent and name_of(at.parent) == ".to_dict" else at
        if program.source(made).target_of(made.node):
            variable = self.rewrite.fresh(at, f"overall_{statistic}", at.node)
            self.rewrite.insert_before(at, [f"{variable} = {overall}"], self.rewrite.own_line(at))
            overall = variable
        for reader in (made, *program.readers(made.value)):
            user = reader.parent
            if user and name_of(user) == ".map" and given(user, 0) is reader and reader.scope is at.scope:
                self.rewrite.proof.result(user, Change.NUMBERS)
                # A categorical key would give categories, which take no further value.
                for part, code in ((receiver(user) or user, ".astype(object)"), (user, f".fillna({overall})")):
                    self.rewrite.put((span := source.span(part.node))._replace(start=span.end), code)
                self.rewrite.proof.rewritten.add(reader)
        self.rewrite.proof.result(made, Change.NUMBERS | Change.STATISTIC | Change.KEYS)
        return edits

    def _training_part(self, rows: Moment) -> str | None:
        """`train`, for `concat([train, test])`."""
        made = self.program.origin(rows)[0]
        if self.lineage.changed_between(rows.value, made.end, rows.time):
            return None
        parts = [x for x in stacked(made) if not any(overlap(x.rows, y.rows) for y in self.remedy.held_out)]
        # It must not be a third table, such as the test file beside the rows that are split later.
        parts = [x for x in parts if all(overlap(x.rows, each.trained_on) for each in self.remedy.held_out)]
        is_whole = name_of(self.at) == ".fit" or made is rows
        return Mover(self.rewrite, self.at).tried(parts[0]) if len(parts) == 1 and is_whole else None

    def _training_rows(self, rows: Moment, code: str) -> str:
        replay = Replay(self.rewrite, self.remedy.held_out, self.at, rows)
        self.rewrite.pair(self.at, replay.cuts)
        self._check_classes_stay(replay.cuts)
        return replay.of(code)

    def _check_classes_stay(self, cuts: list[Moment]) -> None:
        """With `y = price > price.median()`, another median would set another task."""
        journal = self.program.journal
        if any(each.parent and isinstance(each.parent.node, cst.Comparison) for each in journal.holding[self.at.value]):
            for labels in (each for cut in cuts if name_of(cut) == SPLIT for each in positional(cut)[1:]):
                steps = (journal.at_site.get(each.site) for each in events(labels.columns.marks, Learned))
                if self.at in steps and HOLE not in (labels.columns.only_name or HOLE):
                    self.program.refuse(labels, "this figure also decides the classes in {}")
