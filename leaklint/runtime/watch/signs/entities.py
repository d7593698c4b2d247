"""Find a column that names an entity with rows on both sides, by its values alone."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from leaklint.facts.observed import SharedEntities
from leaklint.runtime.watch.rows.grid import Flags, Numbers, Positions
from leaklint.runtime.watch.rows.tables import Column
from leaklint.runtime.watch.signs.study import MATTERS, Study, correlation, levels_of, mid_ranks, without_means

FEWEST_LEVELS, FEWEST_IN_A_PANEL = 10, 5
FEWEST_ROWS_A_LEVEL = 1.5
LARGEST_LEVEL = 0.15
LEAST_SHARED = 0.2  # of the held-out rows
# The target's intraclass correlation: beside the layout of a panel, and beside rows that are merely alike.
CORRELATED, STRONGLY_CORRELATED = 0.1, 0.3
ALIKE = 0.5  # how often a row's nearest neighbour is of its own entity
COSTLY = 0.15  # of a random row's error, if those neighbours are barred
OWN_WORDS = 0.05  # the share of the words' variance that lies between entities
SMOOTH = 0.5
_MOST_YEARS = 100
_MOST_CLASSES, _FEWEST_ROWS_A_CLASS = 200, 10


class Key:
    """A column whose values repeat."""

    def __init__(self, study: Study, name: str, column: Column) -> None:
        self.study, self.name = study, name
        self.values, self.kind, self.is_worded = column
        self.levels = levels_of(self.values)
        self.is_present = ~np.isnan(self.values)
        self.counts = np.bincount(self.levels[self.is_present], minlength=1)
        self.trained = self.levels[: study.size]

    @cached_property
    def shared(self) -> float:
        """The share of the held-out rows whose value is among the training rows."""
        return float(np.mean((np.isin(self.levels, self.trained, kind="table") & self.is_present)[self.study.size :]))

    @cached_property
    def is_whole(self) -> bool:
        return bool(np.all(self.values == np.round(self.values), where=self.is_present))

    @property
    def is_kept_apart(self) -> bool:
        """Its values repeat within the sides, and not across them."""
        tested = self.levels[self.study.size :]
        repeats = len(self.levels) >= 3 * len(self.counts) > 6 and len(tested) >= 2 * len(np.unique(tested))
        return repeats and self.kind != "date" and self.is_present.mean() > 0.9 and self.shared < LEAST_SHARED

    @property
    def is_candidate(self) -> bool:
        rows = self.counts.sum()
        has_shape = FEWEST_IN_A_PANEL <= len(self.counts) <= rows / FEWEST_ROWS_A_LEVEL
        largest = LARGEST_LEVEL if len(self.counts) >= FEWEST_LEVELS else 1.5 / len(self.counts)
        is_even = rows > 0.8 * len(self.levels) and self.counts.max() <= largest * rows
        return has_shape and is_even and self.kind != "date" and self.is_whole and self.shared >= LEAST_SHARED

    @cached_property
    def intraclass(self) -> float:
        """The share of the target's variance that lies between levels, or 0 if chance may explain it."""
        return self.intraclass_of(self.study.whole_target, 2 if self.is_contiguous else 3)

    @property
    def fixes_the_target(self) -> bool:
        return self.intraclass > 0.999

    @cached_property
    def is_target(self) -> bool:
        study, sampled = self.study, self.study.train.sampled
        if np.array_equal(self.values[sampled], study.labels[sampled]):
            return True
        if study.are_classes:
            pairs = np.unique(self.trained[sampled] * (study.target.max() + 1) + study.target[sampled])
            return len(pairs) == len(np.unique(self.trained[sampled])) == len(np.unique(study.target[sampled]))
        return abs(correlation(mid_ranks(self.values[sampled]), study.target[sampled])) > 0.98

    def intraclass_beside(self, other: Key) -> float:
        """Without what the other column explains: growth from visit to visit can dwarf how the animals differ."""
        if self.study.are_classes:
            return 0
        target = self.study.whole_target
        return self.intraclass_of(without_means(target, other.levels[: len(target)]), 2)

    def intraclass_of(self, target: Numbers, standard_errors: float) -> float:
        own = self.levels[: len(target)]
        sizes = np.bincount(own)
        rows, levels = len(target), np.count_nonzero(sizes)
        if rows - levels < 10:
            return 0
        if self.study.are_classes:
            classes = int(target.max()) + 1
            cells, counts = np.unique(own * classes + target.astype(int), return_counts=True)
            within = (rows - np.sum(counts**2 / sizes[cells // classes])) / self.study.random_error
        else:
            within = np.sum(without_means(target, own) ** 2) / target.var()
        share = float(1 - within / (rows - levels))
        return share if share > standard_errors * np.sqrt(2 * levels / (rows - levels) / rows) else 0

    @property
    def is_balanced(self) -> bool:
        """All levels have about as many rows, which a design gives and chance does not."""
        return bool(self.counts.var() < 0.3 * self.counts.mean())

    @cached_property
    def is_contiguous(self) -> bool:
        order = self.study.file_order
        if order is None:
            return False
        changes = np.count_nonzero(np.diff(self.trained[order]))
        return bool(changes - len(self.counts) < 0.35 * (len(order) - len(self.counts)))

    @cached_property
    def is_smooth(self) -> bool:
        """Neighbouring values have like targets, as ages and years have and the numbers of patients have not."""
        sizes = np.bincount(self.trained)
        means = np.bincount(self.trained, self.study.target)[sizes > 0] / sizes[sizes > 0]
        return self.kind == "number" and correlation(means[1:], means[:-1]) > SMOOTH

    def is_a_stretch(self) -> bool:
        """The target runs on from one level into the next, as from December into January."""
        order = self.study.file_order
        assert order is not None
        errors, is_border = self.study.error(order[1:], order[:-1]), np.diff(self.trained[order]) != 0
        could_be_time = len(self.counts) <= _MOST_YEARS or errors.mean() < SMOOTH
        return bool(could_be_time and errors[is_border].mean() < 2 * errors[~is_border].mean())

    def has_attribute(self, other: Key) -> bool:
        """The other column is constant within each level, and is no mere rescaling or binning of this one."""
        if not 2 <= len(other.counts) <= len(self.counts) or other.counts.max() > 0.95 * other.counts.sum():
            return False
        if self.is_contiguous:  # run by run, since the numbers may start again in each clinic
            order = self.study.file_order
            return bool(np.mean(np.diff(other.trained[order])[np.diff(self.trained[order]) == 0] == 0) > 0.995)
        value = np.zeros(self.levels.max() + 1, int)
        value[self.levels] = other.levels
        steps = np.diff(value[: len(self.counts)])
        is_rescaled = self.kind == "number" and min(sum(steps < 0), sum(steps > 0)) <= 1
        return bool(np.mean(value[self.levels] == other.levels) > 0.995) and not is_rescaled

    def forms_key_with(self, other: Key) -> bool:
        """As a patient and the number of a visit do, although most such pairs are taken."""
        rows = len(self.levels)
        if len(self.counts) * len(other.counts) > 4 * rows or len(other.counts) * len(self.counts) < rows * 0.98:
            return False
        return len(np.unique(self.levels * (len(other.counts) + 1) + other.levels)) >= 0.99 * rows

    def is_kept_apart_within(self, other: Key) -> bool:
        """Plots may be numbered afresh in each field, so that only the two columns together name one."""
        if len(self.counts) * len(other.counts) > len(self.levels):
            return False
        pairs = self.levels * (len(other.counts) + 1.0) + other.levels
        return Key(self.study, self.name, Column(pairs, "number")).is_kept_apart

    @cached_property
    def has_own_words(self) -> bool:
        """Of texts only a few sums are kept, in which no neighbour can be found. An author's habits still show."""
        words, levels = self.study.train.words, levels_of(self.trained[self.study.train.sampled].astype(float))
        rows, sizes = len(levels), np.bincount(levels)
        if words is None or len(self.counts) < 2 * FEWEST_LEVELS or rows - len(sizes) < 20:
            return False
        words = words - words.mean(axis=0)
        between = sum(np.sum(np.bincount(levels, each) ** 2 / sizes) for each in words.T) / np.sum(words**2)
        return bool(1 - (1 - between) * (rows - 1) / (rows - len(sizes)) >= OWN_WORDS)

    @cached_property
    def likeness(self) -> tuple[float, float]:
        sampled = self.trained[self.study.train.sampled]
        with_kin = np.flatnonzero(np.bincount(sampled)[sampled] > 1)

        def same(rows: Positions, others: Positions) -> Flags:
            return np.asarray(self.trained[rows] == self.trained[others])

        return self.study.nearest(with_kin, same, self.study.features_of(self.name)) if len(with_kin) >= 20 else (0, 0)


def keys_of(study: Study) -> list[Key]:
    return [Key(study, *each) for each in study.columns.items()]


def finer_labels(study: Study, keys: list[Key]) -> list[Key]:
    """As the digit is of `digit == 5`, or a breed of its species."""
    others = [key for key in keys if not key.is_target]
    is_computed = len(others) == len(keys) and study.is_of_the_only_file
    return [key for key in others if key.is_candidate and _is_finer_label(key, others, is_computed)]


def shared_entities(study: Study, keys: list[Key], finer: list[Key]) -> tuple[SharedEntities, Key] | None:
    others = [key for key in keys if not key.is_target]
    found = [key for key in others if key.is_candidate and key not in finer and _is_entity(key, others)]
    if not found:
        return None
    # A patient's age at entry repeats as the patient does.
    ids = [key for key in found if not study.features_of(key.name).any() or key.kind == "text"]
    found = [key for key in found if not any(len(x.counts) > len(key.counts) and x.has_attribute(key) for x in ids)]
    # Of a country and its population, or of a subject and its item, the one that tells most and is laid out as a key.
    key = max(found, key=lambda key: (round(key.likeness[0] + key.intraclass + key.is_contiguous, 2), key.kind))
    tested = np.unique(key.levels[study.size :][key.is_present[study.size :]])
    shared = int(np.isin(tested, key.trained).sum())
    is_feature = study.features_of(key.name).any()
    matters = key.likeness[1] >= MATTERS or bool(
        (is_feature or key.has_own_words) and key.intraclass >= STRONGLY_CORRELATED
    )
    return SharedEntities(study.use, study.origin(key.name), shared, len(tested), matters), key


def _is_finer_label(key: Key, keys: list[Key], is_computed: bool) -> bool:
    """`is_computed` if no column holds the target."""
    if not key.fixes_the_target:
        return False
    for other in keys:
        is_rank_above = len(other.counts) <= len(key.counts) / 2 and other.fixes_the_target  # as a genus is
        if other is not key and (key.forms_key_with(other) or (key.has_attribute(other) and not is_rank_above)):
            return False
    if len(key.counts) < 2 * FEWEST_LEVELS and not key.is_contiguous:
        return True
    if len(key.counts) > _MOST_CLASSES or key.counts.mean() < _FEWEST_ROWS_A_CLASS:
        return False
    # A patient fixes a diagnosis too, but has a code for a name, rows in one run, and the diagnosis on file.
    return sum((key.is_worded, not key.is_contiguous, is_computed)) >= 2


def _is_entity(key: Key, keys: list[Key]) -> bool:
    others = [other for other in keys if other is not key]
    is_feature = bool(key.study.features_of(key.name).any())
    # Everyone walks and sits, so the target says nothing of the person. But each does it in their own way.
    cuts_across = not is_feature and not key.is_smooth and key.intraclass < STRONGLY_CORRELATED
    if cuts_across and key.likeness[0] >= ALIKE and key.likeness[1] >= COSTLY:
        return True
    if not _shapes_the_target(key, others):
        return False
    if key.is_smooth and (key.is_a_stretch() if key.is_contiguous else is_feature or key.likeness[0] < ALIKE):
        return False
    is_keyed = any(map(key.forms_key_with, others))
    if len(key.counts) < FEWEST_LEVELS:  # as few as a category has, so only a plain panel will do
        is_panel = is_keyed and key.is_contiguous and not key.is_a_stretch()
        return is_panel and not is_feature and key.intraclass >= STRONGLY_CORRELATED
    layout = key.is_contiguous + is_keyed + any(map(key.has_attribute, others))
    if layout >= 2 or (key.is_contiguous and not is_feature and key.likeness[0] >= ALIKE):
        return True
    if key.intraclass < STRONGLY_CORRELATED:
        return False
    if is_feature:
        # A category that the model is given, such as a town, is there to be learned.
        return key.likeness[0] >= (ALIKE if layout else 0.8)
    if key.is_contiguous and not key.is_a_stretch():
        return True
    is_designed = not key.is_contiguous and (is_keyed or key.is_balanced)
    # Among a thousand entities, a neighbour is seldom one's own even where the features give much away.
    by_chance = np.sum((key.counts / key.counts.sum()) ** 2)
    alike = min(max(ALIKE / 2, 10 / len(key.counts)), ALIKE, (2 if is_designed else 20) * by_chance + 0.02)
    return key.likeness[0] >= alike or key.has_own_words


def _shapes_the_target(key: Key, others: list[Key]) -> bool:
    if key.intraclass >= CORRELATED:
        return True
    partners = list(filter(key.forms_key_with, others)) if key.is_contiguous else []
    if any(key.intraclass_beside(other) >= STRONGLY_CORRELATED for other in partners):
        return True
    # With the marks of a panel the question is no longer whether it is one, so less proof will do.
    is_panel = key.is_contiguous and (bool(partners) or not key.study.features_of(key.name).any())
    is_weakly_correlated = key.intraclass_of(key.study.whole_target, 1.5 if partners else 3) >= CORRELATED / 2
    return is_panel and is_weakly_correlated and any(map(key.has_attribute, others))
