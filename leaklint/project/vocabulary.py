"""What the library models add to the text tests of a file that imports them."""

import re
import sys
from collections.abc import Iterable
from functools import cache

from leaklint.models import catalog
from leaklint.project import signs

_FITTING = frozenset(("split", "splitter", "cross-validate", "train", "fit", "backward", "resample"))


def packages(imports: Iterable[str]) -> set[str]:
    return {name.partition(".")[0] for name in imports}


@cache
def is_installed(package: str) -> bool:
    """Whether the name stands for a library, even beside a plain folder of that name."""
    known = catalog()
    return known.is_library(package) or package in known.conventions.unmodelled or package in sys.stdlib_module_names


def is_ml_library(package: str) -> bool:
    return library.learns if (library := catalog().package(package)) else package in catalog().conventions.unmodelled


def library_words(text: str, imports: Iterable[str]) -> list[str]:
    """The names in this text that an imported library fits, splits or saves with, and `signs` does not know."""
    patterns = (pattern for package in packages(imports) for pattern in _own_words(package))
    return sorted({word for stem, pattern in patterns if stem in text for word in pattern.findall(text)})


@cache
def _own_words(package: str) -> list[tuple[str, re.Pattern[str]]]:
    """Each with its longest fixed part, which is far quicker to search for."""
    library = catalog().package(package)
    names = {
        # The telling word of `LearningCurveDisplay.from_estimator` is its class.
        name.partition(".")[0] if name[0].isupper() else name.rpartition(".")[2]
        for name, model in (library.calls() if library else ())
        # An optimiser's `step` only says where a fit by `backward` takes effect.
        if (model.does in _FITTING and "updates" not in model.traits)
        or model.does == "save"
        or (model.does == "stub" and "fits" in model.traits)
    }
    return [
        (max(name.split("*"), key=len), re.compile(r"\b" + name.replace("*", r"\w*") + r"\b"))
        for name in names - {"*"}
        if not signs.is_known(name.replace("*", "X"))
    ]
