"""Quick fixes: rewrite a leak away, or suppress its finding."""

from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.lsp.server import LanguageServer

from leaklint import fixes
from leaklint.engine.suppressions import SUPPRESSING_ROLES
from leaklint.server.checker import Checked, Shown
from leaklint.server.files import Buffer, OpenFile
from leaklint.server.ignore_comment import first_free_line
from leaklint.server.worker import Worker
from leaklint.sources.document import Cell


async def code_actions(
    server: LanguageServer, worker: Worker, checked: Checked, params: types.CodeActionParams
) -> list[types.CodeAction]:
    actions = []
    for shown in checked.shown:
        if shown.buffer.uri == params.text_document.uri and _share_a_line(shown.diagnostic.range, params.range):
            actions += [await _fix(server, worker, checked.file, shown), _suppress(server, shown)]
    return [action for action in actions if action]


def _share_a_line(one: types.Range, other: types.Range) -> bool:
    return one.start.line <= other.end.line and other.start.line <= one.end.line


async def _fix(server: LanguageServer, worker: Worker, file: OpenFile, shown: Shown) -> types.CodeAction | None:
    finding = shown.notice.finding
    # A plan is safe only for the text that it was made from, in every cell.
    is_current = not any(buffer.outdated for buffer in file.buffers.values())
    if not fixes.is_candidate(finding) or not is_current:
        return None
    path = shown.notice.place.path
    plan = await worker.run(fixes.plan, [finding], {Path(path): file.text}, path.__eq__)
    steps = plan.outcomes[finding].values()
    fixed = next((step for step in steps if isinstance(step, fixes.Fixed)), None)
    if not fixed or path not in plan.texts:
        if not get_capability(server.client_capabilities, "text_document.code_action.disabled_support"):
            return None
        action = _action(f"Fix {finding.code}", shown)
        reasons = [
            x.reason + (f" (line {x.look_at.line})" if x.look_at else "") for x in steps if isinstance(x, fixes.Left)
        ]
        action.disabled = types.CodeActionDisabled(reasons[0] if reasons else "another fix takes care of it")
        return action
    codec = server.workspace.position_codec
    edits = []
    for edit in plan.edits(path):
        buffer = file.buffers[edit.cell]
        start = buffer.position(edit.line, edit.column, codec)
        end = buffer.position(edit.end_line, edit.end_column, codec)
        edits.append((buffer, types.TextEdit(types.Range(start, end), edit.text)))
    return _action(f"Fix {finding.code}: {fixed.title}", shown, _workspace_edit(server, edits))


def _suppress(server: LanguageServer, shown: Shown) -> types.CodeAction | None:
    (finding, place), buffer = shown.notice, shown.buffer
    would_count = place == finding.place or place.role in SUPPRESSING_ROLES
    # The notices about the check itself call for a repair.
    if finding.code.startswith("LK0") or not would_count or buffer.outdated:
        return None
    cell = Cell(place.cell, buffer.text.removeprefix("\ufeff"))
    number = first_free_line(cell, place.line)
    line = cell.lines[number - 1]
    start = buffer.position(number, len(line.rstrip()) + 1, server.workspace.position_codec)
    end = buffer.position(number, len(line) + 1, server.workspace.position_codec)
    edit = types.TextEdit(types.Range(start, end), f"  # leaklint: ignore[{finding.code}]")
    return _action(f"Suppress {finding.code} here", shown, _workspace_edit(server, [(buffer, edit)]))


def _action(title: str, shown: Shown, edit: types.WorkspaceEdit | None = None) -> types.CodeAction:
    # A fix changes the reported score, so none is marked as preferred: editors apply those without asking.
    return types.CodeAction(title, types.CodeActionKind.QuickFix, [shown.diagnostic], edit=edit)


def _workspace_edit(server: LanguageServer, edits: Iterable[tuple[Buffer, types.TextEdit]]) -> types.WorkspaceEdit:
    by_buffer: dict[Buffer, list[types.TextEdit]] = {}
    for buffer, edit in edits:
        by_buffer.setdefault(buffer, []).append(edit)
    if not get_capability(server.client_capabilities, "workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit(changes={buffer.uri: own for buffer, own in by_buffer.items()})
    # With the version, the editor refuses the edit if the text has changed since.
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version), own)
            for buffer, own in by_buffer.items()
        ]
    )
