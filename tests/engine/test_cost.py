"""The work follows the evaluations in a project. These count programs, runs and parses."""

import textwrap

import pytest

import leaklint
from leaklint.flow import program
from leaklint.flow.python import definitions
from leaklint.project import graph
from leaklint.sources import chunks

IDLE = "def idle(text):\n    return text.strip('unused')\n"
LARGE_BODY = "".join(f"    assert rows is not {number}\n" for number in range(120))
LARGER_BODY = textwrap.dedent(LARGE_BODY) * 5


@pytest.fixture
def parsed(monkeypatch):
    """The texts that LibCST is given, in this process."""
    texts, real = [], chunks.parse_unvalidated
    monkeypatch.setattr(chunks, "parse_unvalidated", lambda text: texts.append(text) or real(text))
    return texts


@pytest.fixture
def run_alone(monkeypatch):
    """The names of the functions that are run with unknown arguments."""
    names, real = [], program._run_alone
    monkeypatch.setattr(program, "_run_alone", lambda vm, own, *more: names.append(own.name) or real(vm, own, *more))
    return names


@pytest.fixture
def writers_run(monkeypatch):
    names, real = [], program._run_writer
    monkeypatch.setattr(program, "_run_writer", lambda vm, file: names.append(file.path.name) or real(vm, file))
    return names


def function(header: str, body: str) -> str:
    return f"def {header}:\n{textwrap.indent(body, '    ')}"


def test_a_module_is_a_program_only_if_what_it_uses_can_evaluate(folder, analysed):
    folder.write("helper.py", folder.helper + IDLE)
    folder.write("caller.py", folder.caller)
    folder.write("bystander.py", "import torch\nfrom helper import idle, prepare\n" + function("f(a)", "idle(a)\n"))
    assert folder.found() == ["helper.py:6 LK101"]
    assert sorted(analysed) == ["caller.py", "helper.py"]


@pytest.mark.parametrize(
    ("imports", "call"),
    [
        ("from pkg import evaluate as go", "go(X, y)"),
        ("from pkg import *", "evaluate(X, y)"),
        ("import pkg.stages", "pkg.stages.evaluate(X, y)"),
        ("from pkg import stages", "list(map(stages.evaluate, [X], [y]))"),
        ("from pkg.stages import Child", "Child().run(X, y)"),
        ("from pkg.stages import make", "make().run(X, y)"),
        ("from pkg.stages import STAGES", "STAGES['last'](X, y)"),
        ("", "from pkg.stages import evaluate; evaluate(X, y)"),
    ],
)
def test_an_uncalled_function_reaches_an_evaluation_by_any_kind_of_name(folder, imports, call):
    stages = folder.imports + function("evaluate(X, y)", folder.split + folder.score)
    stages += "class Base:\n    def run(self, X, y):\n        self.step(X, y)\n"
    stages += "class Child(Base):\n    def step(self, X, y):\n        evaluate(X, y)\n"
    stages += "def make():\n    return Child()\nSTAGES = {'last': evaluate}\n"
    folder.write("pkg/stages.py", stages)
    folder.write("pkg/__init__.py", "from .stages import evaluate\n")
    folder.write("task.py", f"{imports}\n" + function("task(X, y)", f"X = X - X.mean()\n{call}\n"))
    assert folder.found() == ["task.py:3 LK103"]


def test_only_the_methods_that_evaluate_or_fill_the_instance_are_run(folder, run_alone):
    methods = function("fill(self, X)", "self.X = X - X.mean()\n")
    methods += function("rename(self, name)", "self.name = name\n")
    methods += function("evaluate(self, y)", "X = self.X\n" + folder.split + folder.score)
    folder.write("a.py", f"{folder.imports}class Job:\n{textwrap.indent(methods, '    ')}{IDLE}")
    assert folder.found() == ["a.py:7 LK103"]
    assert set(run_alone) == {"Job.fill", "Job.evaluate"}


