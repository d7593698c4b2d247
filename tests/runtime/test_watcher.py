"""What a watched run reports, and what it says of its own limits."""

import re
import tomllib

import pytest

import leaklint
from leaklint import report
from leaklint.facts.rows import Observed, Part, Relation, Source, contains, relation, union
from leaklint.runtime.watch.rows.ledger import Ledger
from leaklint.texts import Texts
from tests.watching import watched


def watch(folder, text, **options):
    (folder / "main.py").write_text(text)
    return watched(folder / "main.py", **options)


def test_a_dropped_entity_is_named_with_its_places_and_none_of_its_values(visits, leaky):
    outcome = watch(visits, leaky)
    (finding,) = outcome.findings
    assert (finding.code, finding.severity, finding.place[1:5]) == ("LK401", "error", (6, 36, 6, 74))
    assert re.match(r'(\d+) of the \1 values of `"code"` in `X_test`', finding.message)
    assert [place.line for place in finding.related] == [4, 5, 8]
    assert "secret" not in repr(outcome)


def test_the_declaration_lets_the_static_check_find_the_same_leak(visits, leaky):
    declaration = watch(visits, leaky).declaration
    assert tomllib.loads(declaration)["tool"]["leaklint"]["data"] == {"visits.csv": {"group-columns": ["code"]}}
    assert leaklint.check([visits / "main.py"]).findings == []

    (visits / "pyproject.toml").write_text(declaration)
    assert [each.code for each in leaklint.check([visits / "main.py"]).findings] == ["LK401"]
    again = watch(visits, leaky)
    assert ([each.code for each in again.findings], again.declaration) == (["LK401"], "")


def test_an_entity_that_the_features_do_not_reveal_is_a_note(visits, leaky):
    text = leaky.replace("X, y =", 'table["turn"] = table.index % 8\ntable.to_csv("b.csv")\nX, y =')
    watch(visits, text)
    text = leaky.replace("visits.csv", "b.csv").replace(
        '.drop(columns=["code", "ill"])', '[["turn"]].join(table.a * 0)'
    )
    assert [(each.code, each.severity) for each in watch(visits, text).findings] == [("LK401", "note")]


@pytest.mark.parametrize(
    ("config", "comment"),
    [
        ('ignore = ["LK4"]', ""),
        ('per-file-ignores = { "main.py" = ["LK401"] }', ""),
        ("", "  # leaklint: ignore[LK401]"),
    ],
)
def test_config_and_comments_apply(visits, leaky, config, comment):
    (visits / "pyproject.toml").write_text(f"[tool.leaklint]\n{config}")
    outcome = watch(visits, leaky.replace("random_state=0)", f"random_state=0){comment}"))
    assert (outcome.findings, outcome.declaration) == ([], "")


def test_a_leak_that_the_static_check_finds_too_is_reported_once(visits, leaky):
    scaled = "from sklearn.preprocessing import StandardScaler\nX = StandardScaler().fit_transform(X)\nX_train,"
    assert [each.code for each in watch(visits, leaky.replace("X_train,", scaled, 1)).findings] == ["LK101", "LK401"]


def test_measure_gives_the_printed_score_and_a_much_lower_one(visits, leaky, capsys):
    (finding,) = watch(visits, leaky, measure=True).findings
    as_split, honest = map(float, re.search(r"accuracy is (\S+) as split, and (\S+) with", finding.measured).groups())
    assert as_split == pytest.approx(float(capsys.readouterr().out), abs=0.001)
    assert honest < 0.7 < 0.9 < as_split
    for name in report.FORMATS:
        assert finding.measured in report.render(name, [finding], report.Context(Texts()))


def test_of_several_models_measure_gives_the_one_that_the_leak_helps_most(visits, leaky):
    stump = "from sklearn import tree\n"
    stump += "tree.DecisionTreeClassifier(max_depth=1).fit(X_train, y_train).score(X_test, y_test)"
    findings = watch(visits, leaky.replace("\nmodel =", f"\n{stump}\nmodel ="), measure=True).findings
    (measured,) = (each.measured for each in findings if each.code == "LK401")
    assert re.search(r"is 0.9\d* as split, .* \(`KNeighborsClassifier`, which changes most of 2 measured\)", measured)


@pytest.mark.parametrize(
    "change",
    [
        "X = X.to_numpy(dtype='float32')",
        "X = ((X - 1) / 3).reset_index(drop=True)",
        "X = __import__('scipy.sparse').sparse.csr_matrix(X.values)",
        "X = X.values.tolist()",
        "X = X.convert_dtypes()",
        "X = X.values @ __import__('numpy').triu([[1.5] * 4] * 4)",
        "X = pd.concat([X] * 100, axis=1).values",
    ],
)
def test_rows_are_followed_through_a_change_of_form(visits, leaky, change):
    assert [each.code for each in watch(visits, leaky.replace("X_train,", f"{change}\nX_train,", 1)).findings] == [
        "LK401"
    ]


