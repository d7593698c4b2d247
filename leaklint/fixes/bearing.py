"""Which changes a library call or an estimator bears, given its arguments. `libraries.toml` has the rest."""

import re

import libcst as cst

from leaklint.fixes.libraries import LAYOUT, LISTS, NOTHING, ROWS, TRANSFORMERS, Change, Operation, operation
from leaklint.fixes.moments import (
    class_name,
    constant,
    estimator_of,
    given,
    name_of,
    only_shows,
    positional,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.program import Program
from leaklint.flow.domain.data import ColumnNames, Data, Index, Table
from leaklint.flow.domain.values import (
    Const,
    Either,
    Estimator,
    External,
    Function,
    Map,
    Method,
    Partial,
    Seq,
    Value,
    is_given,
    leaves,
    text_of,
)
from leaklint.flow.effects.settings import nested
from leaklint.flow.python.journal import Moment, alternatives
from leaklint.flow.python.syntax import last_name

FEW = 5  # rows or columns, which any table is taken to have
MOST_ROWS = 20  # that a setting may ask of the training rows
_MOST_TOPICS = 100  # any vocabulary is taken to have more words
_WORD = re.compile(r"[\w:./+-]*")  # unlike `(1,0)` or `name:a,b`
_PER_COLUMN = re.compile("categorical_f|cat_f|_cst|constraints|_features_|_column")
_LOOKUP = re.compile(r"%\(|\{\w*[\[.]")  # `%(C)s` or `{0[C]}`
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
    """A listed call bears less unless each of its arguments is of a known kind too."""
    name, borne = short_name(call), (operation(name_of(call)) or Operation()).bears
    arguments = [each for each in call.parts.values() if each is not rows_in(call) and not _is_module(program, each)]
    if name_of(call) in LISTS["attributes"]:
        return NOTHING  # `values.index(1.0)`
    if name in ("head", "tail") and call.parent and not only_shows(call.parent):
        borne &= ~Change.ORDER  # the first rows are no longer a sample
    borne |= Change.LOG if is_plot(call) or name in LISTS["log_readers"] else NOTHING
    if name == "get_dummies":
        borne &= ~ROWS  # other rows may have other values, and so give other columns
    if not shows_whole(call):
        borne &= ~Change.KEYS
    if name in ("array", "asarray") and isinstance(operand.value, Seq) and Table in map(type, operand.value.items):
        borne &= ~Change.ROWS  # its items may now differ in length
    if not _takes_any_numbers(program, call, operand, arguments):
        borne &= ~Change.RANGE
    if operand.rows and not all(_names_no_column(program, call, each) for each in arguments if each is not operand):
        borne &= ~LAYOUT
    return borne


def shows_whole(user: Moment) -> bool:
    """Whether it is known to print a dictionary as it is. A template or a plot may look up its keys."""
    name = name_of(user)
    if isinstance(user.node, cst.BinaryOperation) or name in (".format", ".info", ".debug") or "logging." in name:
        parts = [each for each in user.parts.values() if name == ".format" or each is not receiver(user)]
        text = constant(next((each for each in parts if not isinstance(each.value, External)), None))
        return not _LOOKUP.search(text) if isinstance(text, str) else len(parts) == 1
    return name in LISTS["printing"] and not given(user, None, "file")


def _takes_any_numbers(program: Program, call: Moment, operand: Moment, arguments: list[Moment]) -> bool:
    name = short_name(call)
    if is_plot(call):
        plotted = (receiver(call), *positional(call)[:2], given(call, None, "x", "data"), given(call, None, "y"))
        return name != "pie" and (operand in plotted or _keyword(program, operand) in ("hue", "yerr"))
    if only_shows(call) or name_of(call) in LISTS["gathering"]:
        return True
    if name == "astype":
        return all("float" in program.text(each) for each in arguments[:1])
    if name in ("floor", "ceil", "query", *LISTS["comparing"]) or (name == "round" and not arguments):
        return False
    has_code = any(isinstance(x, Function | Partial | Method) for each in arguments for x in leaves(each.value))
    has_code = has_code or (name in ("agg", "aggregate") and any(isinstance(x.value, External) for x in arguments))
    known = ("", *LISTS["nameless_keywords"], *LISTS["naming_keywords"])
    is_free = name == "assign" or name_of(call).startswith(LISTS["learning_packages"])
    return not has_code and (is_free or all(_keyword(program, each) in known for each in arguments))


def _is_module(program: Program, part: Moment) -> bool:
    return isinstance(part.value, External) and not isinstance(program.parent(part), cst.Arg)


def _keyword(program: Program, argument: Moment) -> str:
    return getattr(getattr(program.parent(argument), "keyword", None), "value", "")


def _names_no_column(program: Program, call: Moment, argument: Moment) -> bool:
    """An argument that has a length is held against the changed table itself."""
    if keyword := _keyword(program, argument):
        return keyword in LISTS["nameless_keywords"] or bool(argument.rows)
    if isinstance(argument.value, Map):
        return only_shows(call)
    is_sized = argument.rows or isinstance(argument.value, ColumnNames) or argument is receiver(call)
    return bool(is_sized or short_name(call) in LISTS["nameless_calls"] or name_of(call).startswith("numpy."))


def takes_any_sign(call: Moment) -> bool:
    """For a metric or a cross-validation."""
    texts = [str(x.value) for each in call.parts.values() for x in leaves(each.value) if isinstance(x, Const)]
    is_known = short_name(call) in (*LISTS["any_sign_metrics"], *LISTS["cross_validators"])
    return is_known and not any(word in text for word in LISTS["bounded_words"] for text in texts)


def draws_nothing(call: Moment) -> bool:
    """Whether it is known to leave the global generator alone."""
    name, owner = name_of(call), estimator_of(receiver(call))
    if type(constant(given(call, None, "random_state"))) is int or constant(given(call, None, "shuffle")) is False:
        return True
    if owner:
        return not ("fit" in name or name == ".split") or is_seeded(owner)
    is_known = operation(name) or call.value.estimator or name.startswith(("sklearn.", "pandas.read_", "os.", "time."))
    return bool(not name or "seed" in name or (is_known and short_name(call) not in LISTS["drawing"]))


def is_seeded(estimator: Estimator) -> bool:
    """Whether fitting it is known to take no numbers from the global generator."""
    own = [each for each in nested(estimator) if each.model.does != "pipeline"]
    own = [each for each in own if each.model.does != "splitter" or each.settings.keys() & {"shuffle", "test_size"}]
    names = [class_name(each) for each in own if not is_given(each.settings.get("random_state"))]
    names += [x.dotted.rpartition(".")[2] for each in own for x in each.given if isinstance(x, External)]
    return set(names) <= set(LISTS["repeatable"])


def looks_up_numbers(call: Moment, operand: Moment) -> bool:
    """`values.map({0.5: ...})`"""
    tables = [x.value for x in call.parts.values() if isinstance(x.value, Map)] if operand is receiver(call) else []
    is_by_text = all(each.entries and all(isinstance(key, str) for key in each.entries) for each in tables)
    return short_name(call) in ("map", "replace") and not is_by_text


def borne_by_estimator(program: Program, holder: Moment) -> Change:
    borne = ~NOTHING
    made = program.origin(holder)[0]
    made = made.parts.get(made.node.value, made) if type(made.node) is cst.Subscript else made  # `best_estimator_[-1]`
    for each in alternatives(((name_of(made) == ".best_estimator_" and receiver(made)) or holder).value):
        for estimator in nested(each) if isinstance(each, Estimator) else [None]:
            borne &= _borne_by(program, estimator) if estimator and estimator.dotted else ROWS | Change.DIRECT
    return borne


def predicts_from_any(holder: Moment) -> bool:
    """Even a model that must be fitted on positive values does, unless a step inside it transforms them."""
    inner = [x for each in alternatives(holder.value) if isinstance(each, Estimator) for x in nested(each)]
    return len(inner) == 1 and class_name(inner[0]) != "CategoricalNB"


def _borne_by(program: Program, estimator: Estimator) -> Change:
    """A network takes any numbers. Of another estimator, its class and each of its settings must be known."""
    kind, settings = class_name(estimator), estimator.settings
    if estimator.dotted.partition(".")[0] not in LISTS["model_packages"]:
        is_network = estimator.dotted.partition(".")[0] in LISTS["network_packages"]
        return ROWS | Change.RANGE | Change.COLUMNS if is_network else Change.DIRECT
    is_wrapper = estimator.model.does in ("pipeline", "search", "splitter")
    own = [("", each) for each in estimator.args.items] + [(str(key), each) for key, each in settings.items()]
    texts = [text_of(x) or getattr(x, "dotted", "") for x in estimator.given if not isinstance(x, Estimator)]
    borne = Change.DIRECT
    if (is_wrapper or kind in TRANSFORMERS or kind.removesuffix("CV").endswith(LISTS["any_sign"])) and not any(
        word in text for word in LISTS["bounded_words"] for text in (kind, *texts)
    ):
        borne |= Change.RANGE
    if not all(_is_plain_setting(program, key, each, is_wrapper) for key, each in own):
        return borne
    is_strict = any(word in kind for word in LISTS["closed_sets"]) and not takes_new_values(estimator)
    borne |= NOTHING if asks_for_rows(estimator) or is_strict else ROWS
    if "selects" not in estimator.model.traits or estimator.model.does != "pipeline":
        borne |= Change.COLUMNS | (NOTHING if "warm_start" in settings else Change.BASIS)
        is_modest = _most(estimator, "column_counts") <= (_MOST_TOPICS if kind == "TruncatedSVD" else FEW)
        borne |= Change.WIDTH if is_modest or kind in LISTS["any_width"] else NOTHING
    return borne


def _is_plain_setting(program: Program, key: str, setting: Value, is_wrapper: bool) -> bool:
    """Whether it is known to say nothing of single rows or columns."""
    if isinstance(setting, Either):
        return all(_is_plain_setting(program, key, each, is_wrapper) for each in alternatives(setting))
    if isinstance(setting, Seq | Map):
        is_listed = is_wrapper or key in LISTS["listed_settings"] or all(each.estimator for each in leaves(setting))
        return is_listed and all(_is_plain_setting(program, key, x, is_wrapper) for x in leaves(setting))
    if isinstance(setting, Const):
        return bool(_WORD.fullmatch(text_of(setting) or "")) and (is_wrapper or not _PER_COLUMN.search(key))
    made = program.journal.made_by.get(setting, (None,))[0]
    is_counter = isinstance(setting, Index) and (setting.single or key in LISTS["listed_settings"])
    is_figure = isinstance(setting, Data) and not setting.rows and not program.is_from_length(setting)
    is_figure = is_figure and (
        key in LISTS["listed_settings"] or is_wrapper or not made or not has_length(program, made)
    )
    is_tuned = made and last_name(made.node) in LISTS["suggestions"]
    return bool(is_counter or is_figure or is_tuned or isinstance(setting, External) or setting.estimator)


def takes_new_values(encoder: Estimator) -> bool:
    return getattr(encoder.settings.get("handle_unknown"), "value", "error") != "error"


def asks_for_rows(estimator: Estimator) -> bool:
    return _most(estimator, "row_counts") > MOST_ROWS and class_name(estimator) not in LISTS["any_height"]


def _most(estimator: Estimator, kind: str) -> float:
    """The largest number of rows or columns that a setting asks for."""
    counts = [estimator.settings.get(key) for key in LISTS[kind]]
    counts += estimator.args.items[:1] if class_name(estimator).endswith(LISTS[f"{kind}_first"]) else ()
    found = [x for each in filter(None, counts) for x in leaves(each)]
    numbers = [each.value for each in found if isinstance(each, Const) and type(each.value) is int]
    return max([0, *numbers, *(FEW + 1 for each in found if isinstance(each, Data))])