def test_a_body_is_parsed_once_and_only_if_it_is_run(folder, parsed):
    folder.write("helper.py", folder.helper + IDLE)
    for number in range(3):
        folder.write(f"caller{number}.py", folder.caller)
    assert folder.found(jobs=1) == ["helper.py:6 LK101"]
    assert sum("fit_transform" in text for text in parsed) == 1
    assert not any("'unused'" in text for text in parsed)


def test_a_syntax_error_in_a_body_that_is_never_run_is_reported(folder):
    folder.write("helper.py", folder.helper + IDLE)
    folder.write("caller.py", folder.caller)
    assert folder.found("caller.py") == ["helper.py:6 LK101"]
    folder.write("helper.py", folder.helper + IDLE.replace("text.strip", "text strip"))
    assert folder.found("caller.py") == ["helper.py:6 LK101", "helper.py:9 LK001"]


@pytest.mark.parametrize(("rows", "is_followed"), [("rows", False), ("pd.read_csv('raw.csv')", True)])
def test_a_large_helper_of_imported_code_is_followed_only_with_known_rows(folder, parsed, rows, is_followed):
    folder.write("checks.py", f"def check(rows):\n{LARGE_BODY}")
    folder.write("base.py", "from checks import check\n" + function("use(rows)", "check(rows)\n"))
    task = function("task(rows, y)", f"X = {rows}\nuse(X)\n{folder.fit}{folder.split}{folder.score}")
    folder.write("task.py", f"{folder.imports}from base import use\n{task}")
    assert folder.found() == ["task.py:9 LK101"]
    assert any("is not 119" in text for text in parsed) == is_followed


def test_a_large_helper_that_loads_rows_is_followed(folder):
    load = "    X = pd.read_csv('raw.csv')\n    return X - X.mean()\n"
    folder.write("data.py", f"import pandas as pd\ndef load(rows):\n{LARGE_BODY}{load}")
    folder.write("base.py", "from data import load\n" + function("get(rows)", "return load(rows)\n"))
    task = function("task(rows, y)", f"X = get(rows)\n{folder.split}{folder.score}")
    folder.write("task.py", f"{folder.imports}from base import get\n{task}")
    assert folder.found() == ["data.py:124 LK103"]


@pytest.mark.parametrize(("main", "is_followed"), [("", False), ("check(None)\n", True)])
def test_a_large_helper_is_passed_over_while_a_module_is_imported(folder, parsed, main, is_followed):
    folder.write("checks.py", f"def check(rows):\n{LARGE_BODY}")
    folder.write("helper.py", f"{folder.helper}from checks import check\ncheck(None)\n")
    folder.write("caller.py", f"{folder.caller}from checks import check\n{main}")
    assert folder.found("caller.py") == ["helper.py:6 LK101"]
    assert any("is not 119" in text for text in parsed) == is_followed


@pytest.mark.parametrize(("lines", "is_followed"), [(10, True), (1100, False)])
def test_only_a_long_run_passes_over_the_large_helpers_of_its_helpers(folder, parsed, lines, is_followed):
    folder.write("checks.py", f"def check(rows):\n{LARGE_BODY}")
    folder.write("base.py", "from checks import check\ndef outer():\n    inner()\ndef inner():\n    check(None)\n")
    folder.write("a.py", folder.leaky + "print()\n" * lines + "from base import outer\nouter()\n")
    assert folder.found() == ["a.py:6 LK101"]
    assert any("is not 119" in text for text in parsed) == is_followed


@pytest.mark.parametrize(("name", "runs"), [("test_job.py", 1), ("jobs.py", 2)])
def test_many_unit_tests_leave_the_tested_code_to_its_own_module(folder, monkeypatch, name, runs):
    train = function("train()", f"{folder.load}{folder.fit}{folder.split}{folder.score}{LARGER_BODY}")
    folder.write("job.py", folder.imports + train)
    tests = function("test_job()", "train()\n") + function("test_much()", folder.split + "print()\n" * 600)
    folder.write(name, f"{folder.imports}from job import train\n{tests}")
    names, real = [], definitions._run
    monkeypatch.setattr(definitions, "_run", lambda vm, own, call: names.append(own.name) or real(vm, own, call))
    assert folder.found(jobs=1) == ["job.py:7 LK101"]
    assert names.count("train") == runs


