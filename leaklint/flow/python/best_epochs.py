"""`if test_acc > best:` or `max(test_accs)`: the names show a choice among epochs, even where the score was lost."""

from __future__ import annotations

import libcst as cst

from leaklint.facts.marks import events, loops_in
from leaklint.facts.rows import SetRole
from leaklint.facts.sites import Loop
from leaklint.facts.trace import NamedChoice, Score
from leaklint.flow.domain.combine import as_data, marks_of
from leaklint.flow.domain.values import Const, Value
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.python.mentions import mentions
from leaklint.flow.python.syntax import assigns_to, dotted_name, last_name, targets_in
from leaklint.models import names


def _spoken(node: cst.BaseExpression) -> str:
    """`test_stats["acc"]` as one name."""
    if type(node) is not cst.Subscript:
        return last_name(node) if type(node) is not cst.Call else ""
    key = getattr(node.slice[0].slice, "value", None)
    return f"{_spoken(node.value)}[{key.value}]" if type(key) is cst.SimpleString else _spoken(node.value)


def _figure(node: cst.BaseExpression) -> str:
    """Its name, if that is a held-out score's."""
    name = _spoken(node)
    is_score = names.set_role(name) in ("test", "validation") and names.matches("results", name)
    return name if is_score and not names.matches("best-so-far", name) and not names.matches("not-sets", name) else ""


def note_figure(vm: Interpreter, target: cst.CSTNode, call: cst.Call) -> None:
    """`result = evaluate(model, test_loader)` is a test score by the name of its set."""
    if not _counts_epochs(vm.loops[-1]) or not names.matches("scoring-calls", last_name(call)):
        return
    found, function = list(mentions(call)), vm.frame.function
    parameters = {each.name.value for each in function.node.params.params} if function else ()
    # A helper calls whatever it scores `test_loader`.
    roles = {None if each.role == "test" and each.text in parameters else each.role for each in found}
    role = roles.pop() if len(roles) == 1 else None
    for name in map(last_name, targets_in(target)):
        vm.world.figures[vm.loops[-1], name] = role


def _set_scored(vm: Interpreter, name: str) -> SetRole | None:
    return vm.world.figures.get((vm.loops[-1], name.partition("[")[0])) if vm.loops else None


def _figure_of_call(vm: Interpreter, node: cst.BaseExpression) -> str:
    name = _spoken(node)
    return name if _set_scored(vm, name) == "test" and names.set_role(name) != "train" else ""


def _counts_epochs(loop: object) -> bool:
    if not isinstance(loop, Loop):
        return False
    counts_steps = loop.counts and any(names.matches("training-steps", name) for name in loop.names)
    return counts_steps or any(names.matches("epochs", name) or _is_training_loader(name) for name in loop.names)


def _is_training_loader(name: str) -> bool:
    return names.set_role(name) == "train" and names.matches("loaders", name.rpartition("_")[2].title())


def _note(vm: Interpreter, name: str, value: Value) -> None:
    if vm.frame.file and not vm.context.asserted and not isinstance(value, Const):
        role = _set_scored(vm, name) or names.set_role(name)
        vm.trace.add(NamedChoice(vm.site(), name, role or "test", tuple(events(marks_of(value), Score))))


def note_stopper(vm: Interpreter, node: cst.Call, value: Value) -> None:
    """`early_stopping(test_loss, model)` or `stopper.step(test_loss)`"""
    if not _counts_epochs(vm.loops[-1]) or not names.matches("stoppers", dotted_name(node.func)):
        return
    if name := _figure(node.args[0].value) or _figure_of_call(vm, node.args[0].value):
        _note(vm, name, value)


def note_comparison(
    vm: Interpreter, node: cst.BaseExpression, value: Value, best: cst.BaseExpression, is_less: bool
) -> None:
    """`is_less` says whether the test is for `node` to be the lesser. An attack keeps the worst score."""
    if vm.loops and _counts_epochs(vm.loops[-1]) and (name := _figure(node) or _figure_of_call(vm, node)):
        keeps = type(line := vm.frame.line) is cst.If and assigns_to(line.body, best)
        if (is_less == names.matches("errors", name)) if keeps else names.matches("best-so-far", _spoken(best)):
            _note(vm, name, value)


def note_extreme(vm: Interpreter, node: cst.Call, values: list[Value]) -> None:
    """The greatest loss is no best one, and the limits of a plot choose nothing."""
    title, line = last_name(node), vm.frame.line
    if type(line) is cst.SimpleStatementLine and _is_only_shown(line.body[0]):
        return
    for arg, value in zip(node.args, values, strict=False):
        given = arg.value
        name = _figure(given.args[0].value if type(given) is cst.Call and given.args else given)  # `np.array(scores)`
        if not name or title.endswith("min") != names.matches("errors", name):
            continue
        steps = vm.loops[-1:] if node.args[1:] else [getattr(x, "loop", x) for x in as_data(value).history]
        if any(map(_counts_epochs, (*steps, *loops_in(marks_of(value))))):
            _note(vm, name, value)


def _is_only_shown(statement: cst.BaseSmallStatement) -> bool:
    return type(statement) is cst.Expr and last_name(statement.value) != "print"
