"""Find a feature that alone leaves next to nothing of the target unexplained."""

from __future__ import annotations

import numpy as np

from leaklint.facts.marks import events
from leaklint.facts.observed import ColumnOrigin, Proxy
from leaklint.facts.trace import Learned
from leaklint.runtime.watch.rows.grid import Numbers, Positions
from leaklint.runtime.watch.signs.order import is_sorted_by_target
from leaklint.runtime.watch.signs.study import Study, correlation, levels_of, mid_ranks

MOST_UNEXPLAINED = 0.03
# It must also stand out: leave this little, or a third of what the next best feature leaves.
NEXT_TO_NOTHING, LEAD = 0.005, 3
ONE_SIDED = 0.2  # may be left by a feature that only one class ever has
MISRECORDED = 0.08
_FEWEST_ROWS = 60
_MOST_SUMMANDS, _MOST_SUMMED_AMONG = 5, 200
_FEWEST_FEATURES = 3
_MOST_PROXIES = 3


def proxy(study: Study) -> tuple[Proxy, Positions] | None:
    """With the positions of the feature, or of its dummies."""
    sample, sampled = study.train.sample, study.train.sampled
    if len(sample) < _FEWEST_ROWS or sample.shape[1] < _FEWEST_FEATURES or study.train.is_summed:
        return None
    # No one dummy of a category gives the target away, though the category does.
    texts = [name for name, x in study.columns.items() if x.kind == "text" and name not in study.train.names]
    spread_out = [name for name in texts if study.features_of(name).sum() > 1]
    width = sample.shape[1]
    sample = np.column_stack([sample, *(study.columns[name].values[sampled].astype(np.float32) for name in spread_out)])
    shuffled = np.random.default_rng(0).permutation(len(sample))
    orders = sampled[shuffled][np.argsort(sample[shuffled], axis=0, kind="stable")]
    left = study.error(orders[1:], orders[:-1]).mean(axis=0)
    if study.are_classes:
        # Even a perfect feature changes class at each border.
        borders = len(np.unique(study.target[sampled])) - 1
        if len(sample) * study.random_error < 25 * borders or not borders:
            return None
        left = np.maximum(left - borders / (len(sample) - 1) / study.random_error, 0)
    best = int(np.argmin(left))
    # A weight and its logarithm are one feature.
    rivals = np.sort(np.where((orders == orders[:, [best]]).all(axis=0), 1, left))
    # Several columns may be made from the target. Where most are that good, the task is easy.
    several = min(_MOST_PROXIES, len(left) // 3)
    is_one_sided = left[best] <= ONE_SIDED and _is_blank_for_a_class(study, sample[:, best])
    # Two measurements that each part the classes, as two of a flower's do, were not made from the target.
    is_cut = study.are_classes and levels_of(sample[:, best]).max() >= 10
    rival = rivals[several - 1 if is_one_sided or (left[best] <= NEXT_TO_NOTHING and not is_cut) else 0]
    # A status that was recorded after the outcome, with a few mistakes, among features that say little.
    is_status = study.are_classes and not is_cut and left[best] <= MISRECORDED and rivals[0] >= 0.5
    is_telling = left[best] <= MOST_UNEXPLAINED or is_one_sided or is_status
    if not is_telling or rival <= max(LEAD * left[best], MOST_UNEXPLAINED):
        return None
    whole = spread_out[best - width] if best >= width else None
    origin = study.origin(whole)._replace(dropped=None) if whole else _origin(study, best)
    positions = np.flatnonzero(study.features_of(whole)) if whole else np.array([best])
    if not origin or _merely_trends(study, float(left[best])):
        return None
    # Arrays that were made in memory are mostly simulated, with one informative column on purpose.
    table = study.tables[0][0]
    if not (table.loaded or table.names) and left[best] > 0:
        return None
    is_missing = np.isnan(sample[:, best])
    by_absence = study.unexplained(sampled[shuffled][np.argsort(is_missing[shuffled], kind="stable")]) < 0.1
    return Proxy(study.use, origin, float(left[best]), bool(is_missing.any() and by_absence)), positions


def parts_of_the_target(study: Study) -> tuple[Proxy, Positions] | None:
    """A total beside its parts, or a price beside the area and the price for each square metre."""
    if study.are_classes or not study.tables[0][0].loaded or len(study.train.sample) < _FEWEST_ROWS:
        return None
    sample, labels = study.train.sample.astype(float), study.labels[study.train.sampled]
    for features, target in ((sample, labels), (np.log(sample), np.log(labels))):
        if (parts := _summands(features, target)) is not None:
            first, *others = (_origin(study, int(part)) for part in parts)
            if first and all(others):
                return Proxy(study.use, first, 0, False, tuple(filter(None, others))), parts
    return None


def _summands(features: Numbers, target: Numbers) -> Positions | None:
    """The few features that are added or subtracted to give the target, up to rounding and a constant."""
    usable = np.flatnonzero(np.isfinite(features).all(axis=0) & (features.std(axis=0) > 0))
    if not np.isfinite(target).all() or not 2 < len(usable) <= min(len(target) / 3, _MOST_SUMMED_AMONG):
        return None
    centred = features[:, usable] - features[:, usable].mean(axis=0)
    signs = np.round(np.linalg.lstsq(centred, target - target.mean(), rcond=None)[0])
    parts = usable[signs != 0]
    is_sum = np.abs(signs).max() == 1 and np.var(target - centred @ signs) < 1e-4 * target.var()
    return parts if is_sum and 2 <= len(parts) <= min(_MOST_SUMMANDS, len(usable) - 1) else None


def _is_blank_for_a_class(study: Study, values: Numbers) -> bool:
    """As the amount that was spent is for those who got no card: many values, and just one in a whole class."""
    levels, classes = levels_of(values), study.target[study.train.sampled]
    if not study.are_classes or classes.max() != 1 or levels.max() < 10:
        return False
    return any(np.bincount(own := levels[classes == each]).max() >= 0.995 * len(own) for each in (0, 1))


def _merely_trends(study: Study, left: float) -> bool:
    """Two series that both rise say much about each other, but not more than yesterday says about today."""
    order = study.file_order
    if order is None or study.are_classes or left == 0:
        return False
    is_rising = is_sorted_by_target(study, order) and not any(x.kind == "date" for x in study.columns.values())
    return not is_rising and study.unexplained(order) < 10 * left


def _origin(study: Study, position: int) -> ColumnOrigin | None:
    """The name of a dummy holds a value of the data, so the table's own column is named."""
    name, ranks = study.train.names[position], mid_ranks(study.train.sample[:, position])
    if any(name in table.names for table, _ in study.tables):
        return study.origin(name)
    for each, column in study.columns.items():
        is_given = ~np.isnan(own := column.values[study.train.sampled])  # gaps may have been filled since
        is_rescaled = abs(correlation(mid_ranks(ranks[is_given]), mid_ranks(own[is_given]))) > 0.999
        is_target = np.array_equal(column.values[: study.size], study.labels)
        if study.features_of(each)[position] or (is_rescaled and not is_target):
            return study.origin(each)._replace(dropped=None)
    # The first principal component of an easy task is no column that gives anything away.
    is_mixed = bool(events(study.train.rows.marks, Learned))
    return (
        None
        if is_mixed and study.unexplained(study.train.sampled[np.argsort(ranks)]) > NEXT_TO_NOTHING
        else study.origin(name)
    )