def test_the_ids_of_a_bare_matrix_are_found_in_the_variable_beside_it(visits, leaky):
    load = """import numpy as np
who, rng = np.arange(480) % 60, np.random.default_rng(0)
X, y = rng.normal(size=(60, 4))[who] + rng.normal(0, 0.2, (480, 4)), rng.integers(2, size=60)[who]
"""
    lines = leaky.splitlines(keepends=True)
    (finding,) = watch(visits, "".join([*lines[:3], load, *lines[5:]])).findings
    assert 'values of `"who"`' in finding.message


@pytest.mark.parametrize(
    "beside",
    [
        "y = digit == 5",
        "y, near = digit, KMeans(25, n_init=1, random_state=0).fit_predict(X)",
        "y, near = digit, KMeans(25, n_init=1, random_state=0).fit(X[::2]).predict(X)",
    ],
)
def test_a_finer_label_or_a_cluster_beside_a_matrix_is_no_entity(visits, leaky, beside):
    lines = leaky.splitlines()
    lines[3:5] = [
        "from sklearn.cluster import KMeans; from sklearn.datasets import load_digits",
        f"X, digit = load_digits(return_X_y=True); {beside}",
    ]
    (visits / "main.py").write_text("\n".join(lines))
    assert watched(visits / "main.py").findings == []


def test_a_later_period_with_the_same_calendar_is_not_taken_for_the_training_rows(visits):
    text = """import numpy as np, pandas as pd
from sklearn.linear_model import Ridge
def period(seed, days):
    hours, heat = np.arange(24 * days), np.random.default_rng(seed).normal(size=24 * days)
    return pd.DataFrame({"hour": hours % 24, "day": hours // 24 % 7, "heat": heat}), np.roll(heat, 1)
(X_train, y_train), (X_test, y_test) = period(0, 28), period(1, 7)
print(Ridge().fit(X_train, y_train).score(X_test, y_test))
"""
    outcome = watch(visits, text)
    assert (outcome.findings, outcome.evaluations) == ([], 1)


def test_two_measurements_that_each_part_the_classes_are_no_proxy(visits, leaky):
    easy = "X = X.assign(a=X.a + 20 * y, b=X.b + 20 * y, **{name: X.c for name in 'efghi'})\nX_train,"
    assert "LK603" not in [each.code for each in watch(visits, leaky.replace("X_train,", easy, 1)).findings]


def test_a_static_finding_of_trained_rows_stays_where_the_run_bears_it_out(visits, leaky):
    assert [each.code for each in watch(visits, leaky.replace("fit(X_train, y_train)", "fit(X, y)")).findings] == [
        "LK502"
    ]


def test_a_model_from_elsewhere_and_a_long_loop_are_said_to_be_unwatched(visits, leaky):
    more = "import copy\ncopy.deepcopy(model).predict(X_test)\nfor _ in range(61):\n    table.drop(columns='a')\n"
    more += "    model.predict(X_test.iloc[:1])\n"
    (visits / "pyproject.toml").write_text('[tool.leaklint]\nselect = ["LK004"]')
    outcome = watch(visits, leaky + more)
    gaps = "\n".join(outcome.gaps)
    assert ("LK004", 10) in [(each.code, each.place.line) for each in outcome.findings]
    assert "main.py:10:1: not followed: `KNeighborsClassifier`" in gaps
    assert "main.py:13:5: only the first 60 calls" in gaps


def test_a_fault_of_the_watcher_is_reported_and_stops_nothing(visits, leaky, monkeypatch, capsys):
    monkeypatch.setattr(Ledger, "load", lambda *arguments: int("secret"))
    outcome = watch(visits, leaky, faults=1)
    assert float(capsys.readouterr().out) > 0.9
    assert "a fault in leaklint" in outcome.gaps[-1]
    assert "secret" not in repr(outcome)


def test_observed_rows_relate_exactly():
    source = Source("loaded")

    def rows(start, stop):
        return frozenset({Part(source, frozenset({Observed(2**stop - 2**start)}))})

    assert union([rows(0, 50), rows(40, 90)]) == rows(0, 90)
    assert contains(rows(0, 90), rows(40, 90))
    assert not contains(rows(0, 89), rows(40, 90))
    assert [relation(rows(0, 50), rows(start, 100)) for start in (40, 49, 50)] == [*Relation][::-1]