def test_a_leak_that_a_unit_test_brings_is_followed_into_the_tested_code(folder):
    evaluate = function("evaluate(X, y)", folder.split + folder.score + LARGER_BODY)
    folder.write("job.py", folder.imports + evaluate)
    folder.write("steps.py", folder.imports + function("scale(X)", f"{folder.fit}return X\n"))
    tests = function("test_job()", f"{folder.load}evaluate(scale(X), y)\n")
    tests += function("test_much()", folder.split + "print()\n" * 600)
    folder.write("test_job.py", f"{folder.imports}from job import evaluate\nfrom steps import scale\n{tests}")
    assert folder.found() == ["steps.py:6 LK101"]


@pytest.mark.parametrize(("lines", "is_followed"), [(1100, True), (2600, False)])
def test_the_depths_of_one_very_long_call_are_passed_over(folder, parsed, lines, is_followed):
    chain = function("fit()", "print()\n" * lines + "a(None)\n")
    for own, following in ("ab", "bc", "cd", "de"):
        chain += function(f"{own}(rows)", f"pd.read_csv('notes.csv')\n{following}(rows)\n")
    chain += f"def e(rows):\n{LARGE_BODY}".replace("assert", "pd.read_csv('notes.csv'); assert", 1)
    folder.write("library.py", f"import pandas as pd\n{chain}")
    folder.write("a.py", f"{folder.leaky}from library import fit\nfit()\n")
    assert folder.found("a.py") == ["a.py:6 LK101"]
    assert any("is not 119" in text for text in parsed) == is_followed


@pytest.mark.parametrize(("start", "is_flipped"), [("d", True), ("a", False)])
def test_a_constant_deep_in_a_library_is_no_switch(folder, start, is_flipped):
    chain = "".join(function(f"{own}(X)", f"return {following}(X)\n") for own, following in ("ab", "bc", "cd"))
    scale = function("d(X)", f"if SCALES:\n    {folder.fit}return X\n")
    folder.write("library.py", f"{folder.imports}SCALES = False\n{scale}{chain}")
    main = f"{folder.load}X = library.{start}(X)\n{folder.split}{folder.score}"
    folder.write("a.py", f"{folder.imports}import library\n{main}")
    assert folder.found() == ["library.py:8 LK101"] * is_flipped


def test_a_caller_that_passes_over_the_evaluation_does_not_hide_its_leak(folder):
    folder.write("stages.py", folder.imports + function("evaluate(X, y)", folder.fit + folder.split + folder.score))
    job = f"def job(X, y, rows):\n{LARGE_BODY}    first(X, y)\n" + function("first(X, y)", "evaluate(X, y)\n")
    folder.write("jobs.py", f"from stages import evaluate\n{job}")
    task = function("task(X, y)", "print(pd.read_csv('notes.csv'))\njob(X, y, None)\n")
    folder.write("tasks.py", f"import pandas as pd\nfrom jobs import job\n{task}")
    folder.write("cli.py", "from tasks import task\n" + function("command(X, y)", "task(X, y)\n"))
    assert folder.found() == ["stages.py:6 LK101"]


def test_what_has_learned_from_unknown_rows_is_followed_to_a_distant_split(folder):
    folder.write("stages.py", folder.imports + function("evaluate(X, y)", folder.split + folder.score))
    steps = function("first(X, y)", "second(X, y)\n") + function("second(X, y)", "evaluate(X, y)\n")
    folder.write("jobs.py", f"from stages import evaluate\ndef job(X, y, rows):\n{LARGE_BODY}    first(X, y)\n{steps}")
    folder.write("tasks.py", "from jobs import job\n" + function("task(X, y)", "job(X - X.mean(), y, None)\n"))
    assert folder.found() == ["tasks.py:3 LK103"]


