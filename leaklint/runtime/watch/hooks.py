"""Put a hook around the libraries' calls, just after the program imports them. This imports no library itself."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any, Protocol

LIBRARIES = frozenset({"sklearn", "imblearn", "xgboost", "lightgbm", "pandas", "numpy"})
# `warnings.warn` looks past a frame whose file is named like the import system's, so warnings keep their place.
HOOK_FILE = "<leaklint hook, passed over like importlib._bootstrap>"

# Each call, by the name of the recorder's method that takes it.
_ESTIMATOR_METHODS = {
    **dict.fromkeys(("fit", "partial_fit"), "fit"),
    **dict.fromkeys(("transform", "fit_transform"), "transform"),
    **dict.fromkeys(("predict", "predict_proba", "predict_log_proba", "decision_function"), "predict"),
    "fit_predict": "cluster",
    "score": "score",
    "fit_resample": "resample",
}
_CALLS = {
    "pandas": {
        **{
            f"read_{kind}": "load"
            for kind in "csv table fwf excel parquet feather orc json pickle hdf stata sas spss xml sql sql_query "
            "sql_table".split()
        },
        "DataFrame.drop": "drop",
        "concat": "stack",
    },
    "numpy": dict.fromkeys(("load", "loadtxt", "genfromtxt"), "load"),
    "sklearn.model_selection._split": {"train_test_split": "hold_out"},
    "sklearn.model_selection._validation": dict.fromkeys(
        ("cross_val_score", "cross_validate", "cross_val_predict", "permutation_test_score"), "cross_validate"
    ),
    "sklearn.preprocessing._data": dict.fromkeys(
        ("scale", "minmax_scale", "maxabs_scale", "robust_scale", "quantile_transform", "power_transform"), "scale"
    ),
    "sklearn.metrics._scorer": {"_BaseScorer.__call__": "scorer"},
    "xgboost.core": {
        "DMatrix.__init__": "dataset",
        "QuantileDMatrix.__init__": "dataset",
        "Booster.predict": "predict",
        "Booster.inplace_predict": "predict",
        "DMatrix.slice": "subset",
    },
    "xgboost.training": {"train": "train", "cv": "train_in_folds"},
    "lightgbm.basic": {"Dataset.__init__": "dataset", "Dataset.subset": "subset", "Booster.predict": "predict"},
    "lightgbm.engine": {"train": "train", "cv": "train_in_folds"},
}
_METRIC_MODULES = (
    "sklearn.metrics._classification",
    "sklearn.metrics._ranking",
    "sklearn.metrics._regression",
    "imblearn.metrics._classification",
)


class Pending(Protocol):
    def returned(self, result: Any) -> Any: ...
    def close(self) -> None: ...


Enter = Callable[[str, FunctionType, tuple[Any, ...], dict[str, Any]], Pending | None]


def _hooked(original: FunctionType, kind: str, enter: Enter) -> Callable[..., Any]:
    def hook(*args: Any, **kwargs: Any) -> Any:
        pending = enter(kind, original, args, kwargs)
        try:
            result = original(*args, **kwargs)
            return pending.returned(result) if pending else result
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next  # without this frame
            raise
        finally:
            if pending:
                pending.close()

    hook.__code__ = hook.__code__.replace(co_filename=HOOK_FILE)
    return functools.wraps(original)(hook)


class Hooks:
    """An entry of `sys.meta_path`."""

    def __init__(self, enter: Enter, on_fault: Callable[[Exception], None]) -> None:
        self._enter, self._on_fault = enter, on_fault
        self._hooks: dict[FunctionType, Callable[..., Any]] = {}
        self._replaced: list[tuple[Any, str, Any]] = []

    def install(self, *namespaces: dict[str, Any]) -> None:
        """What was imported earlier is hooked too, under each name that the libraries and `namespaces` have for it."""
        for module in _loaded_libraries():
            self.patch(module)
        _rebind(self._hooks, namespaces)
        sys.meta_path.insert(0, self)

    def uninstall(self, *namespaces: dict[str, Any]) -> None:
        sys.meta_path.remove(self)
        for owner, name, original in reversed(self._replaced):
            setattr(owner, name, original)
        _rebind({hook: original for original, hook in self._hooks.items()}, namespaces)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        library = name.partition(".")[0]
        if library not in LIBRARIES or (library in ("pandas", "numpy") and name != library):
            return None
        finders = (each for each in sys.meta_path if not isinstance(each, Hooks) and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
        if spec and spec.loader and (spec.origin or "").endswith(".py"):
            spec.loader = _PatchingLoader(spec.loader, self.patch)  # type: ignore[assignment]
        return spec

    def patch(self, module: ModuleType) -> None:
        try:
            for owner, name, kind in list(_calls_of(module)):
                self._replace(owner, name, kind)
        except Exception as error:
            self._on_fault(error)

    def _replace(self, owner: Any, name: str, kind: str) -> None:
        original = vars(owner).get(name)
        if isinstance(getattr(original, "fn", None), FunctionType):  # scikit-learn's `available_if`
            owner, name, original = original, "fn", original.fn
        if not isinstance(original, FunctionType) or original.__code__.co_filename == HOOK_FILE:
            return
        hook = self._hooks.setdefault(original, _hooked(original, kind, self._enter))
        # Pickle looks a function up in the module that defines it.
        home = sys.modules.get(original.__module__)
        for each in {owner, home} if home and vars(home).get(name) is original else {owner}:
            self._replaced.append((each, name, original))
            setattr(each, name, hook)


def _loaded_libraries() -> list[ModuleType]:
    return [each for name, each in list(sys.modules.items()) if name.partition(".")[0] in LIBRARIES and each]


def _rebind(replacements: Mapping[Any, Any], namespaces: Sequence[dict[str, Any]]) -> None:
    for namespace in (*map(vars, _loaded_libraries()), *namespaces):
        for name, value in list(namespace.items()):
            if type(value) is FunctionType and value in replacements:
                namespace[name] = replacements[value]


class _PatchingLoader:
    def __init__(self, loader: Any, patch: Callable[[ModuleType], None]) -> None:
        self._loader, self._patch = loader, patch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._patch(module)

    exec_module.__code__ = exec_module.__code__.replace(co_filename=HOOK_FILE)


def _calls_of(module: ModuleType) -> Iterator[tuple[Any, str, str]]:
    here = module.__name__
    for dotted, kind in _CALLS.get(here, {}).items():
        owner, _, name = dotted.rpartition(".")
        if not owner or owner in vars(module):
            yield vars(module)[owner] if owner else module, name, kind
    if here.partition(".")[0] in ("pandas", "numpy"):
        return
    for name, value in vars(module).items():
        if not isinstance(value, type | FunctionType) or value.__module__ != here:
            continue
        if isinstance(value, FunctionType):
            if here in _METRIC_MODULES and not name.startswith("_") and name != "auc":
                yield module, name, "metric"
        elif here == "sklearn.model_selection._split":
            yield value, "split", "folds"
        elif hasattr(value, "get_params") or name.endswith("Mixin"):
            yield from ((value, method, kind) for method, kind in _ESTIMATOR_METHODS.items())
