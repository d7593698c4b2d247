"""What a data file holds: what this program saved in it, or else the script of the project that writes it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from leaklint.flow.domain.paths import file_name, is_in_folder, same_file
from leaklint.flow.domain.values import Value
from leaklint.flow.interpreter import Interpreter
from leaklint.models import names

if TYPE_CHECKING:
    from leaklint.sources.parsing import ParsedFile

_MOST_WRITERS = 3  # tried for one file, likeliest first
_STEPS_FOR_WRONG_GUESSES = 8000


def stored(vm: Interpreter, path: str, reader: str) -> Value | None:
    def find() -> Value | None:
        found = next((held for saved, held in reversed(vm.world.disk.items()) if same_file(saved, path)), None)
        inside = [] if found else [held for saved, held in vm.world.disk.items() if is_part(saved)]
        return found or (inside[0] if len(inside) == 1 else None)

    def is_part(saved: str) -> bool:
        """`read_parquet(folder)` reads the parquet files in it."""
        return saved.rpartition(".")[2] in names.words(reader) and is_in_folder(saved, path)

    def may_save(writer: ParsedFile) -> bool:
        known = world.saved_by.get(writer.path, [path])
        return writer.path not in world.writers_run and any(same_file(each, path) or is_part(each) for each in known)

    name, world = file_name(path), vm.world
    if (found := find()) or not name:
        return found
    for writer in filter(may_save, _writers(vm, name)):
        if writer.path not in world.saved_by and not vm.project.saves_by_name(writer, name):
            if world.steps_lost > _STEPS_FOR_WRONG_GUESSES:
                continue
            _run(vm, writer, find, is_guess=True)
        if may_save(writer):
            _run(vm, writer, find)
        if found := find():
            return found
    return None


def fill_folder(vm: Interpreter, name: str) -> None:
    """Run the scripts that write files into a folder of this name."""
    for writer in _writers(vm, f"{name}/"):
        if writer.path not in vm.world.writers_run:
            vm.world.writers_run.add(writer.path)
            vm.run_writer(vm, writer)


def _writers(vm: Interpreter, name: str) -> list[ParsedFile]:
    """None while writers are not wanted. The run is then repeated if they turn out to matter."""
    world, is_searched = vm.world, vm.variant.with_writers
    found = vm.project.writers(name, _MOST_WRITERS) if is_searched else []
    if is_searched and not world.is_guessing:
        return found
    world.misses_writers |= not is_searched or any(each.path not in world.writers_run for each in found)
    return []


def _run(vm: Interpreter, writer: ParsedFile, find: Callable[[], Value | None], is_guess: bool = False) -> None:
    """A guessed writer first runs without its own writers, since each wrong guess would lead to further ones."""
    world, steps = vm.world, vm.steps
    disk, run, modules = dict(world.disk), set(world.writers_run), dict(world.modules)
    world.writers_run.add(writer.path)
    world.is_guessing, world.misses_writers = is_guess, False
    vm.run_writer(vm, writer)
    lacks_input, world.is_guessing, found = is_guess and world.misses_writers, False, find()
    if (lacks_input or not found) and writer.path not in world.saved_by:
        # It may be a later stage, whose own input is not saved yet. It runs again when its files are wanted.
        world.saved_by[writer.path] = [each for each, held in world.disk.items() if disk.get(each) is not held]
        world.disk, world.writers_run = disk, run
        world.modules = modules if lacks_input else world.modules
        world.steps_lost += 0 if found or not is_guess else vm.steps - steps