def test_of_a_script_only_commands_and_what_can_evaluate_are_run_on_their_own(folder, run_alone):
    functions = function("report(rows)", "idle(rows)\n") + function("command()", "idle('')\n")
    functions += function("task(X, y)", folder.fit + folder.split + folder.score)
    folder.write("a.py", f"{folder.imports}{IDLE}{functions}if __name__ == '__main__':\n{LARGE_BODY}")
    assert folder.found() == ["a.py:12 LK101"]
    assert set(run_alone) == {"command", "task"}


@pytest.mark.parametrize(("use", "is_run"), [("print(len(X))\n", False), ("evaluate(X, y)\n", True)])
def test_writers_are_run_only_for_a_program_that_does_something_with_rows(folder, writers_run, use, is_run):
    folder.write("writer.py", "table.to_csv('raw.csv')\n")
    folder.write("stages.py", folder.imports + function("evaluate(X, y)", folder.split + folder.score))
    main = function("main()", f"{folder.load}X = X.copy()\nX = X.copy()\n{use}")
    folder.write("reader.py", f"import pandas as pd\nfrom stages import evaluate\n{main}main()\n")
    assert folder.found() == []
    assert writers_run == ["writer.py"] * is_run


@pytest.mark.parametrize(
    ("target", "runs", "found"),
    [("other + '.csv'", ["middle.py"], []), ("PATH", ["middle.py", "middle.py", "first.py"], ["first.py:6 LK101"])],
)
def test_the_writers_of_a_guessed_writer_are_run_only_if_the_guess_is_right(folder, writers_run, target, runs, found):
    folder.write("first.py", f"{folder.imports}{folder.load}{folder.fit}pd.DataFrame(X).to_csv('scaled.csv')\n")
    middle = f"import pandas as pd\nPATH = 'final.csv'\ntable = pd.read_csv('scaled.csv')\ntable.to_csv({target})\n"
    folder.write("middle.py", middle)
    folder.write("reader.py", folder.sound.replace("raw.csv", "final.csv"))
    assert folder.found("reader.py") == found
    assert writers_run == runs


def test_a_guessed_writer_is_tried_out_once_for_all_readers_and_again_after_an_edit(folder, writers_run):
    folder.write("paths.py", "WANTED = 'final.csv'\ndef target():\n    return 'other.csv'\n")
    folder.write("first.py", f"{folder.imports}{folder.load}{folder.fit}import paths\nX.to_csv(paths.target())\n")
    for name in "abc":
        folder.write(f"{name}.py", folder.sound.replace("raw.csv", "final.csv"))
    assert (folder.found(jobs=1), writers_run) == ([], ["first.py"])
    folder.write("paths.py", "WANTED = 'final.csv'\ndef target():\n    return WANTED\n")
    assert folder.found("c.py") == ["first.py:6 LK101"]


def test_a_long_experiment_is_not_run_for_each_of_many_names(folder):
    body = f"df = pd.read_csv(name); X = df.drop(columns='y'); y = df['y']\n{folder.fit}{folder.split}{folder.score}"
    loop = f"for name in {[f'{n}.csv' for n in range(40)]}:\n{textwrap.indent(body, '    ')}{LARGE_BODY * 50}"
    folder.write("a.py", folder.imports + loop)
    assert folder.found() == ["a.py:7 LK101"]  # and no LK002 for the limit of steps


