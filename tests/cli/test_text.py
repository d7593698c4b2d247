"""The text format's layout, on findings that are built by hand."""

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from leaklint.cli import main, offers
from leaklint.findings import Finding, Place
from leaklint.fixes import repair
from leaklint.report import Context, Screen, render
from leaklint.texts import Texts


def text(place, *related, width=120, texts=None):
    finding = Finding("LK301", "error", "The reason.", "The remedy.", place, related)
    return render("text", [finding], Context(texts or Texts(), files=1, screen=Screen(width=width)))


def rows(output):
    return [line.partition("| ")[2] for line in output.splitlines() if "| " in line]


def test_places_in_other_cells_and_files(project):
    helper = str(project.write("lib/prep.py", "\n" * 9 + "a = fit(x)\nb = 1\nc = cut(a)\n\n\n\nreturn c\n"))
    notebook = str(project.notebook("run.ipynb", "d = prep()", "pass\nscore(d)"))
    output = text(
        Place(helper, 10, 5, 10, 11, None, "the fit", "fit"),
        Place(helper, 16, 1, 16, 7, None, "leaves"),
        Place(helper, 12, 5, 12, 11, None, "the split", "split"),
        Place(notebook, 1, 5, 1, 11, 2, "the call", "call"),
        Place(notebook, 2, 1, 2, 9, 3, "the score", "score"),
    )
    assert (
        output
        == """\
error[LK301]: Time-ordered rows are split without regard to time
  --> lib/prep.py:10:5
   |
10 | a = fit(x)
   |     ^^^^^^ the fit
11 | b = 1
12 | c = cut(a)
   |     ------ the split
...
16 | return c
   | ------ leaves
   |
  ::: run.ipynb:cell 2:1:5
   |
 1 | d = prep()
   |     ------ the call
   |
  ::: run.ipynb:cell 3:2:1
   |
 2 | score(d)
   | -------- the score
   |
   = why: The reason.
   = help: The remedy.

Checked 1 file: 1 error.
Run `leaklint fix --diff` to see what it can mend.
Run `leaklint explain LK301` for the rule's page, and `leaklint demo LK301` to see the leak measured.
"""
    )


@pytest.mark.parametrize(
    ("before", "shown", "columns"),
    [
        ("\t\tx = ", "        x = ", 12),
        ("名前 = ", "名前 = ", 7),
        ("e\u0301 = ", "e\u0301 = ", 4),
        ("'\x1b[2J\u202e\x0c'; ", r"'\x1b[2J\u202e\x0c'; ", 21),
    ],
)
def test_the_underline_stays_under_its_code(project, before, shown, columns):
    path = str(project.write("a.py", f"{before}cut(值)\n"))
    output = text(Place(path, 1, len(before) + 1, 1, len(before) + 7, label="here"))
    assert rows(output) == [f"{shown}cut(值)", " " * columns + "^^^^^^^ here"]


def test_a_long_line_is_cut_around_each_mark(project):
    path = str(project.write("a.py", f"{'0, ' * 5000}fit(x), {'1, ' * 5000}cut(x)\n"))
    first, under_first, second, under_second = rows(
        text(Place(path, 1, 15001, 1, 15007), Place(path, 1, 30009, 1, 30015), width=60)
    )
    assert first.index("fit(x)") == under_first.index("^^^^^^")
    assert second.index("cut(x)") == under_second.index("------")
    assert first.startswith("...")
    assert first.endswith("...")
    assert len(first) <= 60 - len("1 | ")


def test_a_long_span_shows_its_start_and_end(project):
    path = str(project.write("a.py", "x = cut(\n    a,\n    b,\n    c,\n    d,\n)\n"))
    output = text(Place(path, 1, 5, 6, 2, label="here"))
    assert rows(output) == ["x = cut(", "    ^^^^", "    a,", "    ^^", ")", "^ here"]


