"""The result of one program, with everything that it depends on."""

import hashlib
import os
from typing import TYPE_CHECKING

import msgspec

from leaklint.engine.stack import on_deep_stack
from leaklint.errors import UsageError
from leaklint.findings import Analysis, Detail, Finding, Place
from leaklint.project.surroundings import Answers
from leaklint.project.workspace import Workspace

if TYPE_CHECKING:
    from leaklint.project.project import Project


class Usage(msgspec.Struct, array_like=True, gc=False):
    """How a program used one file."""

    bodies: list[int]  # the functions that it ran, by number
    started: list[str] | None  # those that it may run uncalled; None for any
    unsaved: bytes = b""  # the fingerprint of unsaved text, which would fill the cache key by key


class Result(msgspec.Struct, array_like=True):
    analysis: Analysis
    digests: dict[str, str]  # of every file that was read
    settings: str
    config_files: dict[str, str]  # the digest of each that was looked for
    # These two are long, and a rerun seldom needs to look inside.
    packed_usage: bytes
    packed_answers: bytes
    answers_digest: bytes
    detail: Detail

    def tells(self, wanted: Detail) -> bool:
        is_story = wanted is Detail.STORIES
        return self.detail >= wanted or not any(is_story or each.is_lost for each in self.analysis.outcomes)

    @property
    def usage(self) -> dict[str, Usage]:
        return msgspec.msgpack.decode(self.packed_usage, type=dict[str, Usage])

    @property
    def answers(self) -> Answers:
        return msgspec.msgpack.decode(self.packed_answers, type=Answers)


class Failure(msgspec.Struct):
    """An internal error or a dead worker, or with `is_limit` code that is too deep for the stack or the parser."""

    description: str
    is_limit: bool = False


def cut_short(path: str, reason: str) -> Finding:
    advice = "exclude the file, or split it or the generated code that it imports"
    return Finding("LK002", "warning", f"this file was not checked: {reason}", advice, Place(path, 1, 1, 1, 2))


def compute(workspace: Workspace, entry: str, detail: Detail) -> Result | Failure:
    try:
        result = on_deep_stack(lambda: _analyze(workspace, entry, detail))
    except (UsageError, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError:
        return Failure("its analysis ran out of memory")
    except RecursionError:
        return Failure("its analysis ran out of stack", True)
    except Exception as error:
        return Failure(_describe(error))
    except BaseException as panic:
        return Failure(f"the parser gave up on it, or on a file that it uses: {panic}", True)
    if detail is not Detail.STORIES:  # they would slow each later check that reads the result
        workspace.cache.write(keys_of(workspace, entry)[0], result)
    return result


def _analyze(workspace: Workspace, entry: str, detail: Detail) -> Result:
    from leaklint.analyze import analyze
    from leaklint.project.project import Project

    workspace.trees.trim()
    project = Project(workspace, entry)
    analysis = project.written.analyze_all(lambda program: analyze(program, project, detail))
    problems = [problem for file in project.files.values() for problem in file.problems]
    answers = _packed(project.answers)
    return Result(
        analysis._replace(findings=(*analysis.findings, *problems)),
        {path: file.digest for path, file in project.files.items()},
        settings_of(workspace, entry),
        project.settings.digests,
        _packed(_usage(workspace, project)),
        answers,
        hashlib.sha256(answers).digest()[:12],
        detail,
    )


def _usage(workspace: Workspace, project: "Project") -> dict[str, Usage]:
    usage = {}
    for path, file in project.files.items():
        started = project.answers.starts if file is project.entry else []
        usage[path] = Usage(sorted(project.bodies_run[file]), None if path in project.writers_given else started)
        if path in workspace.index.buffers:
            usage[path].unsaved = file.fingerprint
        elif file.fingerprint:
            workspace.cache.write_once(fingerprint_key(file.digest), file.fingerprint)
    return usage


def _packed(value: object) -> bytes:
    """Empty if a name in it is not valid Unicode. The cache cannot store such a result either."""
    try:
        return msgspec.msgpack.encode(value)
    except UnicodeError:
        return b""


def keys_of(workspace: Workspace, entry: str) -> list[tuple[str, ...]]:
    """Results for unsaved text are kept apart, so that they do not displace those for the disk."""
    return [("unsaved", entry), ("saved", entry)] if workspace.index.buffers else [("saved", entry)]


def fingerprint_key(digest: str) -> tuple[str, ...]:
    return "fingerprint", digest


def settings_of(workspace: Workspace, entry: str) -> str:
    root = workspace.folders.root_of(entry)
    config = workspace.folders.config(root)
    return repr((root, msgspec.structs.replace(config, select=None, extend_select=(), ignore=(), fail_on="warning")))


def _describe(error: BaseException) -> str:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    origin = f" (in {os.path.basename(trace.tb_frame.f_code.co_filename)}, line {trace.tb_lineno})" if trace else ""
    return f"{type(error).__name__}: {error}{origin}"