@pytest.mark.parametrize("large", ["__init__", "train"])
def test_a_subclass_is_followed_through_the_large_methods_that_fill_and_train_it(folder, large):
    methods = {"__init__": "self.X, self.y = X - X.mean(), y\n", "train": "self.evaluate(self.X, self.y)\n"}
    methods[large] += textwrap.dedent(LARGE_BODY)
    base = function("__init__(self, X, y, rows)", methods["__init__"]) + function("train(self, rows)", methods["train"])
    base += function("run(self, rows)", "self.train(rows)\n")
    folder.write("base.py", f"import torch\nclass Base:\n{textwrap.indent(base, '    ')}")
    child = function("__init__(self, X, y, rows)", "super().__init__(X, y, rows)\n")
    child += function("evaluate(self, X, y)", folder.split + folder.score) + function(
        "main(self, rows)", "self.run(rows)\n"
    )
    folder.write(
        "child.py", f"{folder.imports}from base import Base\nclass Child(Base):\n{textwrap.indent(child, '    ')}"
    )
    assert folder.found() == ["base.py:4 LK103"]


def test_lost_trails_are_placed_only_once_their_rule_is_selected(folder, analysed):
    folder.write("b.py", folder.sound)
    folder.write("c.py", f"{folder.sound}import other\nLogisticRegression().fit(other.rows(), y).score(b, d)\n")
    assert folder.found() == []
    analysed.clear()
    lost = folder.found(select=["LK004"])
    assert "c.py:9 LK004" in lost and "b.py" not in analysed
    analysed.clear()
    assert (folder.found(select=["LK004"]), folder.found(), analysed) == (lost, [], [])


@pytest.mark.parametrize(
    ("name", "writer", "is_run"),
    [
        ("rows.csv", "def main():\n    table.to_csv(PATH)\n", True),
        ("rows.csv", "def put(table):\n    table.to_csv(PATH)\ndef main():\n    print(PATH)\n", False),
        ("rows.json", "table.to_json(PATH)\n", True),
        ("rows.json", "print(PATH)\ntable.to_csv(other)\n", False),
        ("rows.yaml", "print(PATH)\ntable.to_csv(other)\n", False),
    ],
)
def test_a_writer_is_run_only_if_it_can_save_rows_under_the_name(folder, writers_run, name, writer, is_run):
    folder.write("writer.py", f"PATH = '{name}'\n{writer}")
    folder.write("reader.py", folder.sound.replace("raw.csv", name))
    assert folder.found() == []
    assert ("writer.py" in writers_run) == is_run


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("def prepare(X):\n", "# why\n\ndef prepare(X):  # how\n    '''What.'''\n", 11),
        ("text.strip('unused')", "(\n        text.strip()\n    )", 10),
        ("def idle(text)", "def idle(text, more=1)", 8),
        ("def prepare", "def added():\n    return 1\nLIMIT = 3\ndef prepare", 11),
        (IDLE, "", 6),
    ],
)
def test_an_edit_to_code_that_is_not_run_only_moves_the_findings(folder, analysed, monkeypatch, old, new, line):
    helper = folder.helper.replace("def prepare", IDLE + "def prepare")
    folder.write("helper.py", helper)
    folder.write("caller.py", folder.caller)
    assert folder.found() == ["helper.py:8 LK101"]
    analysed.clear()
    folder.write("helper.py", helper.replace(old, new))
    with monkeypatch.context() as patch:
        patch.delattr(graph.Graph, "candidates")
        warm = leaklint.check(["helper.py"])
    assert (analysed, [finding.place.line for finding in warm.findings]) == ([], [line])
    assert warm == leaklint.check(["helper.py"], cache=False)


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("StandardScaler()", "Normalizer()", []),
        ("SCALES = 1", "SCALES = 0", []),
        ("SCALES = 1", "SCALES = 1\ndef StandardScaler():\n    return Normalizer()", []),
        ("SCALES = 1", "SCALES = 1\ndef new(t): LogisticRegression().fit(t[['a', 'y']], t['y'])", ["LK601", "LK101"]),
    ],
)
def test_an_edit_to_code_that_is_run_is_seen(folder, old, new, found):
    body = f"if SCALES == 1:\n    {folder.fit}return X\n"
    helper = f"{folder.imports}SCALES = 1\n{function('prepare(X)', body)}"
    folder.write("helper.py", helper)
    folder.write("caller.py", folder.caller)
    assert folder.found() == ["helper.py:8 LK101"]
    folder.write("helper.py", helper.replace(old, new))
    report = leaklint.check(["helper.py"])
    assert [finding.code for finding in report.findings if finding.severity != "note"] == found
    assert report == leaklint.check(["helper.py"], cache=False)


