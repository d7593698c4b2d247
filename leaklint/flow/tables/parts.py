"""Rows that are known only by what the program asks for: `build(split="test")`, or the files of `root/train`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from leaklint.facts.marks import Reloaded, events
from leaklint.facts.rows import SetRole, Source, Where, narrow, sources, whole
from leaklint.facts.trace import FilterMade, Use
from leaklint.flow.domain.combine import as_data
from leaklint.flow.domain.data import Data, Table, Unknown, has_rows, identity, is_blank, unknown
from leaklint.flow.domain.values import Class, Const, Seq, Text, Value, text_of
from leaklint.flow.interpreter import Interpreter
from leaklint.models import names


def read_again(vm: Interpreter, data: Data) -> Data:
    """Mark rows that another call of the program has read before."""
    firsts = [source.site for source, _ in data.rows if source.site]
    now = vm.site()
    trail = [each.spot for each in (*now.calls, now)]
    if firsts and all([each.spot for each in (*first.calls, first)] != trail for first in firsts):
        data.history |= {Reloaded(now, "")}
    return data


def recipe(value: Value) -> Hashable:
    """Equal for arguments that are sure to be equal, texts with holes too."""
    return identity(value), tuple(filler.symbol for filler in value.fillers) if isinstance(value, Text) else ()


def role_asked_for(key: Hashable, value: Value) -> SetRole | None:
    if isinstance(value, Const) and isinstance(value.value, bool):
        is_flag = isinstance(key, str) and names.matches("training-flags", key)
        return None if not is_flag else "train" if value.value else "test"
    text = text_of(value) or ""
    return names.set_role(text) if text.isalpha() and isinstance(value, Const) and value.known else None


def roles_asked_for(arguments: Mapping[Hashable, Value]) -> set[SetRole]:
    return {role for key, value in arguments.items() if (role := role_asked_for(key, value))}


def part_asked_for(vm: Interpreter, maker: Hashable, arguments: Mapping[Hashable, Value]) -> Data | None:
    """The rows that something unread makes, if exactly one set is named among its arguments."""
    roles = roles_asked_for(arguments)
    if len(roles) != 1 or any(map(has_rows, arguments.values())):
        return None
    made, key = unknown(), (maker, frozenset((key, recipe(value)) for key, value in arguments.items()))
    # The project's own class may pick its rows in any way, and we failed to follow that.
    source = Source("unknown", site=vm.site(), family=0 if isinstance(maker, Class) else hash(maker))
    made.rows = whole(vm.world.sources.setdefault(key, source))
    vm.name_rows(made.rows, None, "argument", roles.pop())
    return read_again(vm, made)


def as_named_sets(vm: Interpreter, value: Value) -> Value:
    """`train, test = unknown_loader()` are the named parts of one data set, as `parts["train"]` would be."""
    if not isinstance(value, Unknown) or value.cut_from or not is_blank(value) or len(value.rows) != 1:
        return value
    (source,) = sources(value.rows)
    if not source.site or any(each.kind != "unknown" for each in source.parents):
        return value
    made = value.derive()
    made.symbol, made.cut_from = value.symbol, (value.rows, source.site)
    return made


def as_named_part(vm: Interpreter, piece: Value, name: str) -> Value:
    """`train, test = unknown_split(table)` are different rows of the table."""
    if not isinstance(piece, Unknown) or not piece.cut_from or not (role := names.set_role(name)):
        return piece
    rows, site = piece.cut_from
    part = Where(("part", site.time), "==", role, True)
    vm.trace.note(part, lambda: FilterMade(site, "", part, False))
    made = piece.derive(narrow(rows, [part]))
    made.cut_from = None
    return made


def under_name(vm: Interpreter, value: Value, name: str, before: Value | None) -> Value:
    """`test_loader = DataLoader(train_set)` gives the training rows a second role."""
    if not isinstance(value, Table) or names.set_role(name) in (None, "train"):
        return value
    if isinstance(before, Data | Seq) and as_data(before).rows == value.rows:
        return value  # `X_test = scale(X_test)` gives them no new role
    is_training = (value.rows, "train", "variable") in vm.trace.about_data
    return (
        value.after(Reloaded(vm.site(), "")) if is_training and not (value.view or events(value.marks, Use)) else value
    )
