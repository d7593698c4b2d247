"""The proof: each later use of a value that a rewrite changes must be known to bear that change."""

from collections import defaultdict

import libcst as cst

from leaklint.facts.marks import Flag, events
from leaklint.facts.trace import Use
from leaklint.fixes import bearing, decisions
from leaklint.fixes.libraries import LAYOUT, LEARNED, LISTS, NOTHING, ROWS, Change, Operation, operation
from leaklint.fixes.lineage import RESAMPLES, SPLIT, TRANSFORMS, Lineage, stacked
from leaklint.fixes.moments import (
    constant,
    given,
    is_in_place,
    keys_of,
    last_part,
    name_of,
    names_columns,
    only_shows,
    positional,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.result import Unproved
from leaklint.fixes.sharing import CONTAINERS, is_followed_into
from leaklint.fixes.syntax import elements, is_everything, operations
from leaklint.fixes.units import Units
from leaklint.flow.domain.data import ColumnNames, Index, Mask, Number, has_rows
from leaklint.flow.domain.values import (
    Const,
    Estimator,
    External,
    Instance,
    Map,
    Seq,
    Value,
    is_number,
    leaves,
    text_of,
)
from leaklint.flow.effects.settings import nested
from leaklint.flow.python.journal import Moment, alternatives
from leaklint.flow.python.syntax import last_name, targets_in

_COLUMNS_OF = (".columns", ".loc", ".iloc")
_ANY = ~NOTHING
_DIVISIONS = (cst.Divide, cst.FloorDivide, cst.Modulo)
_VALUES = LEARNED | Change.RANGE | Change.UNITS
_UNBOUNDED = Change.UNITS | Change.RANGE
_SCALED = Change.DIRECT | Change.UNITS
_PICKS = Change.CHOICE | Change.RANKS
_RESULTS = Change.NUMBERS | Change.RANKS | Change.TARGET  # any program bears other results of its models
_MEANING = LAYOUT | Change.AXES  # a model and the rows that it predicts must agree on these
_PREDICTS = (".predict", ".predict_proba", ".predict_log_proba", ".decision_function", ".predict_classes")
_PASSING = (cst.List, cst.Tuple, cst.Set, cst.Dict, cst.IfExp, cst.BooleanOperation, cst.NamedExpr, cst.Yield)
_ASSERTED = "{} is asserted of a value that the rewrite changes"
_DEPENDS_ON = {
    Change.CHOICE: "the outcome of a test",
    Change.LOG: "the test rows' scores in the record of the training",
    Change.NOVEL: "the values that fill the gaps",
    Change.STATISTIC: "a figure that describes every row",
    Change.KEYS: "the keys of a lookup",
    Change.FOLDS: "which rows each fold has",
    Change.BASIS: "the same columns in every fold",
    Change.WIDTH: "the number of columns",
    Change.COLUMNS: "which columns are picked",
    Change.ROWS: "which rows there are",
    Change.ORDER: "shuffled rows",
    Change.RANGE: "the range of the values",
    Change.DIRECT: "the exact values",
}


class Proof:
    """Follows changed values forwards through the journal. `finish` raises Unproved at a use that is not known."""

    def __init__(self, lineage: Lineage, units: Units, settled: dict[tuple[Value, Change], int]) -> None:
        """`settled` is shared by a program's proofs: since when each value is known to bear a change of numbers."""
        self._lineage, self.program, self.journal = lineage, lineage.program, lineage.program.journal
        self._units, self._settled = units, settled
        self.rewritten: set[Moment] = set()  # the uses that the rewrite itself takes care of
        # The rewritten functions that have such callers. Nothing but the results of models may leave them.
        self.unseen_callers: dict[cst.CSTNode, Unproved] = {}
        self._followed: dict[tuple[Value, Change], int] = {}
        self._seen: defaultdict[Moment, Change] = defaultdict(lambda: NOTHING)
        self._pending: list[tuple[Moment, Change]] = []
        self._saved: list[tuple[Moment, Moment]] = []  # with other columns or units
        self._partners: list[tuple[Moment, Moment, Change]] = []
        self._meetings: list[tuple[Moment, Moment]] = []  # a scaled value, and what it is used with
        self._draw: Moment | None = None
        self._changed = NOTHING  # every kind of change so far
        self._counts: list[Moment] = []  # the numbers of rows that a changed figure is reckoned with
        self.divisors: set[Moment] = set()  # the figures that rows are divided by

    def result(self, moment: Moment, change: Change) -> None:
        """What this expression gives has changed."""
        if change and self._seen[moment] & change != change:
            self._seen[moment] |= change
            self._changed |= change
            self._pending.append((moment, change))
            if self.journal.made_by.get(moment.value, (None,))[0] is moment and moment not in self.rewritten:
                self.value(moment.value, moment.end, change)

    def value(self, value: Value, since: int, change: Change) -> None:
        """Whatever reads this value from now on gets a changed one."""
        for each in alternatives(value) if change else ():
            settled = {} if self._changed & (ROWS | Change.FOLDS) else self._settled
            until = min(known.get((each, change), 1 << 62) for known in (self._followed, settled))
            if isinstance(each, Const | External) or since >= until:
                continue
            self._followed[each, change] = since
            for reader in self.journal.holding.get(each, ()):
                if since < reader.end <= until:
                    self.result(reader, change)
            for reader in self.program.unseen.lingering_reads(each):
                self.result(reader, change)
            for joined in self.journal.joined_into.get(each, ()):
                self.value(joined, since, change)
            self._out_of_sight(each, change)

    def _out_of_sight(self, value: Value, change: Change) -> None:
        self.program.unseen.check_unread(value, may_be_off=not change & ~_RESULTS)
        for write in self.journal.stored.get(value, ()):
            # One pass stands for a whole loop, so a read above the write gets its value in the next pass.
            for loop in write.context.loops[-1:]:
                first = next(each for each in self.journal.writes[write.variable] if loop in each.context.loops)
                for read in self.journal.reads.get(write.variable, ()):
                    if read.time < first.time and loop in read.context.loops:
                        self.result(read, change)

    def fitted(self, fit: Moment, change: Change) -> None:
        """The estimator of this call has learned something else."""
        for owner in alternatives(found.value) if (found := receiver(fit)) else ():
            self._out_of_sight(owner, change)
            for state in leaves(fit.state) if fit.state else (owner,):
                self.value(state, fit.end - 1, change)
            for inner in nested(owner)[1:] if isinstance(owner, Estimator) and owner.model.does == "pipeline" else ():
                self.value(inner, fit.end, change)
            for reader in self._lineage.sharing.indirect_readers(owner, fit.end):
                self.result(reader, change)

    def _written(self, table: Value, since: int, change: Change) -> None:
        """A table or a list has changed in place."""
        sharing = self._lineage.sharing
        for each in (table, *sharing.aliases(table), *(getattr(table, "view", None) or ())[:1]):
            self.value(each, since, change)
        for reader in sharing.indirect_readers(table, since) if change & ~_RESULTS else ():
            if isinstance(reader.value, CONTAINERS) and not isinstance(self.program.parent(reader), cst.For):
                self.result(reader, change)

    def draws(self, call: Moment) -> None:
        """This call takes other numbers from the global generator, and so leaves it in another state."""
        self._draw = call

    def finish(self) -> None:
        while self._pending:
            moment, change = self._pending.pop()
            if moment not in self.rewritten:
                self._use(moment, change)
        for user, partner, change in self._partners:
            if not self._seen[partner] & change and partner not in self.rewritten:
                if change == Change.AXES:
                    self.program.refuse(user, "{} needs the same projection as the model was trained on")
                self._bears(user, change & self._changed or change, NOTHING)
        for count in self._counts if self._changed & (ROWS | Change.FOLDS) else ():
            if not self._seen.get(count):
                self.program.refuse(count, "{} may no longer be the number of the rows that are scored")
        self._check_saved()
        self._check_draws()
        for scaled, other in self._meetings:
            if other not in self.rewritten and not self._units.agree(scaled, other, self._is_scaled):
                self.program.refuse(other, "{} may repeat or undo this step, with figures of all the rows")
        for function, doubt in self.unseen_callers.items():
            for moment, change in self._seen.items():
                source = self.program.source(moment)
                leaves_it = (
                    source.function(moment.node) is not function or type(source.parents[moment.node]) is cst.Return
                )
                if leaves_it and change & ~(_RESULTS | Change.UNITS):
                    raise doubt
        # Other changes hold only together with those of their partners.
        self._settled |= {key: since for key, since in self._followed.items() if not key[1] & (ROWS | _MEANING)}

    def _is_scaled(self, moment: Moment) -> bool:
        return bool(self._seen.get(moment, NOTHING) & (Change.UNITS | Change.STATISTIC))

    def _check_saved(self) -> None:
        has_step = any(_has_transformer(x) for _, saved in self._saved for x in leaves(saved.value))
        for save, saved in self._saved:
            if not (has_step and all(x.estimator for x in leaves(saved.value))) and self._is_read_elsewhere(save):
                self.program.refuse(save, "another file reads what {} saves, and may prepare its rows in the old way")
        for _, saved in [each for each in self._saved if self._is_scaled(each[1])][:1]:
            saves = (each for name in LISTS["saving"] for each in self.program.library_calls.get(name, ()))
            self._meetings += [(saved, x) for save in saves for x in save.parts.values() if _may_be_figures(save, x)]

    def _check_draws(self) -> None:
        """In a program that sets a seed, each later call must be known to draw nothing, or change anyway."""
        calls = self.program.library_calls.values() if self._draw and self.program.is_seeded else ()
        for call in (x for each in calls for x in each if self._draw and x.time > self._draw.end):
            is_changed = any(self._seen.get(each) for each in call.parts.values()) and call.state
            if not (is_changed or call in self.rewritten or bearing.draws_nothing(call)):
                self.program.refuse(call, "{} may get other numbers from the seeded generator")

    def _bears(self, user: Moment, change: Change, borne: Change) -> None:
        """What bears values out of their range bears any."""
        borne |= Change.DIRECT | Change.NOVEL if borne & (Change.RANGE | Change.DIRECT) else NOTHING
        for each, what in _DEPENDS_ON.items():
            if each & change & ~borne and user.context.asserted:
                self.program.refuse(user, _ASSERTED)
            if each & change & ~borne:
                self.program.refuse(user, f"{{}} may count on {what}, which the rewrite changes")

    def _meet(self, moment: Moment, change: Change, others: list[Moment]) -> None:
        self._counts += [each for each in others if not moment.rows and self.program.is_from_length(each.value)]
        self._meetings += [(moment, each) for each in others if change & Change.UNITS and each is not moment]

    def _use(self, moment: Moment, change: Change) -> None:
        user, parent = moment.parent, self.program.parent(moment)
        if moment.context.asserted and not user:
            self.program.refuse(moment, _ASSERTED)
        if change & Change.LOG and isinstance(user.node if user else None, cst.FormattedString):
            self._bears(moment, change, NOTHING)
        if change & Change.SUMMARY and (_is_reported(user) or isinstance(parent, cst.Expr)):
            self.program.refuse(user or moment, "{} reports a figure that would no longer describe all the rows")
        if user and any(each.rows for each in user.parts.values() if each is not moment):
            change &= ~Change.SUMMARY
        if isinstance(parent, cst.Arg) and parent.star:
            self._bears(user or moment, change, NOTHING)
        if isinstance(parent, cst.For | cst.CompFor):
            self._loop(moment, parent, change)
        elif isinstance(parent, cst.If | cst.While | cst.IfExp | cst.CompIf) and parent.test is moment.node:
            self._test(moment, parent, change)
        elif not user:
            self._statement(moment, parent, change)
        elif isinstance(user.node, cst.Call):
            self._call(user, moment, change)
        elif isinstance(user.node, cst.Attribute):
            self._attribute(user, moment, change)
        elif isinstance(user.node, cst.Subscript):
            self._subscript(user, moment, change)
        elif isinstance(user.node, cst.BinaryOperation | cst.Comparison | cst.UnaryOperation):
            self._arithmetic(user, moment, change)
        elif isinstance(user.node, cst.FormattedString | cst.ConcatenatedString):
            self.result(user, change & Change.KEYS)
        else:
            is_passed, is_listed = isinstance(user.node, _PASSING), isinstance(user.node, cst.BaseComp)
            self._bears(user, change, _ANY if is_passed else ~Change.STATISTIC if is_listed else NOTHING)
            self.result((type(user.node) is cst.Yield and user.called_by()) or user, change)

    def _test(self, test: Moment, owner: cst.If | cst.While | cst.IfExp | cst.CompIf, change: Change) -> None:
        """Other code may run under it."""
        self._bears(test, change, Change.RANGE | Change.CHOICE | (ROWS if decisions.is_figure(test) else NOTHING))
        if not test.parent and not decisions.may_go_either_way(self.program, test, owner):
            self.program.refuse(test, "{} decides what runs, by a value that the rewrite changes")
        if test.parent:
            arms = [each.value for each in test.parent.parts.values() if each is not test]
            is_wording = isinstance(owner, cst.IfExp) and all(text_of(each) is not None for each in arms)
            self._bears(test, change, _ANY if is_wording or isinstance(owner, cst.CompIf) else ~Change.CHOICE)
            self.result(test.parent, Change.NUMBERS | (NOTHING if is_wording else change & Change.CHOICE))
        elif change & Change.CHOICE:
            added = decisions.collected_under(self.program, test, owner) if isinstance(owner, cst.If) else None
            self._bears(test, change, ~Change.CHOICE if added is None else _ANY)
            for call in added or ():
                self._written((receiver(call) or call).value, call.end, Change.NUMBERS | Change.CHOICE)

    def _compared(self, test: Moment, operand: Moment, change: Change) -> Change:
        """What a comparison with a fixed value adds to the change of its result."""
        if not change & Change.NUMBERS or not decisions.compares(test):
            return NOTHING
        if _SCALED in change or (change & Change.RANGE and not change & Change.STATISTIC):
            self._bears(test, change, NOTHING)  # a limit means something else in other units
        if not (decisions.is_figure(operand) or decisions.is_figure(test)):
            return NOTHING
        # `spread > 0` guards a division, and `score > best` starts from 0.
        fixed = decisions.limits_of(test)
        limits = [each for each in fixed if constant(each) != 0]
        if change & Change.DIRECT:
            return NOTHING if change & Change.STATISTIC and fixed and not limits else Change.CHOICE
        is_class = all(isinstance(x.value, Seq) or type(constant(x)) in (int, str) for x in limits)
        return NOTHING if not limits or (is_class and decisions.is_exact(test)) else Change.CHOICE

    def _statement(self, moment: Moment, parent: cst.CSTNode | None, change: Change) -> None:
        if isinstance(parent, cst.Assign | cst.AnnAssign | cst.AugAssign) and parent.value is moment.node:
            if isinstance(moment.value, Const):  # a text, which is not followed through variables
                self._bears(moment, change, ~Change.KEYS)
            if change & Change.STATISTIC and isinstance(getattr(parent, "operator", None), cst.DivideAssign):
                self.divisors.add(moment)
            for target in [each.target for each in parent.targets] if type(parent) is cst.Assign else [parent.target]:  # type: ignore[union-attr]
                self._assign(moment, target, change, type(parent) is cst.AugAssign)
        elif isinstance(parent, cst.Return | cst.Lambda) and moment.caller:
            self._bears(moment.caller, change, _ANY if isinstance(parent, cst.Return) else ROWS | Change.RANGE)
            self.result(moment.caller, change)
        elif isinstance(parent, cst.Subscript | cst.Attribute | cst.AugAssign):
            self._bears(moment, change, ~(LAYOUT | Change.KEYS))  # it is written to
            line = self.program.source(moment).ancestors(moment.node)
            others = [moment.beside[x.value] for x in line if isinstance(x, cst.AugAssign)]
            self._meet(moment, change, others)
            self._check_factors(moment, change, others)
            self._together(moment, change & ROWS, list(moment.beside.values()))
        elif isinstance(parent, cst.Index):
            # `predicted[test] = ...` fills every row, unless the folds move forward in time.
            self._bears(moment, change, Change.FOLDS if change & Change.FOLDS else ROWS | Change.RANGE | Change.CHOICE)
            self._together(moment, change & ROWS, list(moment.beside.values()))
        elif not isinstance(parent, cst.Expr | cst.Return):
            self._bears(moment, change, Change.RANGE | (ROWS if isinstance(moment.value, Number) else NOTHING))

    def _assign(self, moment: Moment, target: cst.CSTNode, change: Change, updates: bool) -> None:
        value, written = moment.value, self.journal.written_by.get(moment.line, ())
        owner = moment.beside.get(target.value) if isinstance(target, cst.Subscript | cst.Attribute) else None
        if owner and not isinstance(owner.value, Instance):
            table = receiver(owner) if name_of(owner) in (".loc", ".iloc") else owner
            assert table
            is_list = isinstance(table.value, Seq | Map)
            self._bears(table, change, ~Change.BASIS if is_list else ROWS | Change.RANGE | Change.STATISTIC)
            if keys := [
                each for each in moment.beside.values() if isinstance(each.value, Index) and each is not moment
            ]:
                self._partners += [(moment, keys[0], ROWS | Change.FOLDS)] if change & ROWS else []
                change &= ~ROWS
            if change & Change.NOVEL and change & Change.SUMMARY and not is_list and not self._fills_gaps(moment):
                self.program.refuse(moment, "{} may now be no whole number, which a column of integers refuses")
            self._together(moment, change & ROWS, [table])
            self._written(table.value, max(each.end for each in moment.beside.values()), self._applied(moment, change))
        elif updates:
            self._bears(moment, change, ~LAYOUT)
            self._together(moment, change & ROWS, [moment.beside[target]])
            self._meet(moment, change, [moment.beside[target]])
            change |= Change.UNITS if change & Change.STATISTIC else NOTHING
            change = self._applied(moment, change)
        elif owner and change & ~_RESULTS:  # whatever gets the whole object gets this too
            for reader in self._lineage.sharing.indirect_readers(value, moment.end):
                self.result(reader, change if isinstance(reader.value, Instance) else NOTHING)
        if isinstance(target, cst.Name | cst.Attribute) and not updates:
            self.value(value, moment.end, change)
        elif not (isinstance(value, Seq) and any(key[0] in value.items for key in self._keys(value, change))):
            for write in written:
                if write.beside is moment.beside:
                    self.value(write.value, write.time, change)

    def _fills_gaps(self, figure: Moment) -> bool:
        """`table.loc[table.a.isna(), "a"] = figure`, or a whole new column."""
        keys = [x for x in figure.beside.values() if isinstance(x.value, Mask | Index) and x is not figure]
        return all(Flag.MISSING in each.columns.marks for each in keys)

    def _keys(self, sequence: Seq, change: Change) -> list[tuple[Value, Change]]:
        """Those of its items that are followed on their own."""
        keys = [(item, change) for item in sequence.items]
        return [key for key in keys if key in self._followed or key in self._settled]

    def _applied(self, moment: Moment, change: Change) -> Change:
        return change if isinstance(moment.value, Seq | Map) else change & ~(Change.STATISTIC | Change.SUMMARY)

    def _loop(self, moment: Moment, loop: cst.For | cst.CompFor, change: Change) -> None:
        is_list = isinstance(moment.value, Seq) and not moment.value.open
        self._bears(moment, change, ~Change.BASIS)
        if self._is_frame(moment):
            change &= LAYOUT  # it gives the names of the columns
        targets: list[cst.CSTNode] = [loop.target]
        if name_of(moment) == "zip" and len(zipped := elements(loop.target) or []) == len(positional(moment)):
            targets = [target for target, part in zip(zipped, positional(moment), strict=True) if self._seen[part]]
        names = {last_name(each) for target in targets for each in targets_in(target)}
        for write in self.journal.written_by.get(moment.line, ()):
            if write.variable[1] in names and not (is_list and self._keys(moment.value, change)):  # type: ignore[arg-type]
                self.value(write.value, write.time, change)

    def _is_frame(self, table: Moment) -> bool:
        is_wide = self._lineage.is_pandas(table) and table.columns.open and not self._lineage.is_column(table)
        return is_wide or (
            len(table.columns.named) > 1 and self._lineage.container(table) in ("", "pandas") and has_rows(table.value)
        )

    def _together(self, user: Moment, change: Change, operands: list[Moment]) -> None:
        """What stands beside other rows or columns must change with them."""
        for each in operands:
            is_sized = each.rows or bearing.has_length(self.program, each)
            if change & ROWS and is_sized and not isinstance(each.value, ColumnNames):
                self._partners.append((user, each, ROWS))
            if change & (Change.WIDTH | Change.COLUMNS) and (is_sized or isinstance(each.value, ColumnNames | Seq)):
                self._partners.append((user, each, LAYOUT))

    def _arithmetic(self, user: Moment, moment: Moment, change: Change) -> None:
        others = [each for each in user.parts.values() if each is not moment]
        if isinstance(user.node, cst.Comparison) and isinstance(user.node.comparisons[0].operator, cst.Is | cst.IsNot):
            return
        if isinstance(user.node, cst.BinaryOperation) and not user.rows and text_of(others[0].value) is not None:
            self._bears(user, change, ~(Change.STATISTIC | (NOTHING if bearing.shows_whole(user) else Change.KEYS)))
            self.result(user, change & Change.KEYS)  # `"%s" % value`
            return
        exponents = [user[each.right] for each in operations(user.node) if type(each.operator) is cst.Power]
        divisors = [user[x.right] for x in operations(user.node) if isinstance(x.operator, _DIVISIONS)]
        if isinstance(user.node, cst.Comparison) and user.rows:
            self._bears(user, change, ~Change.STATISTIC)  # it may set the classes, or bound every row
        self._bears(user, change, ~(Change.BASIS | Change.KEYS))
        is_root = not all(isinstance(constant(each), int) for each in exponents)
        if (is_root or (moment in divisors and not change & Change.STATISTIC)) and change & (_UNBOUNDED | Change.WIDTH):
            self._bears(user, change & Change.DIRECT, NOTHING)
        self._meet(moment, change, others)
        self._check_factors(moment, change, [each for each in others if each not in exponents])
        if any(self.program.is_from_length(each.value) for each in others):
            self._bears(user, change, ~Change.STATISTIC)  # a mean times the number of all the rows
        if any(type(each.operator) is cst.MatrixMultiply for each in operations(user.node)):
            self._bears(user, change, ~Change.WIDTH)
        self._together(user, change, others)
        if isinstance(user.node, cst.Comparison):
            # `spread > 0` guards a division, and `spread > 0.1` may pick columns.
            change |= self._compared(user, moment, change)
            is_settled = constant(others[0]) == 0 or change & Change.CHOICE
            change &= ~(Change.RANGE | Change.UNITS | (Change.STATISTIC if is_settled else NOTHING))
        elif user.rows and change & Change.STATISTIC:
            change |= Change.UNITS
            self.divisors.update(x for x in divisors if x is moment and not x.rows)
        elif any(events(each.columns.marks, Use) for each in user.parts.values() if each.rows) and not divisors:
            change &= ~(Change.DIRECT | Change.RANGE)  # the errors of a model
        self.result(user, change & ~Change.STATISTIC if user.rows else change)

    def _check_factors(self, moment: Moment, change: Change, others: list[Moment]) -> None:
        """`scaled * 98 + 1` may undo the step with figures that were copied from a run."""
        node = moment.parent.node if moment.parent else moment.node
        is_margin = not moment.rows and {cst.Add, cst.Subtract} >= {type(x.operator) for x in operations(node)} > set()
        is_computed = not isinstance(node, cst.Comparison) and not is_margin
        for each in others if change & Change.UNITS and is_computed else ():
            if any(is_number(x) and abs(getattr(x, "value", 0)) not in (0, 0.5, 1, 2) for x in leaves(each.value)):
                self.program.refuse(each, "{} may be a figure of all the rows, which the step no longer uses")

    def _subscript(self, user: Moment, moment: Moment, change: Change) -> None:
        assert isinstance(user.node, cst.Subscript)
        owner, keys = user[user.node.value], keys_of(user, user.node)
        picks = [key for key in keys if isinstance(key, Moment)]
        if moment is not owner and change & Change.FOLDS:
            self.result(user, Change.NUMBERS | Change.ROWS)
            return
        if moment is not owner:
            self._bears(user, change, ~(Change.BASIS | Change.STATISTIC | Change.RANGE))
            self._together(user, change & ROWS, [receiver(user) or owner])
            if change & LAYOUT and not self._picks_among(moment, owner):
                self._partners.append((user, owner, LAYOUT))
            self.result(user, self._picked(user, moment, change))
            return
        if name_of(moment) == ".shape" and picks:
            self.result(user, change & (ROWS if getattr(picks[0].value, "value", 0) == 0 else LAYOUT))
            return
        self._bears(user, change, ~Change.KEYS)
        is_list = isinstance(moment.value, Seq | Map) and any(map(has_rows, leaves(moment.value)))
        is_list |= isinstance(moment.value, Seq | Map) and not isinstance(
            self.program.origin(moment)[0].node, cst.BaseComp | cst.Call
        )
        by_name = len(keys) == 1 and picks and (names_columns(picks[0].value) or self._lineage.same_rows_as(user))
        may_name = len(keys) == 1 and picks and self._lineage.is_pandas(moment) and isinstance(picks[0].value, Const)
        if not is_list and (
            by_name or may_name or not all(isinstance(x, cst.Slice) and is_everything(x) for x in keys[1:])
        ):
            self._bears(
                user, change, ~(Change.WIDTH | Change.BASIS) & ~(Change.COLUMNS if by_name or may_name else NOTHING)
            )
        first, is_pandas = keys[0], name_of(moment) == ".loc"
        picks_rows = moment.rows and (not picks or isinstance(picks[0].value, Index | Mask))
        is_table = has_rows((receiver(user) or moment).value) or picks_rows
        if change & LAYOUT and not is_list and not is_table:  # it has one entry for each column
            ends = [x for x in picks[:1] if not _is_near_an_end(x)] if picks else list(user.parts.values())[1:]
            self._partners += [(user, x, LAYOUT) for x in ends if picks or constant(x) is ...]
        if isinstance(first, Moment) and isinstance(first.value, Index | Mask):
            self._together(user, change & ROWS, [first])
        elif not is_list and not by_name and not (isinstance(first, cst.Slice) and is_everything(first)):
            is_there = isinstance(first, cst.Slice) or (_is_near_an_end(first) and not is_pandas)
            self._bears(user, change, ~(NOTHING if self._is_shown(user) else Change.ORDER) if is_there else ~ROWS)
        if not isinstance(first, cst.Slice) and not (isinstance(first, Moment) and isinstance(first.value, Mask)):
            self._bears(user, change, ~Change.CHOICE)
        self.result(user, change & ~(self._units.spared(user) if by_name else NOTHING))

    def _picked(self, user: Moment, key: Moment, change: Change) -> Change:
        """How a changed key changes what it picks."""
        table = receiver(user) or user
        if change & _PICKS and has_rows(table.value):
            return change & ~_PICKS | Change.COLUMNS | (Change.WIDTH if change & Change.CHOICE else NOTHING)
        if not change & Change.DIRECT or not key.rows:
            return change
        if not isinstance(key.value, Mask) and not has_rows(table.value):
            self.program.refuse(user, "{} looks up a value that the rewrite changes")
        return change | (Change.ROWS if isinstance(key.value, Mask) else NOTHING)

    def _picks_among(self, key: Moment, table: Moment) -> bool:
        """`table.loc[:, selector.support_]` or `table[table.columns[selector.get_support()]]`, of the fitted table."""
        made, whole = self.program.origin(key)[0], receiver(table) if name_of(table) in _COLUMNS_OF else table
        if name_of(made) in (".tolist", "list") and (listed := rows_in(made)):
            return self._picks_among(listed, table)
        if isinstance(made.node, cst.Subscript) and name_of(made[made.node.value]) == ".columns":
            names, *_, mask = made.parts.values()
            return self._picks_among(mask, names) and self._has_columns_of(whole, receiver(names))
        state = getattr(getattr(receiver(made), "state", None), "state", None)
        fit = self.journal.at_site.get(state.site) if state and name_of(made) in (".support_", ".get_support") else None
        return bool(fit and self._has_columns_of(whole, rows_in(fit)))

    def _has_columns_of(self, table: Moment | None, other: Moment | None) -> bool:
        if not table or not other or table.value is not other.value:
            return False
        return not self._lineage.changed_between(table.value, table.time, other.time)

    def _is_shown(self, moment: Moment) -> bool:
        return only_shows(moment.parent) or isinstance(self.program.parent(moment), cst.Expr)

    def _attribute(self, user: Moment, moment: Moment, change: Change) -> None:
        name = name_of(user)
        if found := operation(name):
            self._bears(user, change, found.bears)
            self.result(user, change & ~found.ends & ~(LAYOUT if name == ".index" and moment.rows else NOTHING))
        elif any(each.estimator for each in alternatives(moment.value)):
            self._bears(user, change, ~Change.BASIS)
            kinds = {getattr(each.estimator, "dotted", "") for each in alternatives(moment.value)}
            if len(kinds) > 1 and name[1:] not in LISTS["common_attributes"] and not user.context.guard.conditions:
                self.program.refuse(user, "{} may count on which model comes out best")
            is_figure = name.startswith((".best_score", ".best_params", ".cv_results", ".classes", ".oob_score"))
            if name[1:] in LISTS["row_attributes"] and (change & Change.DIRECT or self._changed & ROWS):
                self._bears(user, Change.ROWS, NOTHING)
            change &= ~(Change.UNITS | Change.RANGE) if name[1:] in LISTS["shares"] else _ANY
            self.result(user, Change.NUMBERS if is_figure else change)
        elif isinstance(moment.value, Instance) and is_followed_into(moment):
            return
        else:
            is_part = name in (".loc", ".iloc", ".ix", ".history", ".epoch")
            self._bears(user, change, _ANY if is_part else ROWS | Change.RANGE if user.rows else NOTHING)
            self.result(user, change & ~(NOTHING if is_part else self._units.spared(user)))

    def _call(self, user: Moment, moment: Moment, change: Change) -> None:
        name, owner = name_of(user), receiver(user)
        operands = [each for each in user.parts.values() if each is not moment]
        model = self.journal.catalog.function(getattr(user.callee, "dotted", ""))
        if short_name(user).startswith("assert"):
            self.program.refuse(user, _ASSERTED)
        if user.entered and not name:
            self.value(moment.value, user.time, change)  # the project's own function, whose code is in the journal
        elif owner and any(each.estimator for each in alternatives(owner.value)):
            self._method(user, moment, owner, change)
        elif name == SPLIT:
            self._split(user, moment, change)
        elif model and model.does in ("metric", "cross-validate", "score"):
            self._suits(user, given(user, 0, "estimator") if model.does != "metric" else None, change, moment)
            if change & _UNBOUNDED and not bearing.takes_any_sign(user):
                self._bears(user, change & Change.DIRECT, NOTHING)
            self._meet(moment, change, operands if model.does == "metric" else [])
            classes = given(user, None, "labels", "target_names")
            self._together(user, change & ROWS, [each for each in operands if each is not classes])
            unit = change & Change.UNITS if model.does == "metric" or moment is given(user, 2, "y") else NOTHING
            self.result(user, Change.NUMBERS | unit | (change & ROWS if user.rows else NOTHING))
        elif (model and model.does in ("search", "pipeline", "clone", "model")) and moment.value.estimator:
            self._bears(user, change, ~Change.BASIS)  # it is fitted anew
        elif name == ".drop" and change & _PICKS and owner and moment is not owner and owner.rows:
            self.result(user, picked := self._picked(user, moment, change))
            self._written(owner.value, user.end, picked if is_in_place(user) else NOTHING)
        else:
            self._operation(user, moment, change, operands)

    def _operation(self, user: Moment, moment: Moment, change: Change, operands: list[Moment]) -> None:
        name, owner, is_shown = name_of(user), receiver(user), only_shows(user)
        if change & Change.DIRECT and bearing.looks_up_numbers(user, moment):
            self.program.refuse(user, "{} looks up a value that the rewrite changes")
        borne = bearing.borne_by_call(self.program, user, moment)
        self._bears(user, change, borne if borne & Change.RANGE or _SCALED not in change else borne & ~Change.DIRECT)
        if change & (Change.NOVEL | Change.UNITS) and change & Change.DIRECT and self._makes_keys(user, moment):
            self.program.refuse(user, "{} takes values that the rewrite changes for classes or keys")
        self._check_factors(moment, change, operands if short_name(user) in LISTS["arithmetic"] else [])
        self._meet(moment, change, [] if is_shown or name in LISTS["gathering"] else operands)
        if change & Change.STATISTIC and user.rows and name not in LISTS["filling"]:
            change |= Change.UNITS
            self.divisors.update([moment] if short_name(user) in ("div", "divide", "truediv") else [])
        change |= self._compared(user, moment, change) | decisions.ranked(user, moment, change)
        if name in (".append", ".extend") or is_in_place(user):
            self._written((owner or user).value, user.end, self._applied(owner or user, change))
        if name in LISTS["saving"]:
            self._saves(user, moment, change)
        if moment.parts and isinstance(moment.value, Seq | Map) and not is_shown:
            matched = ROWS if not stacked(user) else NOTHING if name.startswith("pandas.") else Change.WIDTH
            self._together(user, change & matched, list(moment.parts.values()))
        if (not is_shown or bearing.is_plot(user) or name == "numpy.savetxt") and name != ".append":
            sized = change & ~Change.COLUMNS if is_shown or name.startswith("pandas.concat") else change
            self._together(user, sized, operands)
        is_applied = user.rows or is_in_place(user)
        ends = (operation(name) or Operation()).ends | (Change.STATISTIC | Change.SUMMARY if is_applied else NOTHING)
        change |= Change.ROWS if change & ends & Change.FOLDS and not is_shown else NOTHING
        ends |= Change.LOG if is_shown or name in ("len", ".keys") else NOTHING
        self.result(user, change & ~ends & ~(LAYOUT if name == "len" and moment.rows else NOTHING))

    def _makes_keys(self, call: Moment, operand: Moment) -> bool:
        if name_of(call) == ".fillna":
            return operand is not receiver(call) and self.program.has_strict_types
        if name_of(call) == ".astype":
            kinds = [self.program.text(each) for each in call.parts.values() if each is not operand]
            return not all(any(word in each for word in LISTS["number_types"]) for each in kinds)
        if not (operation(name_of(call)) or Operation()).keyed or not operand.rows:
            return False
        keys = [x for key in ("columns", "on", "left_on", "right_on", "keys") if (x := given(call, None, key))]
        keys += positional(call) if name_of(call) == ".set_index" else []
        if not keys and type(operand.node) is cst.Subscript and self._lineage.names_texts(last_part(operand)):
            return False
        if not keys:  # a whole table gives dummies of its texts, and is joined by its labels
            return (self._lineage.is_column(operand) and name_of(call) != ".join") or short_name(call) == "merge"
        named = [self._lineage.listed(each.value) for each in keys if not self._lineage.names_texts(each)]
        return not all(each and self._units.spared(operand, each) & Change.NOVEL for each in named)

    def _saves(self, save: Moment, saved: Moment, change: Change) -> None:
        """Whatever may read it back gets the changed value."""
        calls, paths = self.program.library_calls, self._paths(save)
        for load in (each for name in calls if name.startswith(LISTS["loading"]) for each in calls[name]):
            own = self._paths(load)
            if own & paths or (load.time > save.time and not (own and paths)):
                self.result(load, change)
        self._saved += (
            [(save, saved)]
            if (change & (_MEANING | Change.UNITS) and _may_be_figures(save, saved)) or change & _MEANING
            else []
        )

    def _paths(self, call: Moment) -> set[str]:
        """The file names in a call, or in the `open` that gives its file."""
        parts = [*call.parts.values()]
        parts += [
            x for each in parts if name_of(made := self.program.origin(each)[0]) == "open" for x in made.parts.values()
        ]
        return {text for each in parts if "." in (text := str(constant(each)))} - {str(...)}

    def _is_read_elsewhere(self, save: Moment) -> bool:
        return any(self.program.outside.reads(save.file.path, path) for path in self._paths(save))

    def _split(self, user: Moment, moment: Moment, change: Change) -> None:
        arrays, pieces = positional(user), self.program.pieces(user)
        if any(type(constant(given(user, None, key))) is int for key in ("test_size", "train_size")):
            self._bears(user, change, ~Change.ROWS)
        if change & ROWS:
            self._together(user, change & ROWS, [each for each in user.parts.values() if each is not moment])
        if moment in arrays:
            for piece in pieces[2 * arrays.index(moment) :][:2]:
                self.value(piece, user.end, change)
            if not isinstance(self.program.source(user).target_of(user.node), cst.Tuple | cst.List):
                self.result(user, change)

    def _method(self, user: Moment, moment: Moment, owner: Moment, change: Change) -> None:
        """A method of an estimator. `moment` is the estimator itself, or an argument."""
        name, rows = name_of(user), given(user, 0, "X", "x", "raw_documents")
        arguments = [each for each in user.parts.values() if each is not owner and each is not moment]
        fits = "fit" in short_name(user).split("_") or name == ".split"
        restored = _UNBOUNDED if name == ".inverse_transform" and self._units.restores(user) else NOTHING
        if moment is owner:
            if rows and not fits and name != ".transform" and owner not in self.rewritten:
                self._partners += [(user, rows, each) for each in (LAYOUT, Change.AXES) if change & each]
            self._bears(user, change, _ANY if name in (*_PREDICTS, ".score", ".fit") else ~Change.BASIS)
            if not fits:
                self._meet(owner, change, [rows] if rows and name != ".transform" and rows.rows else [])
                unit = Change.UNITS if change & Change.TARGET and name in _PREDICTS else NOTHING
                is_result = name in (*_PREDICTS, ".score", ".evaluate", ".get_params")
                self.result(user, Change.NUMBERS | unit if is_result else change & ~restored)
            return
        if not fits and name not in (*_PREDICTS, *TRANSFORMS, ".score", ".evaluate"):
            self._bears(user, change, NOTHING)
        is_asked = (name in _PREDICTS or (name == ".score" and moment is rows)) and bearing.predicts_from_any(owner)
        self._suits(user, owner, change & ~_UNBOUNDED if is_asked else change, moment)
        if moment not in (rows, given(user, 1, "y")) and not isinstance(moment.value, Seq):
            self._bears(user, change, ~Change.RANGE)  # such as weights
        self._together(user, change & ROWS, [] if type(moment.node) in (cst.List, cst.Tuple) else arguments)
        if fits and name != ".split":
            self._bears(user, change, ~Change.BASIS if name == ".partial_fit" else _ANY)
            target = Change.TARGET if change & Change.UNITS and moment is not rows else NOTHING
            self.fitted(user, Change.NUMBERS | target | change & (_MEANING | Change.UNITS))
        elif name != ".split":
            self._meet(moment, change, [owner])
            self._partners += [(user, owner, each) for each in (LAYOUT, Change.AXES) if change & each]
        if name in RESAMPLES:
            for piece in self.program.pieces(user):
                self.value(piece, user.end, change)
        elif name == ".fit":
            self.result(user, Change.NUMBERS if not user.value.estimator else NOTHING)  # such as Keras's history
        else:
            self.result(
                user,
                change & ~restored
                if name in TRANSFORMS
                else Change.NUMBERS | (change & ROWS if user.rows or name == ".split" else NOTHING),
            )

    def _suits(self, user: Moment, holder: Moment | None, change: Change, moment: Moment) -> None:
        """Whether an estimator takes the changed input."""
        if moment is holder and change & LAYOUT and not short_name(user).startswith(("cross_", "learning_")):
            self._together(user, change, [each for each in [given(user, 1, "X")] if each])
        if holder and moment is not holder:
            self.suits(user, holder, change)
            kinds = [getattr(each, "dotted", "") for each in alternatives(holder.value)]
            is_anew = name_of(user) == ".fit_transform" and all(x.endswith(".LabelEncoder") for x in kinds)
            is_encoded = any("Encoder" in each for each in kinds) and not is_anew
            if is_encoded and change & Change.DIRECT and change & (Change.NOVEL | Change.UNITS):
                self.program.refuse(user, "{} takes values that the rewrite changes for classes or keys")

    def suits(self, user: Moment, holder: Moment, change: Change) -> None:
        is_known = all(getattr(each, "dotted", "") for each in alternatives(holder.value))
        change |= Change.RANGE if is_known and _SCALED in change and name_of(user) not in _PREDICTS else NOTHING
        self._bears(user, change, bearing.borne_by_estimator(self.program, holder))


def _is_reported(user: Moment | None) -> bool:
    return bool(user and (only_shows(user) or isinstance(user.node, cst.FormattedString) or "format" in name_of(user)))


def _may_be_figures(save: Moment, part: Moment) -> bool:
    """What a call saves, unless that is a table. A file and its name are none."""
    return part is (receiver(save) or given(save, 1 if name_of(save).startswith("numpy.") else 0)) and not part.rows


def _is_near_an_end(key: Moment | cst.BaseSlice) -> bool:
    position = constant(key) if isinstance(key, Moment) else None
    return isinstance(position, int) and abs(position) <= bearing.FEW


def _has_transformer(value: Value) -> bool:
    return isinstance(value, Estimator) and any(each.model.does == "transformer" for each in nested(value))
