"""A table that was cut into equal pieces, which serve as folds once a loop picks one and leaves the others."""

from __future__ import annotations

from collections.abc import Hashable

from msgspec.structs import replace

from leaklint.facts.marks import Shuffle
from leaklint.facts.rows import Split, Where, narrow
from leaklint.facts.trace import Drawn
from leaklint.flow.domain.combine import marks_of
from leaklint.flow.domain.data import Data, Unknown, is_position
from leaklint.flow.domain.values import Seq, Slice, Value, is_given
from leaklint.flow.interpreter import Interpreter

_THE_OTHERS = "the others"


def piece_of(vm: Interpreter, pieces: Unknown, key: Value) -> Value | None:
    """`pieces[k]` is one fold. `pieces[:k]` and `pieces[k + 1 :]` are the others."""
    ends = (key.start, key.stop) if isinstance(key, Slice) else (key,)
    moving = [loop for loop in vm.loops if any(loop in marks_of(end) for end in ends)]
    if not (whole := pieces.pieces_of) or not moving:
        return None
    subject, tests = ("piece of", pieces.symbol), vm.context.guard.filters
    # Without the later pieces, they may as well be batches, or the steps of a backtest.
    skips_one = any(isinstance(each, Where) and each.comparison == "==" and not each.holds for each in tests)
    is_shuffled = Shuffle in map(type, whole.history)
    if skips_one or (isinstance(key, Slice) and (is_shuffled or not is_given(key.stop))):
        # A loop that skips one piece only gathers the others. The folds rotate with the loop around it.
        site = replace(vm.site(), loops=vm.loops[:-1]) if skips_one else vm.site()
        split = Split(site, declared=False, shuffled=is_shuffled, folds=True)
        vm.trace.note((Drawn, subject), lambda: Drawn(subject, split))

    def piece(which: Hashable) -> Data:
        vm.note_filter(kept := Where(subject, "==", which, True), rotates=True)
        return whole.derive(narrow(whole.rows, [kept])).after(*moving)

    if isinstance(key, Data) and is_position(key):
        return piece(key.symbol)
    return Seq((piece(_THE_OTHERS),), open=True) if isinstance(key, Slice) else None
