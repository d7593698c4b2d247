"""The use that a statistic is put to, which says whether it teaches a model anything."""

from leaklint.facts.marks import Marks, events, without
from leaklint.facts.trace import Applied, Learned
from leaklint.flow.domain.data import Data
from leaklint.flow.interpreter import Interpreter
from leaklint.models import names


def is_statistic(value: Data, word_list: str) -> bool:
    """Whether the last thing that it learned is a statistic that this list names."""
    return any(names.matches(word_list, each.what) for each in events(value.marks, Learned)[-1:])


def unlearned(value: Data) -> Data:
    return value.derive(columns=value.columns.map(lambda marks: without(marks, Learned)))


def note_applied(vm: Interpreter, marks: Marks) -> None:
    for each in events(marks, Learned):
        vm.trace.about_data.setdefault((Applied, each.site), Applied(each.site))
