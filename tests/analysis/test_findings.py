"""How severe a finding is, and which places it names."""

from pathlib import Path

import pytest

from leaklint.findings import Finding

START = """\
import pandas as pd
from sklearn import feature_selection, preprocessing
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score, train_test_split
df = pd.read_csv("rows.csv")
X, y = df.drop(columns="y"), df["y"]
"""
SCALE = "X = preprocessing.StandardScaler().fit_transform(X)\n"
HOLD_OUT = "a, b, c, d = train_test_split(X, y)\nmodel = Ridge().fit(a, c)\nprint(model.score(b, d))\n"
FOLDS = "print(cross_val_score(Ridge(), X, y))\n"


def places(finding: Finding) -> list[tuple[str, str]]:
    """The role and the source text of each place."""
    return [
        (
            each.role,
            Path(each.path).read_text("utf-8").split("\n")[each.line - 1][each.column - 1 : each.end_column - 1],
        )
        for each in finding.places
    ]


@pytest.mark.parametrize(("evaluation", "code"), [(HOLD_OUT, "LK101"), (FOLDS, "LK102")], ids=["split", "folds"])
@pytest.mark.parametrize(
    ("step", "severity"),
    [
        ("preprocessing.StandardScaler().fit_transform(X)", "warning"),
        ("preprocessing.StandardScaler().fit_transform(X, y)", "warning"),
        ("feature_selection.VarianceThreshold().fit_transform(X, y)", "warning"),
        ("feature_selection.SelectKBest().fit_transform(X, y)", "error"),
        ("preprocessing.TargetEncoder().fit(X, y).transform(X)", "error"),
    ],
)
def test_a_fit_is_an_error_if_it_learns_from_the_labels(project, step, severity, evaluation, code):
    found = project.check(f"{START}X = {step}\n{evaluation}")
    assert [(each.code, each.severity) for each in found] == [(code, severity)]


@pytest.mark.parametrize(("column", "severity"), [("size", "warning"), ("y", "error")])
def test_a_statistic_is_an_error_if_it_learns_from_the_labels(project, column, severity):
    found = project.check(f'{START}X["usual"] = X["town"].map(df.groupby("town")["{column}"].mean())\n{HOLD_OUT}')
    assert [(each.code, each.severity) for each in found] == [("LK103", severity)]


def test_a_finding_names_the_fit_the_split_and_the_score(project):
    (finding,) = project.check(START + SCALE + HOLD_OUT)
    assert places(finding) == [
        ("fit", "preprocessing.StandardScaler().fit_transform(X)"),
        ("split", "train_test_split(X, y)"),
        ("score", "model.score(b, d)"),
    ]


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("from sklearn.manifold import TSNE\nX = TSNE().fit_transform(X)\n" + HOLD_OUT, "replace `TSNE` with"),
        (
            SCALE + "import keras\nkeras.Sequential().fit(X, y, validation_split=0.2)\n",
            "cut off the validation rows yourself",
        ),
    ],
    ids=["a step without transform", "a split inside the fit"],
)
def test_the_advice_can_be_followed(project, code, advice):
    (finding,) = project.check(START + code)
    assert finding.help.startswith(advice)


def test_the_advice_does_not_call_the_training_set_by_a_helpers_name_for_it(project):
    helper = "def fit(z, y):\n    return Ridge().fit(z, y)\n"
    split = "X_train, X_test, c, d = train_test_split(X, y)\nprint(fit(X_train, c).score(X_test, d))\n"
    (finding,) = project.check(START + helper + SCALE + split)
    assert "on `X_train` only" in finding.help


def test_a_leak_in_a_helper_is_reported_once_with_the_calls_that_lead_there(project):
    helpers = (
        f"from sklearn import preprocessing\ndef scale(X):\n    {SCALE}    return X\ndef prepare(X): return scale(X)\n"
    )
    caller = f"{START}from steps import prepare\nX = prepare(X)\n{HOLD_OUT}"

    (finding,) = project.check({"steps.py": helpers, "main.py": caller, "other.py": caller})

    assert (Path(finding.place.path).name, finding.place.line) == ("steps.py", 3)
    assert {text for role, text in places(finding) if role == "call"} == {"prepare(X)", "scale(X)"}


def test_every_place_in_the_fixtures_has_a_label_and_appears_once(project, scripts):
    found = [finding for name, text in scripts.items() if name.endswith("bad") for finding in project.check(text)]

    assert found
    assert [each for each in found if not all(place.label for place in each.places)] == []
    assert [each for each in found if len(set(each.places)) < len(each.places)] == []
