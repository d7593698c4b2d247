"""Programs that were written to break a rewrite. Each must run as before, whether or not it is fixed."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import leaklint
from leaklint import fixes
from tests.fixes import running

START = """\
import functools
import numpy as np
import pandas as pd
from imblearn.over_sampling import RandomOverSampler
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.experimental import enable_halving_search_cv
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, MinMaxScaler, StandardScaler
df = pd.read_csv("rows.csv")
raw, y, noise = df[["a", "b", "c"]], df["label"], df.filter(like="n_").values
kept = score = None
"""
ENDINGS = {
    "HOLD_OUT": "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)\n"
    "model = LogisticRegression().fit(X_train, y_train)\nscore = model.score(X_test, y_test)",
    "CROSS_VALIDATE": "score = cross_val_score(LogisticRegression(), X, y, error_score='raise').mean()",
}


def programs(text):
    return dict(re.findall(r"^=== (.*)\n((?:.+\n)+)", text, re.MULTILINE))


def whole(program):
    return START + re.sub("|".join(ENDINGS), lambda found: ENDINGS[found[0]], program)


TRAPS = programs((Path(__file__).parent / "traps.txt").read_text())


def write_tables(folder):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 9, size=(160, 4)), columns=["a", "b", "c", "d"])
    table.loc[[7, 110], ["a", "b"]] = [[1, 1], [99, 99]]  # the split holds these rows out
    table["label"] = (table["a"] + rng.normal(0, 2, 160) > 53).astype(int)
    table["gaps"] = np.where(rng.random(160) < 0.2, np.nan, rng.normal(size=160))
    table["shop"], table["patient_id"] = rng.integers(0, 90, 160), np.arange(160) // 4
    table["text"] = [" ".join(f"w{word}" for word in rng.integers(0, 500, 4)) for _ in range(160)]
    table["kind"], table["town"] = np.resize(["x", "y", "z"], 160), np.resize(["N", "S", "S", None, "E"], 160)
    table.drop(columns="text").to_csv(folder / "known.csv", index=False)
    table.drop(columns=["text", "label"])[:60].to_csv(folder / "new.csv", index=False)
    table.join(pd.DataFrame(rng.normal(size=(160, 300))).add_prefix("n_")).to_csv(folder / "rows.csv", index=False)
    table[["a", "b", "label"]].to_csv(folder / "train.csv", index=False)
    table[["b", "a"]][:50].to_csv(folder / "test.csv", index=False)
    (folder / "pyproject.toml").write_text("")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_tables(folder := tmp_path_factory.mktemp("traps"))
    return folder


def run(code):
    return running.run(code)["kept"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TRAPS)
def test_a_program_runs_as_before(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    path, before = folder / "train.py", whole(TRAPS[name])
    plan = fixes.plan(leaklint.check([path], buffers={path: before}, cache=False, jobs=1).findings, {path: before})
    assert plan.outcomes, "the trap has no leak to fix"
    assert "internal error" not in repr(plan.outcomes)
    if after := plan.texts.get(str(path)):
        assert run(after) == run(before), after
