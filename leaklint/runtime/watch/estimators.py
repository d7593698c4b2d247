"""What a live estimator is and does. The library models say it, as they do for the interpreter."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any, Literal

from leaklint.models import Model, catalog

Learns = Literal["nothing", "vocabulary", "features", "labels"]
_STRENGTH: tuple[Learns, ...] = ("nothing", "vocabulary", "features", "labels")
# They change how a model is fitted, and not which model it is.
_NO_SETTINGS = ("random_state", "seed", "n_jobs", "verbose", "verbosity", "memory")
_PLAIN = (str, int, float, bool, type(None))


def title(thing: object) -> str:
    return type(thing).__name__


def model_of(thing: object) -> Model | None:
    found = (catalog().function(f"{each.__module__}.{each.__name__}") for each in type(thing).__mro__)
    return next(filter(None, found), None)


def traits(thing: object) -> frozenset[str]:
    model = model_of(thing)
    if not model:
        return frozenset()
    for case in model.when:
        values = [vars(thing).get(name) for name in case.argument if isinstance(name, str)]
        given = [each for each in values if each is not None and each is not False]
        if any(not case.equals or (isinstance(each, _PLAIN) and each in case.equals) for each in given):
            model = model.under(case)
    return model.traits


def steps(estimator: Any) -> Iterator[Any]:
    """The estimator, or what a pipeline, a union or a column transformer is made of."""
    parts = next(
        filter(None, (vars(estimator).get(key) for key in ("steps", "transformers", "transformer_list"))), None
    )
    if not isinstance(parts, list | tuple):
        yield estimator
        return
    for part in parts:
        yield from steps(part[1]) if hasattr(part[1], "fit") else ()


def learns(estimator: Any) -> Learns:
    """A transformer that no model describes is not known to learn anything."""

    def one(step: Any) -> Learns:
        own = traits(step)
        if not model_of(step) or "stateless" in own:
            return "nothing"
        if "supervised" in own or (hasattr(step, "predict") and "unsupervised" not in own):
            return "labels"
        return "vocabulary" if "vocabulary" in own else "features"

    return max(map(one, steps(estimator)), key=_STRENGTH.index, default="nothing")


def last_step(estimator: Any) -> Any:
    while isinstance(parts := vars(estimator).get("steps"), list | tuple) and hasattr(parts[-1][1], "fit"):
        estimator = parts[-1][1]
    return estimator


def is_predictor(estimator: Any) -> bool:
    last = last_step(estimator)
    return hasattr(type(last), "predict") and "unsupervised" not in traits(last)


def is_selector(estimator: Any) -> bool:
    """Only the library's own method is known to be safe to call."""
    return getattr(getattr(type(estimator), "get_support", None), "__module__", "").startswith("sklearn.")


def unread(estimator: Any, X: Any) -> list[int]:
    """The columns of a frame that a model is given, and that the first step of each pipeline in it leaves out."""
    if not hasattr(X, "iloc"):
        return []
    if title(estimator) != "ColumnTransformer":
        own = getattr(estimator, "__dict__", {})
        named_parts = (own.get("steps") or [])[:1] or own.get("estimators") or []
        parts = [each[-1] for each in named_parts if isinstance(each, tuple)]
        parts += [own[key] for key in ("estimator", "regressor") if own.get(key) is not None]
        return sorted(set.intersection(*({*unread(part, X)} for part in parts))) if parts else []
    read, named = set(), set()
    for _, step, columns in estimator.transformers:
        columns = columns(X) if title(columns) == "make_column_selector" else columns
        if callable(columns) or isinstance(columns, slice):
            return []
        columns = [columns] if isinstance(columns, str | int) else list(columns)
        names = {*(columns if all(isinstance(each, str) for each in columns) else X.columns[columns])}
        named |= names
        read |= set() if step == "drop" else names
    keeps_rest = estimator.remainder != "drop"
    return [at for at, name in enumerate(X.columns) if name not in read and (name in named or not keeps_rest)]


def is_search(estimator: Any) -> bool:
    return bool((model := model_of(estimator)) and model.does == "search")


def identity(estimator: Any) -> Hashable:
    """Equal for models of one kind with the same settings. A search is the model that it chose."""
    estimator = vars(estimator).get("best_estimator_", estimator)
    return title(estimator), settings(estimator.get_params() if hasattr(estimator, "get_params") else {})


def settings(parameters: dict[str, Any]) -> Hashable:
    def shown(value: Any) -> str:
        if isinstance(value, list | tuple | dict):
            return str([shown(each) for each in (value.items() if isinstance(value, dict) else value)])
        return str(value) if isinstance(value, _PLAIN) or getattr(value, "ndim", None) == 0 else title(value)

    return frozenset((name, shown(value)) for name, value in parameters.items() if not name.endswith(_NO_SETTINGS))


def stops_early(parameters: dict[str, Any]) -> bool:
    by_rounds = any(value for name, value in parameters.items() if name.startswith("early_stopping_round"))
    return by_rounds or any("EarlyStopping" in title(each) for each in parameters.get("callbacks") or ())
