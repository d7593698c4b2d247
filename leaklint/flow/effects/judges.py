"""Unknown objects that are given predictions or scores: evaluators, running averages and early stoppers."""

from leaklint.facts.marks import events
from leaklint.facts.trace import Score
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import all_marks
from leaklint.flow.domain.data import Data, Number, Unknown, is_blank, number
from leaklint.flow.effects.scores import choose, metric, predictions
from leaklint.flow.interpreter import Interpreter
from leaklint.models import names


def given_figures(vm: Interpreter, tool: Data, call: Call) -> Data | None:
    """The result of calling `tool` or a method of it, if its names show what it does with these arguments."""
    if not vm.trace.progress or not isinstance(tool, Unknown | Number) or not is_blank(tool):
        return None
    marks = all_marks(call.values)
    spoken = (call.name, tool.name, *(source.path.rpartition(".")[2] for source, _ in tool.rows))
    gathers = call.name in names.listed("gathering-methods")
    result: Data | None
    if scores := frozenset(events(marks, Score)):
        if any(names.matches("stoppers", each) for each in spoken):
            return number(choose(vm, scores, by_value=True))
        result = number(scores) if gathers else None
    elif predictions(marks) and not predictions(tool.marks):
        is_metric = gathers and any(names.matches(key, each) for each in spoken for key in ("metrics", "evaluators"))
        scores_them = call.name == "score" or names.matches("evaluators", call.name)
        result = metric(vm, call) if is_metric or scores_them else None
    else:
        return None
    if result and gathers:
        vm.heap.become(tool, tool.marked(result.marks))
    return result
