import pytest

import leaklint

FIT = "X = StandardScaler().fit_transform(X)"


def with_fit(folder, text: str) -> str:
    return folder.leaky.replace(FIT, text.replace("FIT", FIT))


@pytest.mark.parametrize(
    "text",
    [
        "FIT  # leaklint: ignore[LK101] the columns are constants",
        "FIT  # type: ignore  #leaklint:ignore[ LK101, ]",
        "FIT  # leaklint: ignore[fit-before-split]",
        "FIT  # leaklint: ignore",
        "FIT  # noqa: E501,LK101",
        "FIT  # NOQA:LK1",
        "FIT  # noqa",
        "# leaklint: ignore[LK101] because\n# of this\nFIT",
        "X = StandardScaler().fit_transform(\n    X\n)  # noqa: LK101",
        "X = (  # leaklint: ignore[LK101]\n    StandardScaler().fit_transform(X)\n)",
        "%time FIT  # leaklint: ignore[LK101]",
        "# MAGIC %python\n# MAGIC FIT  # leaklint: ignore[LK101]",
    ],
)
def test_a_comment_on_the_statement_suppresses(folder, text):
    folder.write("a.py", with_fit(folder, text))
    assert folder.found() == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FIT; s = '# leaklint: ignore[LK101]'", ["6 LK101"]),
        ("FIT  # noqa: LK102", ["6 LK101"]),
        ("FIT  # leaklint: ignore-me", ["6 LK101"]),
        ("FIT  # leaklint: ignore[LK102]", ["6 LK101", "6 LK003"]),
        ("FIT  # leaklint: ignore[LK101, LK102]", ["6 LK003"]),
        ("pass  # leaklint: ignore[LK101]\nFIT", ["6 LK003", "7 LK101"]),
        ("# leaklint: ignore[LK101]\n\nFIT", ["6 LK003", "8 LK101"]),
        ("if q:  # leaklint: ignore\n    FIT", ["6 LK003", "7 LK101"]),
        ("pass  # leaklint: ignore[LK105]", []),
        ("pass  # leaklint: ignore[LK401] (of a run)", ["6 LK003"]),
        ("X = abs(X)  # leaklint: ignore[LK103]", ["6 LK003"]),
        ("pass  # leaklint: ignore[LK101, LK003]", []),
    ],
)
def test_a_comment_covers_only_its_statement_and_its_rules(folder, text, expected):
    folder.write("a.py", with_fit(folder, text))
    assert folder.found() == [f"a.py:{item}" for item in expected]


@pytest.mark.parametrize(("comment", "expected"), [("leaklint: ignore[LK101]", []), ("noqa", ["a.py:6 LK101"])])
def test_a_comment_at_the_split_counts_if_it_names_the_rule(folder, comment, expected):
    folder.write("a.py", folder.leaky.replace("(X, y)\n", f"(X, y)  # {comment}\n"))
    assert folder.found() == expected


def test_one_caller_cannot_suppress_for_another(folder):
    folder.write("helper.py", folder.helper)
    folder.write("a.py", folder.caller.replace("(X, y)\n", "(X, y)  # leaklint: ignore[LK101]\n"))
    assert folder.found() == []
    folder.write("b.py", folder.caller)
    assert folder.found() == ["helper.py:6 LK101"]


def test_a_comment_in_a_helper_is_used_by_its_callers(folder):
    folder.write("helper.py", folder.helper.replace(FIT, f"{FIT}  # leaklint: ignore[LK101]"))
    assert folder.found("helper.py") == ["helper.py:6 LK003"]
    folder.write("a.py", folder.caller)
    assert folder.found("helper.py") == folder.found("a.py") == []


def test_a_comment_stays_in_its_cell(folder):
    start = folder.imports + folder.load
    folder.notebook("a.ipynb", start, "# leaklint: ignore[LK101]", folder.fit, folder.split + folder.score)
    assert folder.found() == ["a.ipynb:2:1 LK003", "a.ipynb:3:1 LK101"]


def test_a_comment_is_not_called_unused_when_that_is_not_known(folder):
    folder.write("a.py", with_fit(folder, "pass  # leaklint: ignore[LK101]"))
    assert folder.found(ignore=["LK101"]) == []
    folder.write("a.py", with_fit(folder, "FIT  # leaklint: ignore[LK101]\nnot python at all"))
    assert folder.found() == ["a.py:7 LK001"]


def test_a_mistyped_code_is_named(folder):
    folder.write("a.py", "pass  # leaklint: ignore[LK1O1] why")
    (finding,) = leaklint.check(["."]).findings
    assert "LK1O1, which is no rule" in finding.message
    assert (finding.place.column, finding.place.end_column) == (7, 32)
