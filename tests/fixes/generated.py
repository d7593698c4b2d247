"""Programs made of a leak, what happens between it and the evaluation, and later uses.

A program puts in `kept` what must not depend on the leak, and in `near` what may move a little.
"""

import random
import textwrap

IMPORTS = """\
import gc
import pickle
import numpy as np
import pandas as pd
from imblearn.over_sampling import RandomOverSampler
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler, scale
from sklearn.utils import shuffle
"""
LOADS = [
    'df = pd.read_csv("customers.csv")',
    'df = pd.read_csv("customers.csv").query("a > 35")',
    'df = pd.read_csv("customers.csv").sample(frac=1, random_state=3)',
]
START = 'columns = ["a", "b", "c"]\nraw, y = df[columns].copy(), df["label"]\nfresh = raw.head(7) + 1'
# Each makes `X` and `y` from `raw` and `y`.
LEAKS = [
    "step = StandardScaler()\nX = step.fit_transform(raw)",
    "step = MinMaxScaler()\nX = step.fit_transform(raw)",
    "step = StandardScaler().fit(raw)\nX = step.transform(raw)",
    "step = StandardScaler()\nX = raw\nX = step.fit_transform(X)",
    "step = StandardScaler()\nX = pd.DataFrame(step.fit_transform(raw), columns=columns)",
    "step = StandardScaler()\nX = pd.DataFrame(step.fit_transform(raw), columns=columns, index=raw.index)",
    "step = StandardScaler()\nX = raw.copy()\nX[columns] = step.fit_transform(X[columns])",
    "step = SelectKBest(k=2)\nX = step.fit_transform(raw, y)",
    "step = VarianceThreshold()\nX = step.fit_transform(raw)",
    "step = PCA(3)\nX = step.fit_transform(scale(raw))",
    "step = StandardScaler()\ndef prepare(table):\n    return step.fit_transform(table)\nX = prepare(raw)",
    "X = (raw - raw.mean()) / raw.std()",
    "X = raw.apply(lambda column: column / column.max() * 20)",
    'X = raw / 10\nX["gaps"] = df.groupby("label")["gaps"].transform(lambda x: x.fillna(x.mean()))',
    "X = raw.copy()\nfor name in columns:\n    X[name] = (X[name] - X[name].min()) / (X[name].max() - X[name].min())",
    'X = raw / 10\nX["gaps"] = df["gaps"].fillna(df["gaps"].median())',
    'X = raw / 10\nX["rate"] = df.groupby("shop")["label"].transform("mean")',
    'X = raw / 10\nrates = df.groupby("shop")["label"].mean()\nX["rate"] = df["shop"].map(rates)',
    'X = raw.assign(gaps=df["gaps"])\nX["gaps"] = X["gaps"].fillna(X["gaps"].mean())',
    'X = df[[*columns, "gaps"]]\nX = X.fillna(X.median())',
    "X = (raw - raw.min()) / (raw.max() - raw.min()) * 20",
    'X = raw.astype("uint8").values\nX = (X - X.min(axis=0)) / (X.max(axis=0) - X.min(axis=0)) * 2\n'
    'near["largest"] = X.max() / 4',
    'X = raw / 10\nwait = pd.to_timedelta(df["c"], unit="D")\n'
    'X["wait"] = (wait - wait.min()) / (wait.max() - wait.min())',
    'X = raw.assign(wait=pd.to_timedelta(df["c"], unit="D"))\nX = (X - X.mean()) / X.std()',
    'X = pd.concat([raw, pd.get_dummies(df["shop"] % 2, dtype=float)], axis=1)\n'
    "X = (X - X.mean()) / X.std()\nX = X.values",
    'X = raw.assign(gaps=df["gaps"].astype(object).where(df["gaps"].notna(), pd.NA))\nX = X.fillna(X.mean())',
    "X, y = RandomOverSampler(sampling_strategy=0.65, random_state=0).fit_resample(raw / 10, y)",
    "X, y = RandomOverSampler(random_state=0).fit_resample(raw, y)\nX = pd.DataFrame(PCA(2).fit_transform(X))",
    "step = SelectKBest(k=2).fit(raw, y)\nX = raw[raw.columns[step.get_support()]]",
    "X, y = RandomOverSampler(random_state=0).fit_resample(raw / 10, y)",
    "step = StandardScaler()\nX, y = RandomOverSampler(random_state=0).fit_resample(step.fit_transform(raw), y)",
]
BETWEEN = [
    "del raw\ngc.collect()",
    "raw = None",
    'raw["a"] = "gone"',
    "raw.drop(columns=['b'], inplace=True)",
    "raw.sort_values('a', inplace=True)",
    'step = MinMaxScaler()\nkept["other"] = step.fit_transform(fresh).round(6).tolist()',
    'kept["refitted"] = step.fit_transform(fresh, [0, 1, 0, 1, 0, 1, 0]).round(6).tolist()',
    'kept["shape"] = X.shape',
    "X, y = X[5:], y[5:]",
    "X, y = X[::-1], y[::-1]",
    'X, y = X[df["b"] > 40], y[df["b"] > 40]',
    "X, y = shuffle(X, y, random_state=1)",
    "X, y = X.sample(frac=1, random_state=2), y.sample(frac=1, random_state=2)",
    "X, y = X.reset_index(drop=True), y.reset_index(drop=True)",
    'X["twice"] = X["b"] * 2',
    "X = pd.get_dummies(X)",
    "y = 1 - y",
    "np.random.seed(4)",
    'kept["draw"] = np.random.rand()',
    'kept["roots"] = int(np.isnan(np.sqrt(np.asarray(X))).any())',
    "if len(y) > 10:\n    X = X * 2",
    "seed = 5",
]
HOLD_OUT = "model = LogisticRegression().fit(X_train, y_train)\nnear['score'] = model.score(X_test, y_test)"
EVALUATIONS = [
    f"X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)\n{HOLD_OUT}",
    f"X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, stratify=y, random_state=1)\n{HOLD_OUT}",
    f"np.random.seed(2)\nX_train, X_test, y_train, y_test = train_test_split(X, y)\n{HOLD_OUT}",
    "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)\n"
    "X_train, X_val, y_train, y_val = train_test_split(X_train, y_train, stratify=y_train, random_state=2)\n"
    f"{HOLD_OUT}\nnear['val'] = model.score(X_val, y_val)",
    f"n = int(0.7 * len(X))\nX_train, X_test, y_train, y_test = X[:n], X[n:], y[:n], y[n:]\n{HOLD_OUT}",
    "for seed in range(2):\n    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)\n"
    + textwrap.indent(HOLD_OUT, "    "),
    "model = LogisticRegression()\nnear['score'] = cross_val_score(model, X, y, cv=3).mean()\nmodel.fit(X, y)",
    "model = LogisticRegression()\nnear['score'] = (cross_val_predict(model, X, y, cv=3) == y).mean()\nmodel.fit(X, y)",
    "search = GridSearchCV(LogisticRegression(), {'C': [1.0]}, cv=2).fit(X, y)\nnear['score'] = search.best_score_\n"
    "kept['settings'] = dict(search.best_params_)\nmodel = search.best_estimator_",
    "search = GridSearchCV(LogisticRegression(), {'C': [1.0]}, cv=KFold(3)).fit(X, y)\n"
    "near['score'] = search.best_score_\n"
    "print('%(C)s' % search.best_params_)\nmodel = search.best_estimator_",
    "pooled, labels = np.zeros(len(y)), np.asarray(y)\n"
    "for train, test in KFold(3, shuffle=True, random_state=0).split(X):\n"
    "    model = LogisticRegression().fit(X[train], labels[train])\n    pooled[test] = model.predict(X[test])\n"
    "near['score'] = (pooled == labels).mean()",
]
LATER = [
    'kept["restored"] = np.allclose(step.inverse_transform(X), df[columns])',
    'near["restored"] = np.abs(step.inverse_transform(X_test)).mean() / 100',
    'kept["joined"] = int(X_test.assign(label=y_test)["label"].isna().sum())',
    'kept["index"] = list(X_test.index) == list(y_test.index)',
    'kept["held out"] = None if len(y) != len(df) else list(y_test.index)',
    'kept["widths"] = np.asarray(X_train)[:, 1].ndim, X_test.shape[1], type(X_test).__name__',
    'kept["strongest"] = int(np.abs(model.coef_[0]).argmax())',
    'near["new rows"] = model.predict_proba(step.transform(fresh))[:, 1].mean()',
    'near["saved"] = pickle.loads(pickle.dumps(model)).score(X, y)',
    'kept["saved step"] = np.allclose(pickle.loads(pickle.dumps(step)).transform(fresh), step.transform(fresh))',
    'near["final"] = LogisticRegression().fit(X, y).score(X, y)',
    'kept["all rows"] = len(X), len(y), float(np.mean(y))',
    'kept["raw"] = raw.head(3).values.tolist()',
    'def width():\n    return X.shape[1]\nkept["width"] = width()',
    'kept["seen"] = np.max(step.n_samples_seen_)',
    'near["hits"] = (model.predict(X_test) == y_test).sum() / len(y_test)',
    "del X",
    "del step",
]
IN_TIME = (
    'df["date"] = pd.date_range("2020-01-01", periods=len(df))\ndf = df.sort_values("date")\n'
    'X, y = df[columns].assign(lag=df["a"].shift(1).fillna(50), month=df["date"].dt.month), df["label"]'
)
IN_GROUPS = 'kept["patients"] = df["patient_id"].nunique()\nX = raw.assign(month=df["patient_id"] % 7)'
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed{})"
DUMMIES = 'X_train, X_test = (pd.get_dummies(x.assign(shop=df["shop"].astype(str))) for x in (X_train, X_test))'
LOGGED_LOSS = "kept['log'] = np.isclose(-model.validation_score_[-1], log_loss(y_test, model.predict_proba(X_test)))"
# These leak by the way in which they split or score. Each makes `X` and `y`, and evaluates a model.
SPLITS = [
    *(
        f"{rows}\n{SPLIT.format(strata)}\n{scoring}"
        for rows in (IN_TIME, IN_GROUPS)
        for strata in ("", ", stratify=y", ", stratify=y / 2", ', stratify=df[["label", "label"]]')
        for scoring in (HOLD_OUT, HOLD_OUT.replace("LogisticRegression()", "month_model"))
    ),
    *(
        f"{rows}\nhits = []\nfor train, test in KFold(2, shuffle=True, random_state=0).split(X):\n"
        "    model = LogisticRegression().fit(X.iloc[train], y.iloc[train])\n"
        f"    hits.append((model.predict(X.iloc[test]) == y.iloc[test]).{each}())\nnear['score'] = {total}"
        for rows in (IN_TIME, IN_GROUPS)
        for each, total in (("sum", "sum(hits) / len(X)"), ("mean", "np.mean(hits)"))
    ),
    *(
        f"X = raw\n{SPLIT.format('')}\n{change}\nstep = {step}\n"
        f"X_train = step.fit_transform(X_train)\nX_test = step.fit_transform(X_test)\n{HOLD_OUT}"
        for step in ("StandardScaler()", "PCA(2)")
        for change in ("", "X_test = X_test.rename(columns=str.upper)", "X_test = X_test * 100", "del X", DUMMIES)
        if "PCA" not in step or change == DUMMIES
    ),
    *(
        f"X = raw\nnear['score'] = cross_val_score(RandomForestClassifier(9), X, {labels}, groups={ids}, cv=3).mean()"
        for labels in ("y", 'df[["label", "label"]]')
        for ids in ('df["patient_id"]', 'df[["shop", "patient_id"]]')
    ),
    *(
        f"X = raw\n{SPLIT.format('')}\nmodel = HistGradientBoostingClassifier(early_stopping=True, max_iter=9)\n"
        f"model.fit(X_train, y_train, X_val=X_test, y_val=y_test)\nnear['score'] = model.score(X_test, y_test)\n{use}"
        for use in ("", LOGGED_LOSS)
    ),
]
MONTH_MODEL = (
    'month_model = make_pipeline(make_column_transformer((OneHotEncoder(), ["month"]), remainder="passthrough"), '
    "LogisticRegression())"
)


def program(seed):
    """It may not run: a later use can need what its leak does not make."""
    pick = random.Random(seed)
    leak = pick.choice(LEAKS)
    fitting = lambda options: [x for x in options if "step" in leak or "step" not in x]  # noqa: E731
    between, evaluation = pick.sample(fitting(BETWEEN), pick.randrange(3)), pick.choice(EVALUATIONS)
    if moves_rows := pick.random() < 0.2:
        evaluation = pick.choice(SPLITS)
        leak, between = MONTH_MODEL + "\nstep = None" * ("step" in evaluation), []
    later = [x for x in fitting(LATER) if "_test" in evaluation or "_test" not in x]
    later = [x for x in later if not (moves_rows and "held out" in x)]
    parts = [pick.choice(LOADS), "seed = 0", START, leak, *between, evaluation, *pick.sample(later, pick.randrange(3))]
    body = "\n".join([*parts, "print(near)"]) + "\n"
    if pick.random() < 0.3:
        body = f"def main():\n{textwrap.indent(body, '    ')}main()\n"
    return f"{IMPORTS}kept, near = {{}}, {{}}\n{body}"
