"""Doing what a library model says."""

from __future__ import annotations

from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.data import Data
from leaklint.flow.domain.values import NONE, Estimator, Fitted, Value, truth_of
from leaklint.flow.forking import for_each
from leaklint.flow.interpreter import EFFECTS, Interpreter
from leaklint.models import Model

_NEED_AN_ESTIMATOR = frozenset(("fit", "transform", "predict", "score", "resample", "configure", "state"))


def apply_model(vm: Interpreter, model: Model, call: Call, table_type: str = "") -> Value:
    """`table_type` is the type of a table that the call returns, unless the model names one."""
    does = call.described_by(model).model.does
    if does in _NEED_AN_ESTIMATOR:
        return _on_estimator(vm, call)
    result = EFFECTS[does](vm, call)
    if not isinstance(result, Data):
        return result
    result.library_type = call.model.returns or table_type or result.library_type
    if isinstance(out := call.kwargs.get("out"), Data):
        vm.heap.become(out, result)
    if (call.has("in-place") or truth_of(call.get("in-place"))) and isinstance(changed := call.get("data"), Data):
        vm.heap.become(changed, result)
        return changed if call.has("in-place") else NONE
    return result


def _on_estimator(vm: Interpreter, call: Call) -> Value:
    # A function that is modelled as a method takes its estimator as an argument, or has none in sight.
    owner = call.receiver if isinstance(call.receiver, Estimator) else call.get("model")
    estimator = (owner.estimator if owner else None) or Estimator(Model("model"), call.name, [], {}, vm.site())
    call.receiver = estimator

    def run(fitted: Value) -> Value:
        # Where the conditions rule out every state that it may have, it keeps them all.
        if isinstance(fitted, Fitted) and fitted is not estimator.memory["fitted"]:
            vm.heap.write(estimator.memory, "fitted", fitted)
        result = EFFECTS[call.model.does](vm, call.copy())
        if isinstance(result, Data) and call.model.returns:
            result.library_type = call.model.returns
        return result

    return for_each(vm, estimator.memory["fitted"], run)
