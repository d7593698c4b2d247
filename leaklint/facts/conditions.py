"""The conditions under which something happens. Two things meet in one run only if their conditions agree."""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

TRUTHY = "is true"
RAISED = "raised"  # the value of a `try` whose first handler runs


class Equals(NamedTuple):
    """`subject == value` is `holds`, or with the value TRUTHY, `bool(subject)` is."""

    subject: Hashable
    value: Hashable
    holds: bool


class NotAll(NamedTuple):
    conditions: Conditions


Conditions = frozenset[Equals | NotAll]
ALWAYS: Conditions = frozenset()


def negated(conditions: Conditions) -> Conditions:
    if len(conditions) != 1:
        return frozenset((NotAll(conditions),))
    (only,) = conditions
    return only.conditions if isinstance(only, NotAll) else frozenset((Equals(*only[:2], not only.holds),))


def agree(first: Conditions, second: Conditions) -> bool:
    """Whether one run can meet both."""
    if not first or not second or first is second:
        return True
    return _agree(first, second)


# Each read of a variable with alternatives asks again.
@lru_cache(maxsize=2048)
def _agree(first: Conditions, second: Conditions) -> bool:
    both, implied = first | second, ALWAYS
    for each in both:
        if isinstance(each, NotAll) and len(left := each.conditions - both) < 2:
            if not left:
                return False
            implied |= negated(left)  # `not (a and b)` beside `a` means `not b`
    return not _clash(first - second, second - first) and not (implied and _clash(implied - both, both | implied))


def _clash(first: Conditions, second: Conditions) -> bool:
    by_subject: dict[Hashable, list[Equals]] = {}
    for a in first:
        if type(a) is Equals:
            by_subject.setdefault(a.subject, []).append(a)
    for b in second if by_subject else ():
        if type(b) is Equals and b.subject in by_subject and any(_exclude(a, b) for a in by_subject[b.subject]):
            return True
    return False


def _exclude(a: Equals, b: Equals) -> bool:
    return a.holds != b.holds if a.value == b.value else a.holds and b.holds and TRUTHY not in (a.value, b.value)
