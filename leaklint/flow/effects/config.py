"""Config files that the program loads. Each value in them is a switch: it decides as it stands today."""

from __future__ import annotations

import os
from typing import Any

from leaklint.facts.marks import HOLE
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.data import Data, Number, Row, unknown
from leaklint.flow.domain.options import key_in, origin, overridable, setting_in, unset
from leaklint.flow.domain.paths import file_name, in_project
from leaklint.flow.domain.texts import as_text
from leaklint.flow.domain.values import (
    NONE,
    Class,
    Const,
    Import,
    Instance,
    Map,
    Method,
    Partial,
    Seq,
    Switch,
    Value,
    text_of,
    truth_of,
)
from leaklint.flow.effects.command_line import script_arguments
from leaklint.flow.effects.storage import load
from leaklint.flow.effects.unknown import unknown_call
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.python.attributes import get_attribute
from leaklint.flow.python.imports import resolve
from leaklint.flow.tables.columns import names_in
from leaklint.models import names
from leaklint.project.settings.composition import compose
from leaklint.project.settings.files import ConfigFile, up_to_root
from leaklint.project.settings.trees import interpolated

_FORMATS = ("toml", "json", "ini")
_PATH_METHODS = frozenset("joinpath open read_text read_bytes resolve expanduser with_name with_suffix".split())
_MOST_NESTED = 8
_RESERVED = frozenset(("_target_", "_args_", "_partial_", "_recursive_", "_convert_"))


def as_switch(vm: Interpreter, value: Any, setting: str) -> Value:
    """In the run that flips it, a truth value is its opposite, and any other value decides nothing."""
    place, _, key = setting.partition(": ")
    switch = Switch(key, place)
    if switch in vm.variant.flipped and not isinstance(value, bool):
        return overridable(Const(value), setting)
    made = Const(not value if switch in vm.variant.flipped else value)
    made.switch = switch
    return made


def _value(vm: Interpreter, tree: Any, setting: str) -> Value:
    if isinstance(tree, dict):
        made = Map({key: _value(vm, each, key_in(setting, key)) for key, each in tree.items()})
        made.setting = setting
        return made
    if isinstance(tree, list):
        items = tuple(_value(vm, each, key_in(setting, place)) for place, each in enumerate(tree))
        return Seq(items, loops=len(vm.loops))
    if tree is ...:
        return unset(setting)
    return overridable(Const(str(tree)), setting) if isinstance(tree, _Default) else as_switch(vm, tree, setting)


class _Default(str):
    """The default of an environment variable."""


def _resolver(name: str, arguments: list[str]) -> Any:
    if name.rpartition(".")[2] != "env":
        return ...
    has_default = len(arguments) > 1 and arguments[1] != "null"
    return _Default(arguments[1] if has_default else f"<{key_in(origin('environment'), arguments[0])}>")


def _candidates(vm: Interpreter, path: str) -> list[str]:
    if not (found := in_project(path)):
        return []
    root = vm.project.settings.root
    folders = [root] if found[1] else up_to_root(root, str(vm.world.script[0]))
    return [os.path.join(folder, found[0]) for folder in folders]


def _settings(vm: Interpreter, tree: Any, name: str, interpolates: bool) -> Value:
    tree = interpolated(tree, _resolver) if interpolates and tree else tree
    return _value(vm, tree if isinstance(tree, dict | list) else ..., origin(name))


@handles(EFFECTS, "read-config")
def _read_config(vm: Interpreter, call: Call) -> Value:
    given = call.get("path") or NONE
    source = given.content_of if isinstance(given, Number) and given.content_of else given
    if isinstance(source, Row) and call.name.endswith("s"):
        return source.some_columns()  # a line of a file
    path = text_of(as_text(source)) or HOLE
    name = file_name(path) or ""
    name = "the config" if not name or name.isdigit() else name  # as for `sys.argv[1]`
    format = next((each for each in _FORMATS if call.has(each) or name.endswith(f".{each}")), "yaml")
    found: ConfigFile | None = None
    if not vm.world.disk.get(path):
        found = vm.project.settings.first(_candidates(vm, path), format)
    if found or (not vm.world.disk.get(path) and (format != "json" or names.matches("config-files", name))):
        return _settings(vm, found and found.tree, name, call.has("interpolates"))
    is_text = isinstance(source, Data) and call.name.endswith("s")  # such as a line of a file, or a column
    return unknown_call(vm, call) if is_text else load(vm, call, source)


@handles(EFFECTS, "compose-config")
def _compose_config(vm: Interpreter, call: Call) -> Value:
    folder, name, file = text_of(call.get("path")) or ".", text_of(call.get("name")), vm.frame.user.file
    if not name or not file:
        return unset(origin("the config"))
    given, primary = call.get("arguments"), name if name.endswith((".yaml", ".yml")) else f"{name}.yaml"
    overrides = script_arguments(vm) if given is None else names_in(given) or []
    beside = [] if HOLE in folder else [os.path.join(file.path.parent, folder, primary)]
    found = vm.project.settings.first([*beside, *_candidates(vm, f"{folder}/{primary}")])
    top = found and found.path.removesuffix(os.path.normpath(primary))
    tree = compose(vm.project.settings, top, primary, overrides) if top else None
    return _settings(vm, tree, os.path.basename(primary), True)


