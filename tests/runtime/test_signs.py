"""The shapes of table that the tests on the data must tell apart, each under one plain program."""

from string import ascii_letters

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE

from tests.watching import watched

PROGRAM = """import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeRegressor
table = pd.read_csv("table.csv")
X = table.drop(columns=["y", "key", "genus"], errors="ignore").fillna(-1)
X_train, X_test, y_train, y_test = train_test_split(X, table["y"], random_state=0)
DecisionTreeRegressor(max_depth=2).fit(X_train, y_train).score(X_test, y_test)
"""


def noise(rng, rows):
    return pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))


def panel(rng, entities, rows, effect):
    who = np.repeat(np.arange(entities), rows)
    own = rng.normal(size=entities)
    target = effect * (own - own.mean())[who] / own.std() + rng.normal(size=len(who))
    return noise(rng, len(who)).assign(key=[f"k{each}" for each in who], y=target), who


def runs_of_one_buyer(rng):
    return panel(rng, 60, rng.integers(4, 20, 60), effect=1.2)[0]


def a_panel_of_six(rng):
    return panel(rng, 6, 25, effect=4)[0].assign(year=np.tile(np.arange(25), 6))


def a_panel_with_a_weak_effect(rng):
    table, who = panel(rng, 150, 12, effect=0.29)
    return table.assign(sex=rng.integers(2, size=150)[who])


def a_panel_with_no_effect(rng):
    table, who = panel(rng, 150, 12, effect=0)
    return table.assign(sex=rng.integers(2, size=150)[who], visit=np.tile(np.arange(12), 150))


def a_panel_with_gaps_that_are_filled(rng):
    table = runs_of_one_buyer(rng).round(1)
    return table.assign(**{name: table[name].mask(rng.random(len(table)) < 0.3) for name in "abc"})


def a_shuffled_tasting(rng):
    table, who = panel(rng, 12, 60, effect=1.2)
    return table.assign(a=table.a + 1.5 * rng.normal(size=12)[who], b=table.b + who % 3).sample(frac=1, random_state=0)


def a_dropped_category(rng):
    return panel(rng, 12, rng.integers(20, 90, 12), effect=1.2)[0].sample(frac=1, random_state=0)


def a_walk_beside_noise(rng):
    return noise(rng, 400).assign(t=np.arange(400) ** 2, u=np.arange(400) ** 3, y=rng.normal(size=400).cumsum())


def dates_as_numbers(rng):
    days = pd.date_range("2020-01-01", periods=400).strftime("%Y%m%d").astype(int)
    return noise(rng, 400).assign(key=days, y=rng.normal(size=400).cumsum()).sample(frac=1, random_state=0)


def gathered_by_kind(rng):
    table = noise(rng, 400) + 3 * (np.arange(400) // 200)[:, None]
    return table.assign(y=table.sum(axis=1) + rng.normal(size=400))


def a_weight_and_its_logarithm(rng):
    weight = rng.lognormal(size=400)
    return noise(rng, 400).assign(d=weight, e=np.log(weight), y=(weight < 0.5).astype(int))


def a_dropped_finer_label(rng):
    kind = rng.integers(8, size=600)
    table = noise(rng, 600) + 4 * rng.normal(size=(8, 3))[kind]
    return table.assign(key=[f"k{each}" for each in kind], y=(kind % 2) ^ (rng.random(600) < 0.05))


def forty_breeds(rng, names=ascii_letters):
    kind = rng.integers(40, size=800)
    table = noise(rng, 800) + 6 * rng.normal(size=(40, 3))[kind]
    return table.assign(key=[names[each] for each in kind], y=kind % 2)


def forty_patients(rng):
    return forty_breeds(rng, [f"p{each}" for each in range(40)])


def forty_speakers_in_turn(rng):
    return forty_breeds(rng).sort_values("key")


def breeds_with_their_genus(rng):
    table = forty_breeds(rng)
    return table.assign(genus=table.key.map(ascii_letters.index) % 8)


def days_of_birth(rng):
    days = rng.integers(22_000, size=600)
    born = pd.Timestamp("1940-01-01") + pd.to_timedelta(days, "D")
    return noise(rng, 600).assign(key=born, y=days / 5000 + rng.normal(size=600))


def events_of_sixty_years(rng):
    return days_of_birth(rng).sort_values("key")


def dates_in_three_columns(rng):
    days = pd.date_range("2020-01-01", periods=600)
    table = noise(rng, 600).assign(d=days.day, m=days.month, yr=days.year, y=rng.normal(size=600).cumsum())
    return table.sample(frac=1, random_state=0)


def a_year_and_month_of_making(rng):
    year = rng.integers(1995, 2020, size=600)
    return noise(rng, 600).assign(yr=year, m=rng.integers(1, 13, 600), y=year + 5 * rng.normal(size=600))


def balanced_by_interpolation(rng):
    X, y = SMOTE(random_state=0).fit_resample(rng.normal(size=(500, 6)), np.arange(500) % 10 == 0)
    return pd.DataFrame(X).assign(y=y.astype(int)).sample(frac=1, random_state=0)


def waves_of_one_measurement(rng):
    x = rng.uniform(0, 6, 600)
    return pd.DataFrame(np.sin(x[:, None] * np.arange(2, 8))).assign(y=(x > 2).astype(int))


@pytest.mark.parametrize(
    ("make", "codes"),
    [
        (runs_of_one_buyer, ["LK401"]),
        (a_panel_of_six, ["LK401"]),
        (a_panel_with_a_weak_effect, ["LK401"]),
        (a_panel_with_no_effect, []),
        (a_panel_with_gaps_that_are_filled, ["LK401"]),
        (a_shuffled_tasting, ["LK401"]),
        (a_dropped_category, []),
        (a_walk_beside_noise, ["LK301"]),
        (dates_as_numbers, ["LK301"]),
        (gathered_by_kind, []),
        (a_weight_and_its_logarithm, ["LK603"]),
        (a_dropped_finer_label, []),
        (forty_breeds, []),
        (forty_patients, ["LK401"]),
        (forty_speakers_in_turn, ["LK401"]),
        (breeds_with_their_genus, []),
        (days_of_birth, []),
        (events_of_sixty_years, ["LK301"]),
        (dates_in_three_columns, ["LK301"]),
        (a_year_and_month_of_making, []),
        (balanced_by_interpolation, ["LK504"]),
        (waves_of_one_measurement, []),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_table_gets_the_finding_of_its_shape(tmp_path, make, codes):
    make(np.random.default_rng(0)).to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "main.py").write_text(PROGRAM)
    assert [each.code for each in watched(tmp_path / "main.py").findings] == codes


@pytest.mark.parametrize(("names", "order"), [(range(40), "index"), (ascii_letters, "key")], ids=["numbered", "sorted"])
def test_classes_that_the_program_makes_its_target_of_are_no_entities_and_no_time(tmp_path, names, order):
    table = forty_breeds(np.random.default_rng(0), names).reset_index().sort_values(order)
    table.drop(columns=["index", "y"]).to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "main.py").write_text(PROGRAM.replace('table["y"]', f'table["key"].isin({list(names[:40:3])})'))
    assert watched(tmp_path / "main.py").findings == []
