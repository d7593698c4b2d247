"""Each action is applied as an editor would, and the finding must then be gone."""

import ast

import pytest
from lsprotocol import types

pytestmark = pytest.mark.asyncio

FIT = "X = StandardScaler().fit_transform(X)"
IGNORE = "# leaklint: ignore[LK101]"


async def take(editor, uri, line, title):
    [action] = [action for action in await editor.actions(uri, line) if action.title.startswith(title)]
    return editor.result_of(action)


async def test_suppress_finds_room_for_its_comment(editor, code):
    uri = editor.open("train.py", code.sound)
    assert await editor.actions(uri, 6) == []
    for before, after in [
        (FIT, f"{FIT}  {IGNORE}"),
        (f"{FIT}; '😀#'  ", f"{FIT}; '😀#'  {IGNORE}"),
        (f"{FIT}  # noqa: E501", f"{FIT}  # noqa: E501  {IGNORE}"),
        (f"{FIT}  # leaklint: ignore[LK103] why", f"{FIT}  # leaklint: ignore[LK103] why  {IGNORE}"),
        ("X = StandardScaler().fit_transform(\n    X\n)", f"X = StandardScaler().fit_transform(  {IGNORE}\n    X\n)"),
        ("X = StandardScaler() \\\n    .fit_transform(X)", f"X = StandardScaler() \\\n    .fit_transform(X)  {IGNORE}"),
        (f"{FIT}; '''a\nb'''", f"{FIT}; '''a\nb'''  {IGNORE}"),
    ]:
        for line_end in ("\n", "\r\n"):
            editor.type(uri, code.leaky.replace(FIT, before).replace("\n", line_end))
            text = (await take(editor, uri, 6, "Suppress LK101"))[uri]
            assert text == code.leaky.replace(FIT, after).replace("\n", line_end)
        editor.type(uri, text)
        await editor.actions(uri, 1)
        assert "LK101" not in editor.published(uri)[-1], after


async def test_a_leak_in_a_helper_is_suppressed_at_the_call(editor, project, code):
    (project / "helper.py").write_text(code.helper)
    uri = editor.open("train.py", code.caller)
    editor.type(uri, (await take(editor, uri, 7, "Suppress LK101"))[uri])
    await editor.shows(uri)


@pytest.mark.parametrize("capabilities", [None, types.ClientCapabilities()], ids=["versioned", "plain"])
async def test_the_quick_fix_is_the_rewrite_of_leaklint_fix(unstarted_editor, project, run, code, capabilities):
    editor = unstarted_editor
    await editor.start(capabilities)
    text = code.leaky.replace(FIT, f"{FIT}  # 😀 é").replace("\n", "\r\n")
    (project / "saved.py").write_bytes(text.encode())
    run("-m", "leaklint", "fix", "saved.py")

    uri = editor.open("unsaved.py", text)
    fixed = (await take(editor, uri, 6, "Fix LK101"))[uri]
    assert fixed == (project / "saved.py").read_bytes().decode()
    editor.type(uri, fixed)
    await editor.shows(uri)


async def test_a_quick_fix_edits_several_cells(editor, code):
    cells = editor.open_notebook(
        "model.ipynb", [("markdown", "# Wine"), ("python", code.start + code.scale), ("python", code.evaluate)]
    )[1:]
    fixed = await take(editor, cells[0], 6, "Fix LK101")
    assert set(fixed) == set(cells)
    program = "\n".join(fixed[cell] for cell in cells)
    ast.parse(program)
    assert "transform(X_test)" in program
    await editor.shows(editor.open("joined.py", program))


async def test_a_quick_fix_defines_its_helper_in_the_cell_of_the_step(editor, code):
    step = "X = X - X.mean(axis=0)\n"
    cells = editor.open_notebook("model.ipynb", [("python", x) for x in (code.start, step, code.evaluate)])
    fixed = await take(editor, cells[1], 1, "Fix LK103")
    assert fixed[cells[1]].startswith("def training_rows(rows):")
    assert fixed[cells[1]].endswith("X = X - training_rows(X).mean(axis=0)\n")


async def test_a_refused_fix_says_why(editor, project, code):
    (project / "train.py").write_text(code.caller.replace("X = prepare(X)", "X = prepare(X)[::-1]"))
    refused, suppress = await editor.actions(editor.open("helper.py", code.helper), 5)
    assert (refused.title, refused.edit) == ("Fix LK101", None)
    assert refused.disabled.reason
    assert suppress.title == "Suppress LK101 here"
