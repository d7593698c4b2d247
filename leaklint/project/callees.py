"""The definitions that one call may run, found by following names forward from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile

from leaklint.project.outline import Definition
from leaklint.project.signs import Sign
from leaklint.project.units import COMMON_METHODS, Unit, Units

_FURTHER_FOR_FITS = 1  # `train` calls `run_epoch`, which calls `backward`
_MOST_CALLS_TO_SAVE = 4  # past that, the names in a library lead to all of it


class Calls:
    def __init__(self, units: Units) -> None:
        self._units = units
        self.is_large_helper = cache(self._is_large_helper)
        self.has_saving_command = cache(self._has_saving_command)
        self._methods = cache(self._group_methods)

    def _is_large_helper(self, path: str, owner: str, name: str, weight: int, depth: int) -> bool:
        """Whether a function, or a method of this class or its bases, may run more code than `weight`, and makes no
        rows of its own within `depth` further calls."""
        unit = self._units.of_file(path).get(owner or name)
        for each, calls in self._run_by([unit], name) if unit else ():
            if calls > depth + _FURTHER_FOR_FITS and weight < 0:
                break
            sign = each.sign if each else Sign.FITS
            if sign > Sign.PREDICTS and calls <= depth + (_FURTHER_FOR_FITS if sign is Sign.FITS else 0):
                return False
            weight -= each.weight if each else 1
        return weight < 0

    def _has_saving_command(self, path: str) -> bool:
        """Whether the module's own code, or a function that a runner can call without arguments, may save data."""
        commands = [
            unit
            for name, unit in self._units.of_file(path).items()
            if not name or (not name.startswith("test") and any(own.is_command for own in unit.definitions))
        ]
        near = takewhile(lambda found: found[1] <= _MOST_CALLS_TO_SAVE, self._run_by(commands))
        return any(each is None or each.saves for each, _ in near)

    def _run_by(self, starts: Sequence[Unit], method: str = "") -> Iterator[tuple[Definition | None, int]]:
        """The nearest first, each with the number of calls on the way. None stands for a file that has no outline."""
        queue = [
            each
            for start in starts
            for each in (self._methods(start).get(f".{method}", ()) if start.is_class else self._entered(start))
        ]
        depths, named, classes = dict.fromkeys(queue, 0), set(starts), [each for each in starts if each.is_class]
        attributes: set[str] = set()

        def add(found: Iterable[tuple[Unit, int]]) -> None:
            queue.extend(new := [each for each in found if each not in depths])
            depths.update(dict.fromkeys(new, depth + 1))

        for unit, place in queue:
            depth = depths[unit, place]
            if not unit.definitions:
                yield None, depth
                continue
            yield (each := unit.definitions[place]), depth
            used = (set(each.attributes.split()) - COMMON_METHODS).union(each.own_attributes) - attributes
            attributes |= used
            for known in classes:
                add(method for name in self._methods(known).keys() & used for method in self._methods(known)[name])
            for target in set(self._units.targets(unit)[place]) - named:
                named.add(target)
                add(self._entered(target))
                if target.is_class:
                    classes.append(target)
                    methods = self._methods(target)
                    add(method for name in methods.keys() & attributes for method in methods[name])

    def _entered(self, unit: Unit) -> list[tuple[Unit, int]]:
        """What may run just because this unit is named."""
        return [
            (base, place)
            for base in self._units.lineage(unit) or [unit]
            for place, each in enumerate(base.definitions)
            if each.is_implicit
        ] or [(unit, 0)]

    def _group_methods(self, unit: Unit) -> dict[str, list[tuple[Unit, int]]]:
        methods = defaultdict(list)
        for base in self._units.lineage(unit):
            for place, each in enumerate(base.definitions):
                methods[f".{each.name}"].append((base, place))
        return dict(methods)