def test_unsaved_comments_move_the_findings_without_another_run(folder, analysed):
    path, session = folder.write("helper.py", ""), leaklint.Session()
    folder.write("caller.py", folder.caller)
    for count in range(3):
        buffers = {path: "# note\n" * count + folder.helper}
        assert folder.found("helper.py", buffers=buffers, rescan=False, session=session) == [
            f"helper.py:{6 + count} LK101"
        ]
    assert sorted(analysed) == ["caller.py", "helper.py"]


def test_a_module_that_appears_in_an_ignored_folder_is_seen(folder):
    folder.write(".gitignore", "made/\n")
    folder.write("made/other.py", "")
    folder.write("caller.py", folder.caller.replace("from helper", "from made.helper"))
    assert folder.found() == folder.found() == []
    folder.write("made/helper.py", folder.helper)
    assert folder.found() == ["made/helper.py:6 LK101"]


def test_workers_that_read_a_large_project_change_no_finding(folder):
    folder.write("helper.py", folder.helper)
    for number in range(70):
        folder.write(f"a{number}.py", folder.caller if number % 35 == 0 else f"from helper import prepare\n{IDLE}")
    assert leaklint.check(["."], jobs=2) == leaklint.check(["."], jobs=1, cache=False) == leaklint.check(["."])
    assert folder.found("a35.py") == ["helper.py:6 LK101"]


def test_a_program_that_matters_to_two_roots_is_analysed_once(folder, analysed):
    folder.write(".git/HEAD", "")
    folder.write("lib/pyproject.toml", "")
    folder.write("lib/helper.py", folder.helper)
    folder.write("app/pyproject.toml", '[tool.uv.sources]\nlib = { path = "../lib" }\n')
    folder.write("app/caller.py", folder.caller)
    assert folder.found() == ["lib/helper.py:6 LK101"]
    assert sorted(analysed) == ["caller.py", "helper.py"]


def test_naming_a_module_that_is_imported_by_a_computed_name_leads_to_its_caller(folder):
    folder.write("steps/scaled.py", folder.helper)
    imported = "import importlib\nname = 'scaled'\nprepare = importlib.import_module(f'steps.{name}').prepare"
    folder.write("caller.py", folder.caller.replace("from helper import prepare", imported))
    assert folder.found("steps/scaled.py") == folder.found() == ["steps/scaled.py:6 LK101"]


@pytest.mark.parametrize(("saved", "runs"), [("other.csv", 1), ("raw.csv", 2)])
def test_a_program_runs_again_only_for_a_file_that_has_a_writer(folder, monkeypatch, saved, runs):
    folder.write("writer.py", f"table.to_csv('{saved}')\n")
    folder.write("stages.py", folder.imports + function("evaluate()", folder.load + folder.split + folder.score))
    folder.write("main.py", "from stages import evaluate\nevaluate()\n")
    seen, real = [], program.Interpreter
    monkeypatch.setattr(program, "Interpreter", lambda *given: seen.append(given) or real(*given))
    assert folder.found("main.py") == []
    assert len(seen) == runs


@pytest.mark.parametrize(("writer", "is_tied"), [("test_job.py", True), ("tests/unit/test_job.py", False)])
def test_a_unit_test_saves_no_other_programs_data(folder, writer, is_tied):
    folder.write(writer, f"{folder.imports}{folder.load}{folder.fit}X.to_csv('scaled.csv')\n")
    folder.write("main.py", folder.imports + folder.load.replace("raw", "scaled") + folder.split + folder.score)
    assert folder.found() == [f"{writer}:6 LK101"] * is_tied
