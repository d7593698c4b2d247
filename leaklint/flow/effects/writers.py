"""What a data file holds: what this program saved in it, or else the script of the project that writes it."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from leaklint.flow.context import Context, Frame
from leaklint.flow.domain.paths import file_name, is_in_folder, may_meet, same_file
from leaklint.flow.domain.values import Scope, Value
from leaklint.flow.interpreter import Interpreter, LimitReached
from leaklint.models import names

if TYPE_CHECKING:
    from leaklint.project.project import Project
    from leaklint.sources.parsing import ParsedFile

_MOST_WRITERS = 3  # tried for one file, likeliest first


class WritersMissed(Exception):
    """The run has to start again, since it loaded a file whose writer was put off."""


def stored(vm: Interpreter, path: str, reader: str) -> Value | None:
    def find() -> Value | None:
        found = next((held for saved, held in reversed(vm.world.disk.items()) if is_read(saved)), None)
        inside = [] if found else [held for saved, held in vm.world.disk.items() if is_part(saved)]
        return found or (inside[0] if len(inside) == 1 else None)

    def is_read(saved: str) -> bool:
        reader = world.script[0]
        return same_file(saved, path) and may_meet((saved, world.savers.get(saved, reader)), (path, reader))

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
            world.saved_by[writer.path] = vm.project.tried_out(writer, partial(_paths_saved, vm))
        if may_save(writer):
            disk, run = dict(world.disk), set(world.writers_run)
            world.writers_run.add(writer.path)
            vm.run_writer(vm, writer)
            if found := find():
                return found
            if writer.path not in world.saved_by:
                # It may be a later stage, whose own input is not saved yet. It runs again when its files are wanted.
                world.saved_by[writer.path] = [each for each, held in world.disk.items() if disk.get(each) is not held]
                world.disk, world.writers_run = disk, run
    return None


def fill_folder(vm: Interpreter, name: str) -> None:
    """Run the scripts that write files into a folder of this name."""
    for writer in _writers(vm, f"{name}/"):
        if writer.path not in vm.world.writers_run:
            vm.world.writers_run.add(writer.path)
            vm.run_writer(vm, writer)


def _writers(vm: Interpreter, name: str) -> list[ParsedFile]:
    if vm.world.files_put_off is None:
        return vm.project.writers(name, _MOST_WRITERS)
    vm.world.files_put_off[name] = None
    return []


def put_off_writers(vm: Interpreter) -> None:
    """The scripts that saved a program's files matter only once it does something with rows."""

    def resume() -> None:
        if any(vm.project.writers(name, most=1) for name in wanted):
            raise WritersMissed
        vm.world.files_put_off = None

    wanted: dict[str, None] = {}
    vm.world.files_put_off, vm.trace.on_first_fact = wanted, resume


def _paths_saved(outer: Interpreter, project: Project) -> list[str]:
    """By a script on its own. With its own writers, each wrong guess would lead to further ones."""
    script = project.entry
    vm = Interpreter(project, script)
    vm.world.files_put_off = {}
    if script.body:
        vm.context = Context(Frame(script, Scope(None), script.body[0]))
        with suppress(LimitReached):
            outer.run_writer(vm, script)
    return list(vm.world.disk)
