"""Which values may be one object, share their memory, or hold each other.

The analyzer keeps a value's identity only while it can follow it. So whatever an expression gives may be one of its
operands, unless the expression is known to make something new.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import libcst as cst

from leaklint.fixes.libraries import LISTS, operation
from leaklint.fixes.moments import (
    class_name,
    estimator_of,
    given,
    keys_of,
    name_of,
    names_columns,
    only_reads,
    receiver,
    short_name,
)
from leaklint.fixes.program import Program
from leaklint.flow.domain.data import Data, Index, Mask, Number
from leaklint.flow.domain.values import Either, Estimator, Instance, Map, Method, Partial, Seq, Value
from leaklint.flow.effects.settings import nested
from leaklint.flow.python.journal import Moment

CONTAINERS = (Seq, Map, Instance)
_MUTABLE = (Data, Estimator, Either, Method, Partial, *CONTAINERS)
_COMPUTED = (cst.BinaryOperation, cst.UnaryOperation, cst.Comparison, cst.FormattedString, cst.ConcatenatedString)
Links = Mapping[Value, list[tuple[Value, bool]]]  # each with whether it is a mere view


class Sharing:
    def __init__(self, program: Program) -> None:
        self._program, self._journal = program, program.journal
        self._later: defaultdict[Value, list[tuple[Value, bool]]] = defaultdict(list)
        self._earlier: defaultdict[Value, list[tuple[Value, bool]]] = defaultdict(list)
        links = [(old, new, False) for old, news in self._journal.joined_into.items() for new in news]
        for moments in self._journal.of_node.values():
            links += [(x.value, *link) for x in moments if isinstance(x.value, _MUTABLE) for link in self._takers(x)]
        for old, new, is_view in dict.fromkeys(links):
            if old is not new and isinstance(new, _MUTABLE):
                self._later[old].append((new, is_view))
                self._earlier[new].append((old, is_view))

    def holders(self, value: Value) -> list[Value]:
        """What was made of it, and may be it or have it inside."""
        return list(_reach({value: False}, self._later))[1:]

    def aliases(self, value: Value) -> dict[Value, bool]:
        """The other values through which it may change, each with whether they share only its memory."""
        is_container = isinstance(value, CONTAINERS)
        # What was put into a list is no alias of it.
        origins = _reach({value: False}, self._earlier, CONTAINERS if is_container else _MUTABLE)
        found = _reach(origins, self._later)
        return {
            other: is_view
            for other, is_view in found.items()
            if other is not value and isinstance(other, CONTAINERS) == is_container and not other.estimator
        }

    def indirect_readers(self, value: Value, since: int) -> list[Moment]:
        """Where something that holds it is used as a whole. What takes it out again is among its own readers."""
        readers = (x for each in self.holders(value) for x in self._journal.holding.get(each, ()) if x.time > since)
        return [x for x in readers if not (isinstance(x.value, Instance) and is_followed_into(x))]

    def _takers(self, use: Moment) -> Iterator[tuple[Value, bool]]:
        user, parent = use.parent, self._program.parent(use)
        is_container = isinstance(use.value, CONTAINERS)
        if isinstance(parent, cst.Return | cst.Lambda | cst.Yield | cst.From):
            caller = use.called_by()
            yield from [(caller.value, False)] if caller and self._is_new(caller.value, caller) else []
        elif isinstance(parent, cst.For | cst.CompFor | cst.Assign | cst.WithItem):
            for write in self._journal.written_by.get(use.line, ()):
                is_new = self._is_new(write.value, use) and not _is_inside(write.value, use.value)
                if write.beside is use.beside and write.time > use.end and is_new:
                    yield write.value, not is_container
            for each in use.beside.values() if isinstance(parent, cst.Assign) and parent.value is use.node else ():
                if isinstance(each.value, CONTAINERS) and _is_stored_in(self._program, each):
                    yield each.value, False
        elif user and not (user.entered and not name_of(user)):
            if (owner := receiver(user)) and owner is not use and short_name(user) in LISTS["list_methods"]:
                yield from [(owner.value, False)] if isinstance(owner.value, CONTAINERS) else []
            elif self._journal.made_by.get(user.value, (None,))[0] is user and not _makes_anew(user, use):
                yield user.value, not is_container and _is_view(user)

    def _is_new(self, value: Value, since: Moment) -> bool:
        made = self._journal.made_by.get(value, (None,))[0]
        return made is None or made.time >= since.time


def is_followed_into(instance: Moment) -> bool:
    """Whether the journal has what this use does with each attribute of an object."""
    user = instance.parent
    is_attribute = user and isinstance(user.node, cst.Attribute) and not name_of(user).startswith(".__")
    return not user or bool(is_attribute) or user.entered


def _is_inside(value: Value, whole: Value, depth: int = 3) -> bool:
    items = whole.items if isinstance(whole, Seq) and depth else ()
    return value is whole or any(_is_inside(value, each, depth - 1) for each in items)


def _is_stored_in(program: Program, owner: Moment) -> bool:
    target = program.parent(owner)
    return isinstance(target, cst.Subscript | cst.Attribute) and program.source(owner).is_stored_to(target)


def _is_view(user: Moment) -> bool:
    owner = receiver(user)
    return not isinstance(owner.value, CONTAINERS) if owner else _is_library(user)


def _is_library(call: Moment) -> bool:
    return name_of(call) in LISTS["viewing"] or (bool(name_of(call)) and only_reads(call))


def _makes_anew(user: Moment, use: Moment) -> bool:
    name, owner = name_of(user), receiver(user)
    if isinstance(use.value, Estimator | Method):
        is_member = owner is use and not isinstance(user.value, Estimator | Method)
        return is_member or isinstance(user.value, Data)
    if isinstance(use.value, CONTAINERS):
        return (owner is not None and owner is not use) or (_is_library(user) and name not in LISTS["viewing"])
    if isinstance(user.node, _COMPUTED) or isinstance(user.value, Number | Estimator):
        return True
    if isinstance(user.node, cst.Subscript):
        return use is not user[user.node.value] or any(map(_copies, keys_of(user, user.node)))
    if given(user, None, "copy") or (owner and isinstance(owner.value, CONTAINERS)):
        return False
    if step := estimator_of(owner):
        return not any(class_name(each) == "FunctionTransformer" for each in nested(step))
    if owner and (owner is not use or getattr(user.value, "view", None)):
        return True  # an argument of a method, or a column
    return name not in LISTS["viewing"] and bool(operation(name) or name.startswith(("sklearn.", "imblearn.")))


def _copies(key: Moment | cst.BaseSlice) -> bool:
    if not isinstance(key, Moment):
        return False
    is_positions = isinstance(key.value, Index) and not key.value.single
    return is_positions or isinstance(key.value, Mask | Seq) or names_columns(key.value)


def _reach(found: dict[Value, bool], links: Links, kinds: tuple[type, ...] = _MUTABLE) -> dict[Value, bool]:
    pending = list(found)
    while pending:
        value = pending.pop()
        for other, is_view in links.get(value, ()):
            if isinstance(other, kinds) and (other not in found or found[other] > (is_view or found[value])):
                found[other] = is_view or found[value]
                pending.append(other)
    return found
