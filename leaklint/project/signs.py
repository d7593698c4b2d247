"""The signs, in the text of one definition, that running it can give a rule something to fire on.

`summary` has the looser test that a whole file meets first. A word starts with a dot if it is an attribute.
"""

from collections.abc import Iterable, Sequence, Set
from enum import IntEnum

from leaklint.patterns import regex
from leaklint.sources.lines import Line


class Sign(IntEnum):
    NONE = 0
    PREDICTS = 1
    # It loads rows, fits a line by algebra, or names sets of rows. That is common outside any evaluation too.
    SUGGESTS = 2
    # It fits or splits, so whatever calls it may evaluate too.
    FITS = 3


# These count in any file, as their objects and functions are handed around. `vocabulary` has a library's own words.
_FITTING_WORD = regex(
    r"\.(?:(?:partial_)?fit|fit_(?:transform|predict|\w*sample|generator|on_texts|regularized)|adapt|backward"
    r"|apply_(?:gradients|updates)|train_on_batch|(?:grid|randomized|hyperparameter)_search|randomSplit"
    r"|historical_forecasts)"
    r"|\.?(?:train_test_split|cross_val\w*|random_split"
    r"|(?=[A-Z])(?:\w*(?:KFold|ShuffleSplit|TimeSeriesSplit)|PredefinedSplit|Leave\w+Out))"
)
_PREDICTING_WORD = regex(
    r"\.(?:(?:staged_)?(?:predict(?:_\w+)?|decision_function)|score|score_samples|evaluate(?:_generator)?"
    r"|test_on_batch|(?:get_)?forecast|get_prediction|from_estimator)"
    r"|\.?(?:plot_(?:confusion_matrix|precision_recall_curve|roc_curve))"
)
# `model.train()` and `model.train(mode)` only switch a network's mode.
_TRAINS = regex(
    r"train\((?:(?<!\wtrain\()(?!\s*(?:mode\b|True|False|[\w.]*training\)|\)))"
    r"|(?<=rainer\.train\()|(?<=\)\.train\()(?<!super\(\)\.train\()\))"
)
_SPLITS_FOLDS = regex(
    r"(?:for \(?\w+, *\w+\)? in |\) in enumerate\()[\w.]+\.split\(\s*\w|(?:cv|[fF]old|kf|plitter)\.split\("
)
_CROSS_VALIDATES = regex(r"\bcv\(")
# Words that are common outside ML too, each with the form that it has within.
_FITTING_FORMS = {
    "train": _TRAINS,
    ".train": _TRAINS,
    "cv": _CROSS_VALIDATES,
    ".cv": _CROSS_VALIDATES,
    ".split": _SPLITS_FOLDS,
}
_SUGGESTING_WORD = regex(
    r"\.?(?:(?:read|scan)_(?:csv|parquet|pickle|feather|excel|hdf|ipc|orc|fwf|sas|spss|stata|xml|(?:nd)?json|table|sql\w*)"
    r"|load(?:txt|mat|arff|_data|_dataset|_npz|_from_disk)|genfromtxt|\w+_from_directory|lstsq|polyfit|instantiate)"
)
_LOADS = regex(r"load\((?:(?<=np\.load\()|(?<=numpy\.load\()|(?<=joblib\.load\()|(?<=pickle\.load\())")
# A pipeline of nodes saves the data sets that they make.
_SAVING_WORD = regex(
    r"\.?(?:(?:to|write|sink)_(?:csv|parquet|pickle|feather|excel|hdf|ipc|orc|stata|avro|(?:nd)?json|table)"
    r"|save(?:z|z_compressed|txt|_npz|_to_disk|mat|AsTable)?|tofile|dump|[Pp]ipeline)"
)
_TRAINING = regex(r"(?<![sx])train|(?<![a-z])(?:[xy]|df)?(?:tr|trn)(?:[xy]|df)?(?![a-z])")
_HELD_OUT = regex(
    r"(?<![a-z])(?:[xy]|df)?(?:test(?:ing)?|tst|te|hold_?out|held_?out|val|valid(?:ation|ate)?|dev|vld|va|cv|eval)"
    r"(?:[xy]|df|set|data(?:set)?|loader|idx)?(?![a-z])"
)
_CAPITAL = regex(r"(?<=[a-z])(?=[A-Z])")
_TARGETS = regex(r"\s*(?:for (.+?) in |with .+ as (.+)|([\w\s.,*]++|\([\w\s.,*()]++)(?::[^=\n]++)?=(?!=))")
_STORES = regex(r"self(\.\w++)(?=[^\n=(]*+=(?!=)|[^\n]*inplace|\.(?:append|extend|insert|update|pop|remove)\()")


def is_fitting_word(word: str) -> bool:
    return bool(_FITTING_WORD.fullmatch(word))


def is_known(name: str) -> bool:
    word = f".{name}"
    return is_fitting_word(word) or word in _FITTING_FORMS or bool(_SAVING_WORD.fullmatch(word))


class Signs:
    """Those that one file can show. Its words are sifted once, so that the test of a definition is a set operation."""

    def __init__(self, words: Set[str], more: Sequence[str], loaders: Sequence[str]) -> None:
        """`more` are further names of functions that may do anything, and `loaders` those that make rows."""
        self._fitting = {*filter(_FITTING_WORD.fullmatch, words), *more}
        self._forms = _FITTING_FORMS.keys() & words
        self._predicting = set(filter(_PREDICTING_WORD.fullmatch, words))
        self._suggesting = {*filter(_SUGGESTING_WORD.fullmatch, words), *loaders}
        self._saving = {*filter(_SAVING_WORD.fullmatch, words), *more}
        self._training = {word for word in words if "tr" in word.lower() and _TRAINING.search(_in_words(word))}

    def of(self, code: str, words: Set[str]) -> Sign:
        """`code` has no strings and comments."""
        if not self._fitting.isdisjoint(words) or any(
            _FITTING_FORMS[word].search(code) for word in self._forms & words
        ):
            return Sign.FITS
        if not self._suggesting.isdisjoint(words) or (".load" in words and _LOADS.search(code)):
            return Sign.SUGGESTS
        return Sign.NONE if self._predicting.isdisjoint(words) else Sign.PREDICTS

    def saves(self, words: Set[str]) -> bool:
        return not self._saving.isdisjoint(words)

    def names_sets(self, lines: Sequence[Line], words: Set[str]) -> bool:
        """A hand-made split that no model meets is known only by the names that its parts are given."""
        if self._training.isdisjoint(words):
            return False
        named = _in_words(targets(lines))
        return bool(_TRAINING.search(named) and _HELD_OUT.search(named))


def _in_words(names: str) -> str:
    return _CAPITAL.sub("_", names).lower()


def targets(lines: Iterable[Line]) -> str:
    """What these lines assign to."""
    return " ".join([match[match.lastindex or 0] for line in lines if (match := _TARGETS.match(line.text))])


def stored_on_self(code: str) -> list[str]:
    """The attributes that a method sets or changes."""
    return sorted(set(_STORES.findall(code)))
