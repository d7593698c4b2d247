"""Send the test rows through the transformer that was fitted on the training rows."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any, Literal

import libcst as cst

from leaklint.checks.remedies import ReuseFit
from leaklint.facts.rows import Relation, relation, sources
from leaklint.fixes.libraries import LAYOUT, LEARNED, LISTS, NOTHING, TRANSFORMERS, Change, Operation, operation
from leaklint.fixes.lineage import SPLIT, TRANSFORMS
from leaklint.fixes.moments import (
    call_of,
    class_name,
    constant,
    estimator_of,
    given,
    is_across,
    keys_of,
    last_part,
    name_of,
    names_columns,
    positional,
    receiver,
    rows_in,
)
from leaklint.fixes.moving import Mover
from leaklint.fixes.program import Program
from leaklint.fixes.result import Unproved
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.source import operand
from leaklint.fixes.steps import Step, constructor, fit_behind, is_same, step_at
from leaklint.fixes.syntax import operations
from leaklint.flow.domain.data import identity
from leaklint.flow.domain.values import External, Fitted, Function, Value, is_number
from leaklint.flow.python.journal import Moment
from leaklint.flow.python.syntax import last_name


def reuse(rewrite: Rewrite, remedy: ReuseFit) -> bool:
    program = rewrite.program
    rewrite.title = "Reuse the fit of the training rows"
    refit = step_at(rewrite, program.at(remedy.refit))
    if _runs_on_other_rows(program, refit):
        program.refuse(refit.fit, "{} also runs on other rows")
    previous = _previous_fit(program, refit)
    fits = dict.fromkeys([*(program.journal.at_site.get(each) for each in remedy.twins), previous])
    twins = [twin for twin in _steps(rewrite, filter(None, fits)) if _settings(twin) == _settings(refit)]
    known = {twin: found for twin in twins if (found := _same_columns(rewrite, twin, refit))}
    twins = [each for each in known if each.fit is previous and known[each] == "names"] or list(known)
    if len(twins) != 1 or twins[0].fit.time > refit.fit.time:
        program.refuse(refit.fit, "no single earlier fit is known to have the settings and the columns of {}")
    if _rescalings(rewrite, twins[0].rows) != _rescalings(rewrite, refit.rows):
        program.refuse(refit.rows, "{} may be in other units than the training rows, which only its own fit evens out")
    rewrite.pair(refit.fit, [twins[0].fit])
    name, fit = _name_of_fitted(rewrite, twins[0], refit), refit.fit
    change = refit.change & (LEARNED | Change.RANGE | Change.UNITS | Change.NOVEL)
    change |= Change.UNITS if refit.change & Change.COLUMNS else NOTHING  # its columns mean something else
    users = [each for each in program.readers(fit.state) if each.time > fit.end] if refit.maker and fit.state else []
    is_same_object = refit.maker and name == program.text(refit.maker)
    for user in (each for each in users if each.parent and isinstance(each.parent.node, cst.Attribute)):
        program.refuse(user.parent or user, "{} would describe the training rows, and no longer the test rows")
    for user in () if is_same_object else users:
        if user.scope is not fit.scope or len(program.passes(user)) > 1 or "fit" in name_of(user.parent):
            program.refuse(user, "{} needs the fit of the test rows")
        rewrite.replace(user, name)
    if refit.maker and not is_same_object:
        program.unseen.check_unread(refit.maker.value)
        for reader in rewrite.lineage.sharing.indirect_readers(refit.maker.value, fit.end):
            program.refuse(reader, "{} needs the fit of the test rows")
    rows = program.text(refit.rows)
    if known[twins[0]] == "width" and "array" not in map(rewrite.lineage.container, (refit.rows, twins[0].rows)):
        # Two fits went by position. One would compare the names of the columns, which only the data shows.
        is_frame = rewrite.lineage.is_pandas(refit.rows)
        is_dense = is_frame or not program.mentions("sparse", *LISTS["vectorizers"])
        if name_of(fit) == ".fit" or not is_dense or "Transformer" in refit.kind:
            program.refuse(refit.rows, "{} may name or order its columns otherwise than the training rows do")
        rows = f"{operand(rows)}.to_numpy()" if is_frame else f"{rewrite.require(fit, 'numpy', 'asarray')}({rows})"
    if name_of(fit) != ".fit":
        rewrite.replace(fit, f"{name}.transform({rows})")
        rewrite.retired.add(name_of(fit).rpartition(".")[2])
    elif isinstance(program.parent(fit), cst.Expr):
        rewrite.remove(fit)
    else:
        rewrite.replace(fit, name)
    rewrite.proof.result(fit, change)
    if refit.maker:
        rewrite.proof.fitted(fit, change)
    return True


def _runs_on_other_rows(program: Program, step: Step) -> bool:
    """A loop over models may run it several times, each on the same rows."""
    return any(x.value is not step.rows.value or x.scope is not step.fit.scope for x in program.passes(step.rows))


def _previous_fit(program: Program, refit: Step) -> Moment | None:
    """The fit that this one overwrites, if that saw none of its rows."""
    state = refit.maker.state if refit.maker else None
    fit = program.journal.at_site.get(state.state.site) if isinstance(state, Fitted) and state.state else None
    rows = rows_in(fit) if fit else None
    return fit if rows and relation(rows.rows, refit.rows.rows) is Relation.DISJOINT else None


def _steps(rewrite: Rewrite, fits: Iterable[Moment]) -> list[Step]:
    found = []
    for fit in fits:
        try:
            found.append(step_at(rewrite, fit))
        except Unproved:
            continue
    return found


def _settings(step: Step) -> object:
    if estimator := estimator_of(step.maker):
        parts = [(key, identity(value)) for key, value in sorted(estimator.settings.items(), key=repr)]
        return step.kind, identity(estimator.args), parts
    return (
        step.kind,
        (),
        [(x.keyword.value, identity(step.fit[x.value].value)) for x in call_of(step.fit).args[1:] if x.keyword],
    )


def _same_columns(rewrite: Rewrite, twin: Step, refit: Step) -> Literal["names", "width"] | None:
    """What is known to be equal of the columns that two steps get."""
    program = rewrite.program
    one, other = twin.rows.columns, refit.rows.columns
    steps, other_steps = _layout(rewrite, twin.rows), _layout(rewrite, refit.rows)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(steps, other_steps, strict=False))))
    own = [*steps[shared:], *other_steps[shared:]]
    is_steady = not any(isinstance(each, Moment) and _shuffles_columns(each) for each in own)
    is_picked = all(isinstance(each[-1], list) for each in (steps, other_steps))
    is_renamed = any(isinstance(each, Moment) and _may_rename(program, each) for each in own)
    is_listed = one.exact and other.exact and not one.open and not other.open and one.named
    if is_steady and is_listed and (is_picked or not is_renamed):
        return "names" if list(one.named) == list(other.named) else None
    if (not own and one.open == other.open) or _is_shown_alike(rewrite, twin, refit):
        return "names"
    if one.open != other.open:
        return None
    if any(isinstance(x.rows.node, cst.Subscript) and len(x.rows.node.slice) == 1 for x in (twin, refit)):
        return None
    # The model took both, so they are as wide as each other.
    outputs = [_outputs(program, each) for each in (twin, refit)]
    if not all(any(_reaches_model(rewrite, x.value, own is outputs[0]) for x in own) for own in outputs):
        return None
    is_one_table = sources(twin.rows.rows) == sources(refit.rows.rows) and one.named.keys() == other.named.keys()
    if is_steady and is_one_table and not is_renamed and one.dropped == other.dropped:
        return "names"
    # That says something of the step's input only if each column comes out in its place.
    return None if refit.change & (LAYOUT | Change.AXES) else "width"


def _is_shown_alike(rewrite: Rewrite, twin: Step, refit: Step) -> bool:
    """One list of names picks the columns of both, or the program sends the rows of both through one fit."""
    one, other = (last_part(x.rows) if type(x.rows.node) is cst.Subscript else None for x in (twin, refit))
    if one and other and one.variable and names_columns(one.value) and is_same(rewrite, one, other):
        return True
    applied = (rows_in(each) for each in _outputs(rewrite.program, refit) if each is not refit.fit)
    return any(rows and is_same(rewrite, twin.rows, rows) for rows in applied)


def _rescalings(rewrite: Rewrite, table: Moment) -> set[str]:
    """The kinds of arithmetic and of transformers that its values have been through."""
    found = set[str]()
    for made in rewrite.lineage.makers(table):
        step = estimator_of(receiver(made)) if name_of(made) in TRANSFORMS else None
        if step and class_name(step) in TRANSFORMERS and "Imputer" not in class_name(step):
            found.add(class_name(step))
        found.update(type(each.operator).__name__ for each in operations(made.node))
        found.update(f"{constant(x)}" for x in made.parts.values() if operations(made.node) and is_number(x.value))
        if isinstance(made.node, cst.Call) and not step and not _keeps_units(rewrite, made):
            found.add(name_of(made))
        found.update(["AugAssign"] if isinstance(rewrite.program.parent(made), cst.AugAssign) else [])
    return found


def _keeps_units(rewrite: Rewrite, made: Moment) -> bool:
    name, found = name_of(made), operation(name_of(made)) or Operation()
    if name == ".map":
        return not any(isinstance(each.value, Function | External) for each in made.parts.values())
    is_source = not any(each.rows for each in made.parts.values()) or rewrite.program.origin(made)[1] is not None
    return bool(is_source or found.keeps or found.gives or name in (SPLIT, *LISTS["unit_keeping"]))


def _shuffles_columns(call: Moment) -> bool:
    """The dummies of each part, or its columns without gaps, depend on the values that it happens to have."""
    return name_of(call) in ("pandas.get_dummies", ".insert") or (name_of(call) == ".dropna" and is_across(call))


def _may_rename(program: Program, step: Moment) -> bool:
    """For what a table was made by, or for a use that changes it in place."""
    if not isinstance(step.node, cst.Call):
        return last_name(program.parent(step) or step.node) == "columns"
    found = operation(name_of(step)) or Operation()
    return not (found.keeps or found.gives == "array" or name_of(step) in (SPLIT, *TRANSFORMS, *LISTS["filling"]))


def _layout(rewrite: Rewrite, table: Moment) -> tuple[Any, ...]:
    """The table that this one was made of, and what has happened to its columns since. Rows play no part."""
    program, lineage = rewrite.program, rewrite.lineage
    made, position = program.origin(table)
    changes = lineage.changed_between(table.value, made.end, table.time)
    steps = [
        _column_step(rewrite, call) if call else lineage.written_columns(use, None) or use for use, call in changes
    ]
    # `table.iloc[:, 2:] = ...` adds no column.
    steps = [x for x, (use, _) in zip(steps, changes, strict=True) if x and name_of(use.parent) != ".iloc"]
    if name_of(made) == SPLIT and position is not None:
        return (*_layout(rewrite, positional(made)[position // 2]), *steps)
    earlier, step = rows_in(made), _column_step(rewrite, made)
    if not earlier or not earlier.rows or position is not None or made.variable:
        return (made, *([] if position is None else [position]), *steps)
    return (*_layout(rewrite, earlier), *([step] if step else ()), *steps)


def _column_step(rewrite: Rewrite, made: Moment) -> object:
    """Equal for operations that do the same to the columns, None if that is nothing, and `made` if it is not known."""
    name, node, lineage = name_of(made), made.node, rewrite.lineage
    arguments = [identity(each.value) for each in made.parts.values() if each is not rows_in(made)]
    if isinstance(node, cst.Subscript):
        first, *rest = keys_of(made, node)
        if rest and (isinstance(first, cst.Slice) or lineage.keeps_order(made)):
            bounds = [(x.lower, x.upper, x.step) if isinstance(x, cst.Slice) else (x.node,) for x in rest]  # type: ignore[union-attr]
            return [[end and identity(made[end].value) for end in each] for each in bounds]
        return (
            made if rest else arguments if lineage.same_rows_as(made) else None if lineage.keeps_order(made) else made
        )
    if name in LISTS["column_keeping"] or (name == ".drop" and not is_across(made)):
        return None
    if name == ".transform" and made.state:
        return made.state
    return (name, arguments) if name in (".drop", ".set_index", ".pop") else made


def _outputs(program: Program, step: Step) -> list[Moment]:
    users = [each.parent for each in program.readers(step.fit.state)] if step.fit.state else []
    applied = [
        x for x in (*users, step.fit.parent) if x and name_of(x) == ".transform" and fit_behind(program, x) is step.fit
    ]
    return applied if name_of(step.fit) == ".fit" else [step.fit]


def _reaches_model(rewrite: Rewrite, value: Value, is_training: bool, depth: int = 6) -> bool:
    """With all its columns. A further fit on the test rows takes any number of them, and so must keep that."""
    for reader in rewrite.program.journal.holding.get(value, ()) if depth else ():
        user = reader.parent
        if not user or rows_in(user) is not reader or rewrite.lineage.changed_between(value, 0, reader.time):
            continue
        name, model = name_of(user), estimator_of(receiver(user))
        if model and name not in TRANSFORMS and model.model.does != "transformer":
            return True
        if model and name == ".fit_transform" and not is_training and not class_name(model).endswith("Scaler"):
            continue
        found = operation(name) or Operation()
        if name == SPLIT and given(user, 0) is reader:
            user_value = rewrite.program.pieces(user)[0]
        elif name in TRANSFORMS or name.endswith(".reshape") or (found.rows and Change.WIDTH & found.bears):
            user_value = user.value
        else:
            continue
        if _reaches_model(rewrite, user_value, is_training, depth - 1):
            return True
    return False


def _name_of_fitted(rewrite: Rewrite, twin: Step, refit: Step) -> str:
    """A name that holds the twin, as it was fitted, where the test rows are transformed."""
    program, maker, fit = rewrite.program, twin.maker, twin.fit
    rewrite.rely_on(fit)
    if (
        not fit.context.guard.conditions <= refit.fit.context.guard.conditions
        or fit.context.loops != refit.fit.context.loops[: len(fit.context.loops)]
    ):
        program.refuse(fit, "{} may not have run when the test rows are transformed")
    if maker:
        refits = [x for x in program.readers(maker.value) if x.time > fit.end and "fit" in name_of(x.parent)]
        horizon = program.unseen.horizon(fit.end, refit.fit.time)
        is_kept = not any(each.parent is not refit.fit and each.time < horizon for each in refits)
        if is_kept and refit.maker and refit.maker.value is maker.value:
            return program.text(refit.maker)
        is_kept = not any(each.parent is not refit.fit for each in refits)
        if is_kept and (name := Mover(rewrite, refit.fit).name_for(maker.value)):
            return name
    if fit.scope is not refit.fit.scope or _runs_on_other_rows(program, twin):
        program.refuse(fit, "the transformer of {} is out of reach where the test rows are transformed")
    name = rewrite.fresh(fit, twin.noun, fit.node)
    if maker and not isinstance(maker.node, cst.Call):
        rewrite.insert_after(fit, [f"{name} = {rewrite.require(fit, 'copy', 'deepcopy')}({program.text(maker)})"])
        return name
    rewrite.insert_before(fit, [f"{name} = {constructor(rewrite, twin, fit)}"], rewrite.own_line(fit))
    rewrite.replace(maker or fit, name if maker else f"{name}.fit_transform({program.text(twin.rows)})")
    return name
