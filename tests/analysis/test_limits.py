"""Programs that are deep, cyclic or very long are analysed, or get LK002. None is silently called clean."""

import json
import subprocess
import sys

import pytest

START = """\
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
df = pd.read_csv("rows.csv")
X, y = df.drop(columns="y"), df["y"]
"""
LEAK = "X = StandardScaler().fit_transform(X)\n"
SPLIT = "a, b, c, d = train_test_split(X, y)\n"
SCORE = "print(Ridge().fit(a, c).score(b, d))\n"
HELPER = f"from sklearn.preprocessing import StandardScaler\ndef f0(X):\n    {LEAK}    return X\n"


def repeat(lines: str, times: int) -> str:
    return "".join(lines.format(i=i, next=i + 1) + "\n" for i in range(times))


def before_the_leak(code: str) -> str:
    return START + code + LEAK + SPLIT + SCORE


def calling(function: str, definitions: str) -> str:
    return f"{START}{definitions}X = {function}(X)\n{SPLIT}{SCORE}"


def call_chain(depth: int) -> str:
    return calling(f"f{depth}", HELPER + repeat("def f{next}(X):\n    return f{i}(X)", depth))


def call_tree(depth: int) -> str:
    return calling(f"f{depth}", HELPER + repeat("def f{next}(X):\n    return f{i}(f{i}(X))", depth))


def mutual_recursion(functions: int) -> str:
    ring = repeat("def f{next}(X):\n    return f{i}(X) if more() else again(X)", functions)
    return calling("again", f"{HELPER}{ring}def again(X):\n    return f{functions}(X)\n")


def nested(header: str, depth: int) -> str:
    headers = "".join(f"{' ' * i}{header.format(i=i)}\n" for i in range(depth))
    return before_the_leak(f"{headers}{' ' * depth}X = X * 2\n")


LONG_PROGRAMS = {
    "ifs": lambda n: before_the_leak(repeat("if flag{i}:\n    X = X * {i}", n)),
    "ifs that filter": lambda n: before_the_leak(repeat("if flag{i}:\n    X = X[X.c{i} > 0]", n)),
    "ifs that drop": lambda n: before_the_leak(
        repeat("if flag{i}:\n    X = X.drop(columns='c{i}')\nelse:\n    X['c{i}'] = X.a + 1", n)
    ),
    "elifs": lambda n: before_the_leak("if flag:\n    pass\n" + repeat("elif flag{i}:\n    X = X * {i}", n // 5)),
    "filters": lambda n: before_the_leak(repeat("X = X[X.c{i} > 0]", n)),
    "columns": lambda n: before_the_leak(repeat("X['c{next}'] = X['c{i}'] * 2", n)),
    "fits": lambda n: START + LEAK + SPLIT + repeat("m{i} = Ridge(alpha={i}).fit(a, c)", n) + SCORE,
    "scores": lambda n: START + LEAK + SPLIT + "m = Ridge().fit(a, c)\n" + repeat("print(m.score(b, d))", n),
    "splits": lambda n: START + LEAK + repeat(SPLIT + SCORE, n),
}


def test_a_chain_of_150_calls_is_followed(project):
    assert project.codes(call_chain(150)) == ["LK101"]


def test_a_chain_of_1000_calls_names_the_limit(project):
    (finding,) = project.check(call_chain(1000))
    assert finding.code == "LK002"
    assert "200" in finding.message


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_an_exponential_call_tree_is_analysed_or_names_the_limit(tmp_path):
    (tmp_path / "main.py").write_text(call_tree(40), "utf-8")
    capped = "from resource import *; setrlimit(RLIMIT_AS, (2**30, 2**30)); from leaklint.cli import main; main()"
    command = [sys.executable, "-c", capped, "check", "--format=json", tmp_path]

    done = subprocess.run(command, capture_output=True, text=True, check=False)

    assert done.returncode == 1, done.stderr
    assert {finding["code"] for finding in json.loads(done.stdout)} <= {"LK101", "LK002"}


@pytest.mark.parametrize(("functions", "codes"), [(1, ["LK101"]), (30, [])])
def test_mutual_recursion_ends(project, functions, codes):
    """Deep in a long ring, the trail holds too many guesses for a finding. No limit is reached either."""
    assert project.codes(mutual_recursion(functions)) == codes


@pytest.mark.parametrize(
    "back", ["import first", "from first import other", "from first import *", "from main import *", "import second"]
)
@pytest.mark.parametrize("forth", ["from second import f0", "from second import *"])
def test_a_leak_is_found_through_an_import_cycle(project, forth, back):
    files = {
        "main.py": calling("f0", "from first import *\n"),
        "first.py": f"other = 1\n{forth}",
        "second.py": f"{HELPER}{back}\n",
    }
    assert project.codes(files) == ["LK101"]


def test_a_name_that_no_module_of_a_star_import_cycle_defines_is_unknown(project):
    files = {f"part{i}.py": repeat("from part{i} import *", 12) for i in range(12)}
    files["main.py"] = before_the_leak("from part0 import *\nmissing()\n")
    assert project.codes(files) == ["LK101"]


@pytest.mark.parametrize("header", ["if flag{i}:", "for i{i} in things:", "for i{i} in (1, 2, 3):", "while flag{i}:"])
def test_nested_blocks_do_not_multiply(project, header):
    assert project.codes(nested(header, 18)) == ["LK101"]


def test_5000_ifs_in_a_row(project):
    assert project.codes(LONG_PROGRAMS["ifs"](5000)) == ["LK101"]


@pytest.mark.parametrize("shape", LONG_PROGRAMS)
def test_a_long_program_is_analysed_to_its_end(project, shape):
    assert project.codes(LONG_PROGRAMS[shape](300)) == ["LK101"]


def test_a_statistic_is_followed_through_a_sum_of_500_terms(project):
    terms = " + ".join(f"X['c{i}']" for i in range(499))
    assert project.codes(f"{START}X['total'] = X['a'].mean() + {terms}\n{SPLIT}{SCORE}") == ["LK103"]


def test_a_leak_is_found_after_any_number_of_filters(project):
    assert [n for n in range(20, 75) if project.codes(LONG_PROGRAMS["filters"](n)) != ["LK101"]] == []