@handles(EFFECTS, "merge-config")
def _merge_config(vm: Interpreter, call: Call) -> Value:
    layers = [_fields(each) for each in call.args]
    merged = layers[0] if layers else unknown()
    for layer in layers[1:]:
        merged = _merged(merged, layer, _MOST_NESTED)
    return merged


def _fields(value: Value) -> Value:
    """A schema counts with its defaults."""
    if not isinstance(value, Class | Instance):
        return value
    cls, own = (value, {}) if isinstance(value, Class) else (value.of, value.attributes)
    made = Map({name: found for name in cls.fields if (found := own.get(name) or cls.find(name))})
    made.setting = origin(cls.name)
    return made


def _merged(base: Value, over: Value | None, depth: int) -> Value:
    """`over` is None where unknown settings may replace any of the base's."""
    base = _fields(base)
    if not isinstance(base, Map) or not depth:
        return over or base
    made = Map()
    made.setting = base.setting or (over.setting if over else "")
    if isinstance(over, Map):
        made.entries.update(base.entries)
        for key, value in over.entries.items():
            is_nested = key in base.entries and isinstance(value, Map)
            made.entries[key] = _merged(base.entries[key], value, depth - 1) if is_nested else value
        return made
    for key, value in base.entries.items():
        setting = key_in(made.setting or origin("the config"), key)
        made.entries[key] = overridable(_merged(value, None, depth - 1), setting)
    return made


@handles(EFFECTS, "instantiate")
def _instantiate(vm: Interpreter, call: Call) -> Value:
    config, *args = call.args or [call.kwargs.pop("config", NONE)]
    if not isinstance(config, Map) or not text_of(config.entries.get("_target_")):
        return vm.call(unknown(), Call(args, call.kwargs, call.name))
    return _built(vm, config, args, call.kwargs, _MOST_NESTED)


def _built(vm: Interpreter, config: Value, args: list[Value], given: dict[str, Value], depth: int) -> Value:
    if isinstance(config, Seq) and depth:
        return Seq(tuple(_built(vm, each, [], {}, depth - 1) for each in config.items), config.open, config.marks)
    if not isinstance(config, Map) or not depth:
        return config
    entries = dict(config.entries)
    entries.update(given.items())
    if truth_of(entries.get("_recursive_")) is not False:
        entries = {key: given.get(str(key)) or _built(vm, each, [], {}, depth - 1) for key, each in entries.items()}
    if not (target := text_of(entries.get("_target_"))):
        made = Map(entries)
        made.setting = config.setting
        return made
    listed = entries.get("_args_")
    args = args or list(listed.items if isinstance(listed, Seq) else ())
    kwargs = {key: value for key, value in entries.items() if isinstance(key, str) and key not in _RESERVED}
    callee = _named(vm, target)
    if truth_of(entries.get("_partial_")):
        return Partial(callee, *args, kwargs=kwargs)
    return vm.call(callee, Call(args, kwargs, target.rpartition(".")[2]))


@handles(EFFECTS, "locate")
def _locate(vm: Interpreter, call: Call) -> Value:
    dotted, file = text_of(call.get("data")) or "", vm.frame.user.file
    if not call.has("imports"):
        return _named(vm, dotted)
    if file and all(map(str.isidentifier, dotted.split("."))) and vm.project.may_import(file, dotted):
        return resolve(vm, Import(dotted, None, file, 0))
    return unknown_call(vm, call)


def _named(vm: Interpreter, dotted: str) -> Value:
    package, *members = dotted.split(".")
    if not all(each.isidentifier() for each in (package, *members)):
        return unknown()
    vm.world.libraries |= {package} & vm.catalog.files.keys()
    found = resolve(vm, Import(package, None, vm.frame.user.file, 0))
    for name in members:
        found = get_attribute(vm, found, name)
    return found


def setting_method(vm: Interpreter, owner: Value, call: Call) -> Value | None:
    if call.name in ("to_dict", "as_dict", "dict", "model_dump") and not isinstance(owner, Const):
        return owner
    if call.name in _PATH_METHODS and (path := as_text(owner)) is not owner:
        return vm.call(Method(path, call.name), call)
    return _look_up(vm, owner, call) if call.name in ("get", "pop") else None


def _look_up(vm: Interpreter, owner: Value, call: Call) -> Value | None:
    """`settings.get(key, default)`, where the key is not known to be there."""
    key, default = text_of(next(iter(call.args), None)), next(iter(call.values[1:]), None)
    if not key or not setting_in(owner, key):
        return None
    setting = key_in(owner.setting, key)
    if isinstance(default, Map) and not default.entries:
        default = _value(vm, {} if type(owner) is Map else ..., setting)
    if type(owner) is not Map:
        return overridable(default, setting)
    default = default or NONE
    return as_switch(vm, default.value, setting) if type(default) is Const and default.known else default
