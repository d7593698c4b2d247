"""What the analysis of one entry may ask about the files around it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from leaklint.project.settings.files import ConfigFiles
from leaklint.project.settings.stages import Stages
from leaklint.project.signs import Sign
from leaklint.project.surroundings import Answers, Surroundings
from leaklint.project.tables import key_of
from leaklint.project.workspace import Workspace
from leaklint.project.written import WrittenFiles
from leaklint.sources.parsing import ParsedFile


class Trial(NamedTuple):
    """A run of a script that may write a data file, with what that run depends on."""

    saved: list[str]
    files: dict[str, tuple[str, set[int]]]  # the digest of each, and the functions that ran
    answers: Answers
    config_files: dict[str, str]


class Project:
    """It records each question and answer, so that the cache knows what the result depends on."""

    def __init__(self, workspace: Workspace, entry: str) -> None:
        self._surroundings = Surroundings(workspace, entry)
        self._workspace = workspace
        self.root = Path(self._surroundings.root.folder)
        self.config = workspace.folders.config(self._surroundings.root)
        self.settings = ConfigFiles(self._surroundings.root.folder, workspace.index.buffers)
        self.stages = Stages(self.settings)
        self.files: dict[str, ParsedFile] = {}
        self.answers = self._surroundings.answers
        self.writers_given: set[str] = set()
        self.bodies_run: dict[ParsedFile, set[int]] = {}
        self.entry = self._parsed(entry)
        self.written = WrittenFiles(workspace.index.document(entry), self.entry)

    def body_of(self, file: ParsedFile, function: cst.FunctionDef) -> cst.BaseSuite:
        """Use it in place of `function.body`, which may be a stand-in: a body is parsed when it is first needed."""
        number = file.number_of(function)
        if number is None:
            return function.body
        self.bodies_run[file].add(number)
        return file.body_of(number)

    def is_worth_running(self, name: str) -> bool:
        """Whether a function of the entry that nothing calls may reach an evaluation. A method is `Class.name`."""
        is_local = name.count(".") > 1  # a method of a class that a function makes
        return self.answers.starts is None or is_local or name in self.answers.starts

    def entry_shows_model(self) -> bool:
        """Whether the entry's own code may fit or predict."""
        definitions = self._workspace.index.outline(str(self.entry.path)).definitions
        return not definitions or any(each.sign in (Sign.FITS, Sign.PREDICTS) for each in definitions)

    def is_large_helper(self, file: ParsedFile, owner: str, name: str, weight: int, depth: int) -> bool:
        """Whether a function or method may run more code than `weight`, and makes no rows within `depth` calls."""
        path = str(file.path)
        return file in self.bodies_run and self._surroundings.is_large_helper(path, owner, name, weight, depth)

    def find_module(self, name: str, importer: Path, level: int = 0) -> ParsedFile | Path | None:
        """A module or a package's `__init__.py`; a Path for a package without one; None outside the project."""
        if written := self.written.find(name, importer):
            return written
        module = self._surroundings.module(name, str(self.written.on_disk(importer)), level)
        if module is None:
            return None
        return Path(module.path) if module.is_folder else self._parsed(module.path)

    def may_import(self, file: ParsedFile, dotted: str) -> bool:
        """Whether the graph knows of an import by a computed name, so that naming that module leads here too."""
        listed = self._workspace.index.summary(file.path_text).imports.split() if file in self.bodies_run else ()
        return dotted in listed or f"{dotted.rpartition('.')[0]}.*" in listed

    def writers(self, file_name: str, most: int | None = None) -> list[ParsedFile]:
        """The project files that may save a data file of this base name, the likeliest first. Each costs a parse."""
        paths = self._surroundings.writers(file_name)[:most]
        self.writers_given.update(paths)
        self._workspace.trees.writers.update(paths)
        return [*self.written.mentioning(file_name), *(self._parsed(path) for path in paths)]

    def saves_by_name(self, file: ParsedFile, file_name: str) -> bool:
        """Whether the name stands in a call that saves. Any other writer is a guess."""
        return file not in self.bodies_run or key_of(file_name) in self._workspace.index.tables(str(file.path)).saved

    def tried_out(self, writer: ParsedFile, run: Callable[[Project], list[str]]) -> list[str]:
        """The paths that `run` finds a script to save on its own. They are the same for each reader."""
        path, index = str(writer.path), self._workspace.index
        trial = self._workspace.trials.get(path)
        if not (
            trial
            and all(index.summary(each).digest == digest for each, (digest, _) in trial.files.items())
            and self.settings.are_as(trial.config_files)
        ):
            own = Project(self._workspace, path)
            saved = run(own)
            files = {each: (file.digest, own.bodies_run[file]) for each, file in own.files.items()}
            trial = self._workspace.trials[path] = Trial(saved, files, own.answers, own.settings.digests)
        # This program's result depends on all that the trial does.
        for each, (_, bodies) in trial.files.items():
            self.bodies_run[self._parsed(each)] |= bodies
        for each in trial.config_files:
            self.settings.content(each)
        self.answers.modules |= trial.answers.modules
        self.answers.large_helpers |= trial.answers.large_helpers
        return trial.saved

    def _parsed(self, path: str) -> ParsedFile:
        if path not in self.files:
            self.files[path] = file = self._workspace.trees.get(path, self._workspace.index)
            self.bodies_run[file] = set()
        return self.files[path]
