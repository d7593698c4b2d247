"""The models of the libraries that install cheaply agree with the installed libraries."""

import importlib
import inspect
from functools import cache

import pytest

from leaklint.models import catalog
from tests.analysis.signatures import mismatches

# The submodules that hold what users import.
LIBRARIES = {
    "boruta": "",
    "category_encoders": "glmm wrapper",
    "feature_engine": """creation datetime discretisation encoding imputation outliers pipeline preprocessing scaling
        selection text timeseries.forecasting transformation wrappers""",
    "imblearn": "combine ensemble metrics model_selection over_sampling pipeline under_sampling",
    "lightgbm": "",
    "mlxtend": "classifier cluster evaluate feature_extraction feature_selection plotting preprocessing regressor",
    "skrub": "",
    "statsmodels": """api formula.api miscmodels.ordinal_model othermod.betareg tools.eval_measures tsa.api tsa.seasonal
        tsa.filters.api tsa.forecasting.theta tsa.tsatools graphics.tsaplots nonparametric.smoothers_lowess""",
    "xgboost": "callback",
}
# Gone from the library, and still common in users' code.
REMOVED = {"AR", "ARMA", "PRatioEncoder", "tabular_learner"}
# Their module cannot be imported without Spark or Dask.
OUT_OF_REACH = ("spark", "dask")
# They fit a graph of operations, or many models, and are treated as unknown objects.
LEFT_UNKNOWN = {"SkrubLearner", "ParamSearch", "OptunaParamSearch"}


def is_in_reach(name: str) -> bool:
    return not name.lower().startswith(OUT_OF_REACH)


@cache
def public_objects(library: str) -> dict[str, list]:
    found: dict[str, list] = {}
    pytest.importorskip(library)
    for module in [library, *(f"{library}.{each}" for each in LIBRARIES[library].split())]:
        for name, value in vars(importlib.import_module(module)).items():
            owner = getattr(value, "__module__", None) or ""
            if callable(value) and not name.startswith("_") and owner.startswith(library):
                found.setdefault(name, []).append(value)
    return found


def objects_named(library: str, dotted: str) -> list:
    owner, _, name = dotted.rpartition(".")
    objects = public_objects(library)
    classes = objects.get(owner, []) if owner else [each for held in objects.values() for each in held]
    return (not owner and objects.get(name)) or [getattr(each, name) for each in classes if hasattr(each, name)]


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_modelled_name_exists(library):
    names = filter(is_in_reach, set(catalog().package(library).functions) - REMOVED)
    assert {name for name in names if not objects_named(library, name)} == set()


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_modelled_arguments_exist(library):
    faults = {}
    for model in (each for name, each in catalog().package(library).functions.items() if is_in_reach(name)):
        objects = [each for name in model.names.split() for each in objects_named(library, name)]
        faults[model.names.split()[0]] = (model.takes or model.when) and mismatches(model, objects, set())
    assert {name: found for name, found in faults.items() if found} == {}


@pytest.mark.parametrize("library", sorted(LIBRARIES.keys() - {"statsmodels"}))
def test_each_estimator_is_classified(library):
    classes = {name: held[0] for name, held in public_objects(library).items() if inspect.isclass(held[0])}
    estimators = {name for name, each in classes.items() if hasattr(each, "fit") and not name.startswith("Base")}
    assert estimators
    assert {name for name in estimators if not catalog().function(f"{library}.{name}")} - LEFT_UNKNOWN == set()


@pytest.mark.parametrize("library", sorted(LIBRARIES.keys() - {"statsmodels"}))
def test_a_step_that_needs_labels_is_supervised(library):
    unaware = set()
    for name, (each, *_) in public_objects(library).items():
        model = catalog().function(f"{library}.{name}")
        if model and model.does == "transformer" and "supervised" not in model.traits:
            labels = inspect.signature(each.fit).parameters.get("y")
            unaware |= {name} if labels and labels.default is labels.empty else set()
    assert unaware == set()
