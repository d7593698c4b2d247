"""Files that hold one record each: a picture, a sound, a scan or a signal."""

from __future__ import annotations

from leaklint.facts.marks import HOLE, Copies, Pieces, Recording, events
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import all_marks, as_data, text_as_data
from leaklint.flow.domain.paths import folder_of
from leaklint.flow.domain.texts import as_text
from leaklint.flow.domain.values import NONE, Seq, Value, text_of
from leaklint.flow.effects.unknown import hand_on_row, unknown_call
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.python.containers import append


@handles(EFFECTS, "open-recording")
def _open_recording(vm: Interpreter, call: Call) -> Value:
    made = unknown_call(vm, call).after(Recording(vm.site(), call.name))
    # `load(path, offset=3 * k)`, where an outer loop moves the path
    path = text_as_data(call.get("data"))
    files = [loop for loop in vm.loops if loop in path.marks | path.history]
    is_piece = files and vm.loops[-1] not in files and vm.loops[-1] in all_marks(call.others)
    return made.after(Pieces(vm.site(), call.name, files[-1], overlap=False)) if is_piece else made


@handles(EFFECTS, "cut-recording")
def _cut_recording(vm: Interpreter, call: Call) -> Value:
    opened = [each for each in events(call.data.history, Recording) if each.site.loops]
    return unknown_call(vm, call).after(*(Pieces(vm.site(), x.what, x.site.loops[-1], False) for x in opened))


@handles(EFFECTS, "draw")
def _draw(vm: Interpreter, call: Call) -> Value:
    vm.world.drawn = call.get("data")
    return EFFECTS["report"](vm, call)


@handles(EFFECTS, "save-record")
def _save_record(vm: Interpreter, call: Call) -> Value:
    """A folder that a loop fills is a list that it appends to."""
    record = vm.world.drawn if call.has("drawn") else call.get("data")
    path = text_of(as_text(call.get("path") or NONE)) or ""
    if record and vm.loops and HOLE in path and (folder := folder_of(path)):
        data = as_data(record)
        copies = [Copies(vm.site(), call.name, data.rows)] if call.has("copies") else []
        append(vm, vm.world.folders.setdefault(folder, Seq()), data.after(*copies) if copies else data)
    return NONE


@handles(EFFECTS, "copy-record")
def _copy_record(vm: Interpreter, call: Call) -> Value:
    hand_on_row(vm, call.get("data") or NONE)
    return NONE
