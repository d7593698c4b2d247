"""Questions about one evaluation of one expression."""

import libcst as cst

from leaklint.fixes.libraries import LISTS, Change, Operation, operation
from leaklint.fixes.syntax import argument, indices, is_name
from leaklint.flow.domain.data import ColumnNames, Data, Number, Shape, identity
from leaklint.flow.domain.values import (
    Const,
    Estimator,
    External,
    Function,
    Method,
    Partial,
    Value,
    leaves,
    text_of,
    truth_of,
)
from leaklint.flow.effects.settings import nested
from leaklint.flow.python.journal import Moment, alternatives


def name_of(moment: Moment | None) -> str:
    """`package.function` or a builtin's name for a library call, and `.member` for a method or an attribute."""
    callee = moment.callee if moment else None
    if isinstance(callee, External):
        package, _, rest = callee.dotted.partition(".")
        return f"{package}.{rest.rpartition('.')[2]}" if rest else package
    if isinstance(callee, Method):
        return f".{callee.name}"
    return f".{moment.node.attr.value}" if moment and type(moment.node) is cst.Attribute else ""


def short_name(moment: Moment) -> str:
    return name_of(moment).rpartition(".")[2]


def call_of(moment: Moment) -> cst.Call:
    return cst.ensure_type(moment.node, cst.Call)


def given(moment: Moment, position: int | None, *keywords: str) -> Moment | None:
    """An argument of a call."""
    node = argument(moment.node, position, *keywords) if isinstance(moment.node, cst.Call) else None
    return moment.parts.get(node) if node else None


def positional(moment: Moment) -> list[Moment]:
    return [moment[each.value] for each in call_of(moment).args if not each.keyword]


def receiver(moment: Moment) -> Moment | None:
    """`a` for `a.b()`, `a.b`, `a[b]` and `a.loc[b]`."""
    node = moment.node.func if isinstance(moment.node, cst.Call) else moment.node
    owner = moment.parts.get(node.value) if isinstance(node, cst.Attribute | cst.Subscript) else None
    if owner and isinstance(node, cst.Subscript) and name_of(owner) in (".loc", ".iloc"):
        return receiver(owner)
    return None if not owner or isinstance(owner.value, External) else owner


def rows_in(moment: Moment) -> Moment | None:
    """The table that an operation works on."""
    owner = receiver(moment)
    return owner if owner and not owner.value.estimator else given(moment, 0, "X", "x", "data", "raw_documents")


def estimator_of(moment: Moment | None) -> Estimator | None:
    return moment.value if moment and isinstance(moment.value, Estimator) else None


def class_name(estimator: Estimator) -> str:
    return estimator.dotted.rpartition(".")[2]


def constant(moment: Moment | None) -> object:
    return moment.value.value if moment and isinstance(moment.value, Const) and moment.value.known else ...


def keys_of(moment: Moment, node: cst.Subscript) -> list[Moment | cst.BaseSlice]:
    known = moment.parts if moment.node is node else moment.beside
    return [known[key] if isinstance(key, cst.BaseExpression) else key for key in indices(node)]


def first_key(moment: Moment) -> Moment | cst.BaseSlice | None:
    """What picks the rows in `table[rows, columns]`."""
    return keys_of(moment, moment.node)[0] if isinstance(moment.node, cst.Subscript) else None


def last_part(moment: Moment) -> Moment:
    """`key`, for `table[key]`."""
    return list(moment.parts.values())[-1]


def is_across(moment: Moment) -> bool:
    axis = given(moment, 1 if name_of(moment) in (".drop", "pandas.concat") else None, "axis")
    return bool(given(moment, None, "columns") or (axis and identity(axis.value) in (1, "columns")))


def names_columns(key: Value) -> bool:
    return all(text_of(each) is not None or isinstance(each, ColumnNames) for each in leaves(key))


def is_in_place(moment: Moment) -> bool:
    flag = argument(moment.node, None, "inplace", "out") if isinstance(moment.node, cst.Call) else None
    is_marked = short_name(moment).endswith("_") and isinstance(moment.node, cst.Call)  # `mul_` and `__setitem__`
    return bool(flag and not is_name(flag, "False")) or is_marked or short_name(moment) in LISTS["in_place_methods"]


def is_blind(call: Moment) -> bool:
    """Whether it runs code that the analyzer passed over, hands such code to a library, or runs a text."""
    code = [call.callee, *(each.value for each in call.parts.values() if each is not receiver(call))]
    has_code = any(isinstance(each, Function) and each.file for each in code) or isinstance(call.callee, Partial)
    return (has_code and not call.entered) or name_of(call) in ("exec", "eval")


def may_overwrite(call: Moment) -> bool:
    """Whether the call, or its estimator, is allowed to use its input as working space."""
    if (
        any(each.star == "**" for each in call_of(call).args)
        and not estimator_of(receiver(call))
        and not only_shows(call)
    ):
        return True
    estimator = estimator_of(receiver(call))
    settings = [item for each in (nested(estimator) if estimator else ()) for item in each.settings.items()]
    settings += [(x.keyword.value, call[x.value].value) for x in call_of(call).args if x.keyword]
    return any(
        truth_of(value) is not str(key).startswith("copy")
        for key, value in settings
        if str(key).startswith(("copy", "overwrite"))
    )


def only_shows(call: Moment | None) -> bool:
    return bool((operation(name_of(call)) or Operation()).ends & Change.WIDTH)


def is_inert(moment: Moment) -> bool:
    """Whether evaluating it changes nothing, so that other code may run before it."""
    is_quiet = only_reads(moment) if isinstance(moment.node, cst.Call) else type(moment.node) is not cst.NamedExpr
    changes_state = moment.entered or "fit" in short_name(moment).split("_")
    return is_quiet and not changes_state and all(map(is_inert, moment.parts.values()))


def _is_array(argument: Moment) -> bool:
    return isinstance(argument.value, Data) and not isinstance(argument.value, Number | Shape)


def only_reads(call: Moment) -> bool:
    """Whether the call is known to leave what it gets as it is. What the project's functions do is in the journal."""
    name, owner = name_of(call), receiver(call)
    if (call.entered and not name) or not isinstance(call.node, cst.Call):
        return True
    is_method = owner and all(each.estimator for each in alternatives(owner.value))
    is_model = name.partition(".")[0] in LISTS["model_packages"] or call.value.estimator or is_method
    # NumPy takes `out` by position too, behind the inputs.
    inputs = 3 if name in LISTS["three_inputs"] else 2 if name in LISTS["two_inputs"] else 1
    is_output = (
        name.startswith("numpy.") and not only_shows(call) and any(_is_array(x) for x in positional(call)[inputs:])
    )
    is_changing = is_in_place(call) and name != "sklearn.shuffle"
    return bool(is_model or operation(name)) and not (is_changing or may_overwrite(call) or is_output)
