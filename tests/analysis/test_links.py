"""The more was guessed on a leak's trail, the less is claimed: an error, then a warning, then nothing."""

import pytest

from leaklint.checks.links import Doubt

PROGRAM = """
import pandas as pd
from acme import options, tidy
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

def report(model, rows, labels):
    print(model.score(rows, labels))

def evaluate(*given):
    report(*given)

def finish(*given):
    evaluate(*given)

table = pd.read_csv("loans.csv")
{before}
table["risk"] = table.groupby("branch")["late"].transform("mean")
X, y = table.drop(columns="late"), table["late"]
{split}
model = RandomForestClassifier().fit(X_train, y_train)
{guard}{score}(model, X_test, y_test)
"""
PLAIN = {
    "before": "",
    "split": "X_train, X_test, y_train, y_test = train_test_split(X, y)",
    "guard": "",
    "score": "report",
}
BY_HAND = {"split": "X_train, X_test, y_train, y_test = X[:900], X[900:], y[:900], y[900:]"}
IN_BRANCH = {"guard": "if options.evaluate:\n    "}
DEEP = {"score": "finish"}
UNKNOWN_STEP = {"before": "table = tidy(table)"}
JOINED = {"before": 'table = pd.concat([table, pd.read_csv("more.csv")])'}
MANY_STEPS = {"before": 'table = tidy(pd.concat([table, pd.read_csv("more.csv")]))'}
EVERYTHING = BY_HAND | IN_BRANCH | DEEP | MANY_STEPS | {"split": BY_HAND["split"] + "\nX_valid = X_test"}


@pytest.mark.parametrize(
    ("changes", "severities"),
    [
        ({}, ["error"]),
        (BY_HAND, ["error"]),
        (IN_BRANCH, ["error"]),
        (DEEP, ["error"]),
        (UNKNOWN_STEP, ["warning"]),
        (BY_HAND | IN_BRANCH, ["warning"]),
        (BY_HAND | IN_BRANCH | DEEP, ["warning"]),
        (BY_HAND | IN_BRANCH | DEEP | JOINED, ["warning"]),
        (EVERYTHING, []),
    ],
)
def test_doubts_lower_the_claim(project, changes, severities):
    assert [each.severity for each in project.check(PROGRAM.format_map(PLAIN | changes))] == severities


def test_a_doubted_leak_is_not_followed_and_says_why(project):
    program = PROGRAM.format_map(PLAIN | EVERYTHING)

    (finding,) = project.check(program, select=["LK004", "LK1"])

    assert finding.code == "LK004"
    assert "transform" in program.split("\n")[finding.place.line - 1]
    assert "a long chain of helpers" in finding.message


HEAD = """
import pandas as pd
from acme import options, tidy
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
table = pd.read_csv("runs.csv")
"""
DECISIVE = {
    Doubt.PER_PASS: """
made = []
for run in table["run"].unique():
    own = table[table["run"] == run]
    made.append(own.assign(heat=own["heat"].mean()))
table = pd.concat(made)
train, test = table[:900], table[900:]
print(Ridge().fit(train[["heat"]], train["y"]).score(test[["heat"]], test["y"]))
""",
    Doubt.PARTLY_SEEN: """
both = pd.concat([table, pd.read_csv("more.csv")])
both["heat"] -= table["heat"].mean()
train, test = both[:900], both[900:]
if options.evaluate:
    print(Ridge().fit(train[["heat"]], train["y"]).score(test[["heat"]], test["y"]))
""",
    Doubt.EVERY_ROLE: """
train = valid = test = table
first, second = valid[:900], valid[900:]
if options.evaluate:
    print(max(Ridge(alpha).fit(first, first["y"]).score(second, second["y"]) for alpha in [1, 2]))
""",
    Doubt.BURIED: """
def first(rows): return second(rows)
def second(rows): return third(rows)
def third(rows): return fourth(rows)
def fourth(rows): return fifth(rows)
def fifth(rows): return rows - rows.mean()
train, test = train_test_split(first(table))
Ridge().fit(train[["heat"]], train["y"]).predict(test[["heat"]])
""",
}


@pytest.mark.parametrize("doubt", DECISIVE)
def test_one_doubt_about_the_needed_link_tips_the_scale(project, doubt):
    findings = project.check(HEAD + DECISIVE[doubt], select=["LK004", "LK1", "LK2"])

    assert [(each.code, doubt.value in each.message) for each in findings] == [("LK004", True)]


def test_a_plain_function_cannot_be_fitted_once(project):
    program = (
        "import pandas as pd\n"
        "from sklearn.linear_model import Ridge\n"
        "from sklearn.preprocessing import scale\n"
        'train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")\n'
        'model = Ridge().fit(scale(train[["a", "b"]]), train["y"])\n'
        'print(model.score(scale(test[["a", "b"]]), test["y"]))\n'
    )

    (finding,) = project.check(program)

    assert finding.code == "LK104"
    assert finding.help.startswith("replace `scale` with a transformer")


OVERLAP = """
import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

def report(model, rows, labels):
    print(np.mean((model.predict(rows) - labels) ** 2))

def evaluate(*given):
    report(*given)

def finish(*given):
    evaluate(*given)

table = pd.concat([pd.read_csv("runs.csv"), pd.read_csv("more.csv")])
train, test = {split}
{score}(Ridge().fit(table[["heat"]], table["y"]), test[["heat"]], test["y"])
"""


@pytest.mark.parametrize(
    ("split", "score", "count"),
    [
        ("train_test_split(table)", "finish", 1),
        ("table[:900], table[900:]", "report", 1),
        ("table[:900], table[900:]", "finish", 0),
    ],
)
def test_an_inferred_cause_needs_a_plainer_trail(project, split, score, count):
    findings = project.check(OVERLAP.format(split=split, score=score), select=["LK502"])

    assert len(findings) == count
