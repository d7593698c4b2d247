"""Names and literals."""

from __future__ import annotations

import re
from keyword import iskeyword

import libcst as cst

from leaklint.facts.columns import unnamed
from leaklint.facts.marks import HOLE
from leaklint.flow.context import Frame
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import as_data
from leaklint.flow.domain.data import number, selects
from leaklint.flow.domain.joins import MOST_ITEMS
from leaklint.flow.domain.texts import formatted
from leaklint.flow.domain.values import FALSE, NONE, TRUE, Const, Either, Import, Map, Scope, Seq, Value, text_of
from leaklint.flow.interpreter import EFFECTS, EXPRESSIONS, Interpreter, handles
from leaklint.flow.python import containers, imports
from leaklint.flow.python.slips import note_result
from leaklint.flow.tables.columns import column
from leaklint.flow.tables.rows import take_rows

_KEYWORDS = {"True": TRUE, "False": FALSE, "None": NONE}
_COLUMN_IN_TEXT = re.compile(r"""('[^']*'|"[^"]*")|(?<![@\w.])([A-Za-z_]\w*)(?![\w(])""")


@handles(EXPRESSIONS, cst.Name)
def _name(vm: Interpreter, node: cst.Name) -> Value:
    name = node.value
    scope: Scope | None = vm.context.frame.scope
    while scope:
        value = scope.names.get(name)
        if value is not None:
            if id(value) in vm.watched:
                vm.watched[id(value)] = True
            return imports.resolve(vm, value) if type(value) is Import or type(value) is Either else value
        outermost, scope = scope, scope.parent
    return _KEYWORDS.get(name) or imports.undefined(vm, outermost, name)


@handles(EXPRESSIONS, cst.Integer, cst.Float)
def _number(vm: Interpreter, node: cst.Integer | cst.Float) -> Value:
    if len(node.value) > 30:
        return number()
    return Const(int(node.value, 0) if type(node) is cst.Integer else float(node.value))


@handles(EXPRESSIONS, cst.SimpleString)
def _string(vm: Interpreter, node: cst.SimpleString) -> Value:
    # Escapes stay as written: texts are only compared with each other.
    text = node.value
    return Const(text[1:-1] if text[0] in "'\"" and text[1] != text[0] else node.raw_value)


@handles(EXPRESSIONS, cst.ConcatenatedString)
def _adjacent_strings(vm: Interpreter, node: cst.ConcatenatedString) -> Value:
    return formatted([vm.eval(node.left), vm.eval(node.right)])


@handles(EXPRESSIONS, cst.FormattedString, cst.TemplatedString)
def _formatted_string(vm: Interpreter, node: cst.FormattedString | cst.TemplatedString) -> Value:
    return formatted(
        vm.eval(part.expression) if hasattr(part, "expression") else Const(getattr(part, "value", HOLE))
        for part in node.parts
    )


@handles(EXPRESSIONS, cst.Tuple, cst.List, cst.Set)
def _sequence(vm: Interpreter, node: cst.Tuple) -> Value:
    result = Seq(loops=len(vm.loops))
    for element in node.elements:
        value = vm.eval(element.value)
        if type(element) is cst.StarredElement:
            containers.extend(vm.at(element), result, value)
        elif len(result.items) < MOST_ITEMS:
            result.items += (value,)
        else:
            result.open = True
    return result


@handles(EXPRESSIONS, cst.Dict)
def _dict(vm: Interpreter, node: cst.Dict) -> Value:
    result = Map()
    for element in node.elements:
        known, value = len(vm.trace.facts), vm.eval(element.value)
        if isinstance(element, cst.DictElement):
            if (name := text_of(key := vm.eval(element.key))) and type(value) is not Const:
                note_result(vm, name, element.value, value, known)
            containers.put(vm, result, key, value)
        elif isinstance(value, Map):
            result.entries.update(value.entries)
            result.others.items += value.others.items
        else:
            result.others.items += (value,)
    return result


@handles(EXPRESSIONS, cst.Await)
def _await(vm: Interpreter, node: cst.Await) -> Value:
    return vm.eval(node.expression)


@handles(EXPRESSIONS, cst.Ellipsis)
def _ellipsis(vm: Interpreter, node: cst.Ellipsis) -> Value:
    return Const(...)


@handles(EFFECTS, "expression")
def _expression_in_text(vm: Interpreter, call: Call) -> Value:
    """`table.query("age > @limit")` or `table.eval("pace = minutes / km")`, where bare names are columns."""
    data, text = call.data, (text_of(call.get("value")) or HOLE).replace("&", " and ").replace("|", " or ")
    assigned, _, code = text.rpartition(" = ")
    try:
        node = cst.parse_expression(code.replace("@", "").strip()) if code.count("(") < 10 else cst.Ellipsis()
    except cst.ParserSyntaxError:
        node = cst.Ellipsis()
    frame = Frame(None, Scope(vm.frame.scope), node)
    frame.user = vm.frame.user
    named = [name for _, name in _COLUMN_IN_TEXT.findall(code) if name and not iskeyword(name)]
    frame.scope.names.update({name: column(vm, data, name) for name in named})
    with vm.within(frame=frame):
        result = as_data(vm.eval(node))
    if call.has("filters"):
        return take_rows(vm, data, result) if selects(result) else vm.apply("subset", data, Const(text))
    return data.derive(
        columns=data.columns.assign(assigned.strip(), result.marks) if assigned else unnamed(result.marks)
    )
