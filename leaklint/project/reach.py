"""Which definitions can reach a fit or a split, for all that a file can get to at once.

An attribute stands for the methods of that name in the code's own class, and in the classes that it names or gets
from a function. So the answer for a file depends only on what it imports.
"""

from collections import defaultdict
from collections.abc import Iterable

from leaklint.project.outline import Definition
from leaklint.project.signs import Sign
from leaklint.project.units import COMMON_METHODS, Unit, Units

LOADER_HOOK = "_dataloader"  # how the methods of a data module end


class Reach:
    def __init__(self, units: Units) -> None:
        self._units = units
        self._reaching: dict[Unit, set[int]] = {}  # places among its definitions, for each unit that is settled
        self._reach_when_named: set[Unit] = set()
        # Those that reach: of a class its own and inherited ones, and of a function those of what it may return.
        self._methods: dict[Unit, frozenset[str]] = {}

    def starts(self, path: str) -> list[str] | None:
        """The functions of a module that are worth running on their own. None if nothing in it is."""
        units = self._units.of_file(path).values()
        self._settle(units)
        found = [each for unit in units for each in self._starts_in(unit)]
        return sorted({each.qualified for each in found if each.name}) if found else None

    def _starts_in(self, unit: Unit) -> list[Definition]:
        reaching = self._reaching[unit]
        found = [each for place, each in enumerate(unit.definitions) if place in reaching or each.sign]
        if not unit.is_class or not found:
            return found
        # Without a fit or any rows in sight, a method that predicts is no evaluation.
        if not reaching and all(each.sign is Sign.PREDICTS for each in found):
            return []
        # A class's methods are run on one instance, so those that fill it for these count too.
        read = {name for each in found for name in each.own_attributes}
        waiting = [each for base in self._units.lineage(unit) for each in base.definitions]
        while due := [each for each in waiting if f".{each.name}" in read or not read.isdisjoint(each.stores)]:
            waiting = [each for each in waiting if each not in due]
            read.update(name for each in due for name in each.own_attributes)
        names_sets = unit.definitions[-1].sign is Sign.SUGGESTS
        return found + [
            each
            for each in unit.definitions
            if each.name == "__init__"
            or each.name.endswith(LOADER_HOOK)
            or not read.isdisjoint(each.stores)
            or (names_sets and each.stores)
        ]

    def _settle(self, wanted: Iterable[Unit]) -> None:
        """Follow the names of all that these units can get to, and then carry the signs back."""
        new = [unit for unit in wanted if unit not in self._reaching]
        self._reaching.update((unit, set()) for unit in new)
        users: defaultdict[Unit, list[Unit]] = defaultdict(list)
        for unit in new:
            for target in {target for own in self._units.targets(unit) for target in own}:
                users[target].append(unit)
                if target not in self._reaching:
                    self._reaching[target] = set()
                    new.append(target)
        waiting = dict.fromkeys(unit for unit in new if self._may_start(unit))
        while waiting:
            unit, _ = waiting.popitem()
            before = unit in self._reach_when_named, self._methods.get(unit, frozenset())
            self._update(unit)
            if before != (unit in self._reach_when_named, self._methods[unit]):
                waiting.update(dict.fromkeys(users[unit]))

    def _may_start(self, unit: Unit) -> bool:
        named = (target for own in self._units.targets(unit) for target in own)
        return (
            not unit.definitions
            or any(each.sign is Sign.FITS for each in unit.definitions)
            or any(target in self._methods for target in named)
        )

    def _update(self, unit: Unit) -> None:
        targets, reaching, bases = self._units.targets(unit), self._reaching[unit], self._units.lineage(unit)[1:]
        others = {name for own in targets for each in own for name in self._methods.get(each, ())} - COMMON_METHODS
        own = {name for each in self._units.lineage(unit) for name in self._methods.get(each, ())}
        if not unit.definitions:
            self._reach_when_named.add(unit)
        known = -1
        while known < len(own):
            known = len(own)
            found = []
            for place, each in enumerate(unit.definitions):
                if place not in reaching and (
                    each.sign is Sign.FITS
                    or not self._reach_when_named.isdisjoint(targets[place])
                    or not own.isdisjoint(each.own_attributes)
                    or (others and not others.isdisjoint(each.attributes.split()))
                ):
                    reaching.add(place)
                    found.append(each)
            # A base class's method may call one that this class, or another base, overrides.
            for base in bases if own else ():
                found += (each for each in base.definitions if not own.isdisjoint(each.own_attributes))
            if any(each.is_implicit for each in found):
                self._reach_when_named.add(unit)
            own.update(f".{each.name}" for each in found if each.owner and each.name)
        self._methods[unit] = frozenset(own if unit.is_class else others)
