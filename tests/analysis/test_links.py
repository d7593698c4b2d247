"""The more was guessed on a leak's trail, the less is claimed: an error, then a warning, then nothing."""

import pytest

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


def test_a_statistic_for_each_record_is_no_leak(project):
    program = (
        "import pandas as pd\n"
        "from sklearn.linear_model import Ridge\n"
        'log, labels = pd.read_csv("log.csv"), pd.read_csv("labels.csv")\n'
        "def features(rows):\n"
        "    made = []\n"
        '    for run in rows["run"].unique():\n'
        '        own = rows[rows["run"] == run]\n'
        '        made.append([own["heat"].iloc[0], own["heat"].mean()])\n'
        "    return pd.DataFrame(made)\n"
        "X = features(log)\n"
        "print(Ridge().fit(X[:900], labels[:900]).score(X[900:], labels[900:]))\n"
    )

    assert project.codes(program) == []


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
