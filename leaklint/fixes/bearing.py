"""Which changes a library call or an estimator bears, given its arguments. `libraries.toml` has the rest."""

import libcst as cst

from leaklint.fixes.libraries import LAYOUT, LISTS, NOTHING, ROWS, Change, Operation, operation
from leaklint.fixes.moments import class_name, given, name_of, names_columns, positional, receiver, rows_in, short_name
from leaklint.fixes.program import Program
from leaklint.flow.domain.data import Data, Index, Table
from leaklint.flow.domain.values import Const, Estimator, External, Function, Map, Method, Seq, Value, leaves, text_of
from leaklint.flow.effects.settings import nested
from leaklint.flow.python.journal import Moment, alternatives

FEW = 5  # rows or columns, which any table is taken to have
_LONGEST_SETTING = 12  # items of a list that is written out, and still taken for colours, sizes or names


def has_length(program: Program, moment: Moment) -> bool:
    """`np.ones(n)` has no rows that the analyzer knows of, but a length all the same."""
    made, value = program.origin(moment)[0], moment.value
    if isinstance(made.node, cst.BinaryOperation | cst.UnaryOperation):
        return any(isinstance(x.value, Seq) or has_length(program, x) for x in made.parts.values())
    if isinstance(value, Seq):
        return value.open or not isinstance(made.node, cst.List | cst.Tuple) or len(value.items) > _LONGEST_SETTING
    ends = (operation(name_of(made)) or Operation()).ends
    is_single = ends & ROWS or name_of(made) in ("int", "float", "round")
    return isinstance(value, Index) or (isinstance(value, Data) and type(made.node) is cst.Call and not is_single)


def is_plot(call: Moment) -> bool:
    return name_of(call).startswith(("matplotlib", "seaborn", "plotly", "sklearn.plot", ".scatter", ".plot", ".bar"))


def borne_by_call(program: Program, call: Moment, operand: Moment) -> Change:
    name, borne = short_name(call), (operation(name_of(call)) or Operation()).bears
    arguments = [each for each in call.parts.values() if each is not rows_in(call)]
    if name == "print" and given(call, None, "file"):
        borne &= ~Change.KEYS
    if name in ("array", "asarray") and isinstance(operand.value, Seq) and Table in map(type, operand.value.items):
        borne &= ~Change.ROWS  # its items may now differ in length
    is_cast = name == "astype" and not any("float" in program.text(each) for each in arguments[:1])
    makes_classes = is_cast or name in ("floor", "ceil") or (name == "round" and not arguments)
    plotted = (receiver(call), *positional(call)[:2], given(call, None, "x", "data"), given(call, None, "y"))
    if makes_classes or (is_plot(call) and (operand not in plotted or name == "pie")):
        borne &= ~Change.RANGE
    keys = [x.value for key in LISTS["column_keywords"] if (x := given(call, None, key)) and x is not operand]
    is_by_name = (arguments and name in LISTS["ranking"]) or any(isinstance(x.value, Map) for x in arguments)
    if operand.rows and (is_by_name or any(map(names_columns, keys))):
        borne &= ~LAYOUT
    return borne


def looks_up_numbers(call: Moment, operand: Moment) -> bool:
    """`values.map({0.5: ...})`"""
    tables = [x.value for x in call.parts.values() if isinstance(x.value, Map)] if operand is receiver(call) else []
    is_by_text = all(each.entries and all(isinstance(key, str) for key in each.entries) for each in tables)
    return short_name(call) in ("map", "replace") and not is_by_text


def borne_by_estimator(program: Program, holder: Moment) -> Change:
    borne = ~NOTHING
    for each in alternatives(holder.value):
        for estimator in nested(each) if isinstance(each, Estimator) else [None]:
            borne &= _borne_by(program, estimator) if estimator and estimator.dotted else ROWS | Change.RANGE
    return borne


def predicts_from_any(holder: Moment) -> bool:
    """Even a model that must be fitted on positive values does, unless a step inside it transforms them."""
    inner = [x for each in alternatives(holder.value) if isinstance(each, Estimator) for x in nested(each)]
    return len(inner) == 1 and class_name(inner[0]) != "CategoricalNB"


def _borne_by(program: Program, estimator: Estimator) -> Change:
    inside, settings = estimator.given, estimator.settings
    is_tabular = estimator.dotted.partition(".")[0] in LISTS["model_packages"]
    has_code = any(isinstance(each, Function) for each in inside)  # such as a loss or a kernel of the user's
    counts_rows = any(isinstance(each, Index) or program.is_from_length(each) for each in inside)
    borne = NOTHING if is_tabular and (counts_rows or (has_code and estimator.model.does == "model")) else ROWS

    named = {class_name(estimator), *(x.dotted.rpartition(".")[2] for x in inside if isinstance(x, External))}
    named.update(str(each.value) for each in inside if isinstance(each, Const))
    losses = {text_of(settings[key]) for key in LISTS["loss_settings"] if key in settings and is_tabular}
    if named.isdisjoint(LISTS["positive_only"]) and losses <= set(LISTS["unbounded_losses"]):
        borne |= Change.RANGE

    own = (*estimator.args.items, *settings.values()) if is_tabular and estimator.model.does != "search" else ()
    picks = has_code or (estimator.model.does == "pipeline" and "selects" in estimator.model.traits)
    picks = picks or any(_may_be_per_column(program, each) for each in own)
    if settings.keys().isdisjoint(LISTS["column_settings"]) and not picks:
        borne |= Change.COLUMNS | (NOTHING if "warm_start" in settings else Change.BASIS)
        borne |= Change.WIDTH if is_tabular and not _counts_columns(estimator) else NOTHING
    return borne


def _may_be_per_column(program: Program, setting: Value) -> bool:
    """An array, a long list, something that was made of one, or a method of another object."""
    made = program.journal.made_by.get(setting, (None,))[0]
    if not made or isinstance(setting, Const | Map) or any(each.estimator for each in leaves(setting)):
        return False
    if isinstance(setting, Seq):
        return setting.open or len(setting.items) > FEW or isinstance(made.node, cst.BinaryOperation)
    is_array = name_of(made).startswith("numpy.") and has_length(program, made)
    lists = (each.value for each in made.parts.values() if isinstance(each.value, Seq))
    return isinstance(setting, Method) or is_array or any(_may_be_per_column(program, each) for each in lists)


def _counts_columns(estimator: Estimator) -> bool:
    """Whether a setting may ask for more columns than are left."""
    counts = [estimator.settings.get(key) for key in LISTS["counting_settings"]]
    counts += estimator.args.items[:1] if estimator.model.does == "transformer" else ()
    numbers = [each.value for each in counts if isinstance(each, Const) and type(each.value) is int]
    is_large = any(isinstance(each, Data) for each in counts) or any(each > FEW for each in numbers)
    return is_large and class_name(estimator) not in LISTS["any_width"]