def test_many_places_of_one_kind_do_not_crowd_out_the_split(project):
    path = str(project.write("a.py", "call()\n" * 30))
    scores = [Place(path, line, 1, line, 7, None, "a score", "score") for line in range(2, 22)]
    output = text(Place(path, 1, 1, 1, 7), *scores, Place(path, 30, 1, 30, 7, None, "the split", "split"))
    assert (output.count("a score"), output.count("the split")) == (4, 1)
    assert "16 more places" in output


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=200), st.text(max_size=9), st.integers(1, 250), st.integers(0, 250), st.integers(0, 6))
def test_any_text_and_span_give_printable_lines(project, source, label, column, length, lines):
    path = project.root / "a.py"
    place = Place(str(path), 1, column, 1 + lines, column + length, label=label)
    output = text(place, width=60, texts=Texts({path: source}))
    assert all("".join(line.split()).isprintable() for line in output.split("\n"))
    assert output.splitlines() == output.split("\n")[:-1]


@pytest.mark.parametrize(("name", "content"), [("a.py", b"model.fit(\xff)"), ("a.ipynb", b'{"cells": ["model.fit(X)"')])
def test_an_unreadable_file_is_reported_without_an_excerpt(project, name, content):
    (project.root / name).write_bytes(content)
    result = project.check(name)
    assert result.exit_code == 1
    assert "[LK001]" in result.stdout
    assert "demo" not in result.stdout


def test_a_real_leak_shows_the_fit_the_split_and_the_score(project):
    project.write("train.py", project.leaky.replace("X[['age', 'height']]", "X"))
    output = project.check().stdout
    for line in (8, 9, 11):
        assert f"\n{line:2} | " in output
    assert "   = fix: Split first" in output
    assert "`leaklint fix` can mend it" in output


def test_a_rewrite_that_is_not_proved_is_a_suggestion_with_its_line(project):
    project.write("train.py", project.leaky + "assert abs(X.mean()) < 1e-9\n")
    output = " ".join(project.check().stdout.split())
    assert "= suggestion: Seed the split, and learn from its training rows only" in output
    assert "is asserted of a value that the rewrite changes (train.py:12:8)" in output
    assert "leaklint fix` can mend" not in output


def test_a_long_report_leaves_the_planning_to_the_fix_command(project):
    for number in range(offers.MOST_FINDINGS + 1):
        project.write(f"train{number}.py", project.leaky)
    output = project.check().stdout
    assert "= fix:" not in output
    assert "Run `leaklint fix --diff`" in output


def test_a_notebook_of_usual_length_is_offered_its_fix(project):
    project.write("train.py", project.leaky + "# A remark.\n# Another.\nprint()\n" * 500)
    assert "= fix: " in project.check().stdout


def test_a_long_file_leaves_the_planning_to_the_fix_command(project):
    project.write("train.py", project.leaky + "print()\n" * offers.MOST_LINES)
    output = project.check().stdout
    assert "= fix:" not in output
    assert "Run `leaklint fix --diff`" in output


def test_the_plan_of_the_fix_command_is_offered_until_the_code_changes(project):
    long = project.leaky + "print()\n" * offers.MOST_LINES
    project.write("train.py", long)
    CliRunner().invoke(main, ["fix", "--diff"])
    assert "= fix: " in project.check().stdout
    project.write("train.py", long + "print(X)\n")
    assert "= fix:" not in project.check().stdout


def test_a_fault_in_a_fix_does_not_hide_the_finding(project, monkeypatch):
    project.write("train.py", project.leaky)
    monkeypatch.setattr(repair, "Program", lambda *_: 1 / 0)
    result = project.check()
    assert (result.exit_code, result.stderr) == (1, "")
    assert "warning[LK101]" in result.stdout


def test_a_second_run_takes_the_offers_from_the_cache(project, monkeypatch):
    project.write("train.py", project.leaky)
    first = project.check().stdout
    monkeypatch.setattr(repair, "Program", lambda *_: 1 / 0)
    assert project.check().stdout == first
    project.write("train.py", project.leaky + "print(X)\n")
    assert "an internal error" in project.check().stdout
