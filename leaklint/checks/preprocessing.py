"""LK101 to LK105: something learned from held-out rows reaches the features."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.program import Program
from leaklint.checks.remedies import ReuseFit, learn_from_training
from leaklint.checks.wording import Leak, other_splits, quoted, split_and_score, test_set, training_set
from leaklint.facts.conditions import RAISED, TRUTHY, Equals
from leaklint.facts.marks import HOLE, Collected, Joined, events, inputs
from leaklint.facts.rows import Relation, common_filters, contains, known, overlap, relation, sources
from leaklint.facts.sites import Site
from leaklint.facts.trace import Learned, Use
from leaklint.findings import Role, Severity, rank
from leaklint.models import names


def check(program: Program) -> Iterator[Leak]:
    shared: dict[int, list[tuple[Learned, Evaluation]]] = {}
    refits: dict[int, tuple[Learned, Evaluation]] = {}
    held_out = set(program.held_out)
    for evaluation in program.evaluations:
        counts = evaluation in held_out
        if not counts and not _predicts_test_file(evaluation):
            continue
        for learned in _learned(evaluation):
            if not overlap(learned.data.rows, evaluation.rows):
                continue
            if learned.kind in ("fit", "model") and _on_test_alone(learned, evaluation):
                if evaluation.role != "train" and not _is_fallback(learned, evaluation):
                    refits.setdefault(learned.site.spot, (learned, evaluation))
            elif counts and _shapes_features(program, learned) and _leaks(learned, evaluation):
                shared.setdefault(learned.site.spot, []).append((learned, evaluation))
    # A mean and a spread in one statement are one fault.
    by_statement: dict[tuple[int, str], list[tuple[Learned, Evaluation]]] = {}
    for spot, pairs in shared.items():
        learned = pairs[0][0]
        key = learned.site.statement if learned.kind == "statistic" else spot
        by_statement.setdefault((key, learned.kind), []).extend(pairs)
    yield from (_learned_from_held_out(program, pairs) for pairs in by_statement.values())
    yield from (_refit(*pair) for spot, pair in refits.items() if spot not in shared)
    yield from () if refits else _refitted_out_of_sight(program)


def _refitted_out_of_sight(program: Program) -> Iterator[Leak]:
    """One scaler is fitted on `X_train` and then on `X_test`, and the model that gets them is elsewhere."""
    first: dict[str, Learned] = {}
    for each in [x for x in program.all(Learned) if x.kind == "fit" and not program.fits and not x.site.loops]:
        role, before = names.set_role(each.data.name), first.get(each.what)
        if role == "train":
            first[each.what] = each
        is_next = before and before.site.calls == each.site.calls and before.site.can_meet(each.site)
        is_held_out = role not in (None, "train") and names.matches("scalers", each.what)
        if before and is_next and is_held_out and not overlap(before.data.rows, each.data.rows):
            yield Leak(
                "LK104",
                "warning",
                f"`{each.what}` is fitted on `{each.data.name}` alone, so it treats the two sets differently",
                f"fit `{each.what}` on `{before.data.name}` once, and only call `transform` on `{each.data.name}`",
                (each.site, "fitted on the test rows", "fit"),
                [(before.site, "the training rows were transformed by this fit", "fit")],
                needs_trail=False,
                remedy=ReuseFit(each.site, (before.site,)),
            )


def _predicts_test_file(evaluation: Evaluation) -> bool:
    return evaluation.use.how == "predict" and evaluation.role == "test" and evaluation.relation is Relation.DISJOINT


def _learned(evaluation: Evaluation) -> list[Learned]:
    marks, fit = evaluation.marks, evaluation.fit
    stacked = [
        use.fit.state for use in events(marks, Use) if use.fit and use.fit.state and not evaluation.stacks(use.fit)
    ]
    found = [*events(marks, Learned), *(each for each in stacked if evaluation.filters or not each.supervised)]
    if not fit or not fit.target or fit.features.columns.exact:
        return found
    # Where the choice of columns is unknown, what was done to the target alone is taken to stay with it.
    target = fit.target.columns
    own = [each for each in found if each in target.marks and each.data.columns.only_name]
    # Windows of a series come from the same column as their target, and `iloc[:, -1]` has the marks of every column.
    if events(fit.features.history, Collected) or not target.exact or HOLE in (target.only_name or ""):
        own = [each for each in own if each.data.columns.only_name in inputs(target.marks)]
    return [each for each in found if each not in own]


def _on_test_alone(learned: Learned, evaluation: Evaluation) -> bool:
    if evaluation.fit:
        return relation(learned.data.rows, evaluation.trained_on) is Relation.DISJOINT
    return contains(evaluation.rows, learned.data.rows)


def _leaks(learned: Learned, evaluation: Evaluation) -> bool:
    split = evaluation.split
    if evaluation.is_private_to(learned.site):
        return False
    if (evaluation.by_entity or (split and split.ignores_groups)) and any(map(names.is_entity, learned.key)):
        return False  # each entity's own statistic stays on its side
    if any(map(names.is_subject, learned.key)) and not _saw_labels(learned, evaluation):
        return False  # the fault, if there is one, is a split that cuts through a patient's rows
    if _stays_with_record(learned, evaluation) and not _saw_labels(learned, evaluation):
        return False
    if _is_one_moment(learned) and not _saw_labels(learned, evaluation):
        return False  # `groupby("date").rank()` compares rows that are known together
    if learned.kind == "statistic" and names.matches("sample-weights", learned.data.name):
        return False
    if names.matches("extremes", learned.what) and (_is_time(learned) or _is_of_ids(learned)):
        return False  # the origin of a time axis, or the number of items
    if learned.kind == "statistic" and not learned.key and events(learned.data.columns.marks, Use):
        return False  # a blend of predictions
    if not _on_test_alone(learned, evaluation):
        return True
    # Where the features are not all in sight, a statistic of the test rows alone may only make their labels.
    fit = evaluation.fit
    if not fit or evaluation.use.how == "monitor" or _is_fallback(learned, evaluation):
        return False
    # Among the epochs and batches of a network, axis 0 is as often the time or the channel as the sample.
    if fit.forward_pass and learned.site.loops:
        return False
    return learned.kind == "statistic" and (fit.features.columns.exact or not learned.key)


def _is_fallback(learned: Learned, evaluation: Evaluation) -> bool:
    """`if scaler is None: scaler = fit(rows)` is for callers that pass none, and nothing shows that this is one."""
    own = [each for each in learned.site.conditions - evaluation.conditions if isinstance(each, Equals)]
    is_missing = (None, True), (TRUTHY, False), (RAISED, True)  # the last is `except NotFittedError:`
    return bool(learned.site.calls) and any((each.value, each.holds) in is_missing for each in own)


def _stays_with_record(learned: Learned, evaluation: Evaluation) -> bool:
    """Whether it is computed within one record, and nothing shows that a record's rows fall on both sides."""
    if any(set(learned.key) & set(x.keys) for x in events(learned.data.history - evaluation.history, Joined)):
        return True  # it sums up the rows that another table has for each of these
    passes = {x for x in learned.site.loops if not x.folds}.difference(evaluation.use.site.loops)
    is_own_file = all(x.site and not passes.isdisjoint(x.site.loops) for x in sources(learned.data.rows))
    is_own_item = not passes.isdisjoint(learned.data.history) and not known(common_filters(learned.data.rows))
    if learned.kind == "statistic" and (is_own_file or is_own_item):
        return True  # a loop goes through the records
    is_by_id = bool(learned.key) and _is_per_record(learned) and not any(map(names.is_entity, learned.key))
    if is_by_id and not names.matches("counts", learned.what):
        return True  # it sums up one signal or image
    is_hidden = evaluation.split is not None and evaluation.use.how == "monitor" and evaluation.by_position
    return _is_per_record(learned) and (evaluation.by_value or is_hidden) and not evaluation.by_date


def _is_per_record(learned: Learned) -> bool:
    """A statistic by an id, or of an id, which can only be a count."""
    keys = learned.key or [learned.data.columns.only_name or ""]
    ends = [words[-1] for words in map(names.words, keys) if words[1:] or words == ("id",)]
    return not names.listed("identifiers").isdisjoint(ends)


def _shapes_features(program: Program, learned: Learned) -> bool:
    """An extreme or a total is as often a length, a count or an origin. It must be seen to scale, fill or bin."""
    is_plain = learned.kind == "statistic" and not learned.key and names.matches("extremes-and-totals", learned.what)
    return not is_plain or learned.site in program.evidence.applied


def _is_of_ids(learned: Learned) -> bool:
    return not learned.key and names.words(learned.data.columns.only_name or "")[-1:] == ("id",)


def _is_time(learned: Learned) -> bool:
    columns = learned.data.columns
    return columns.only_name is not None and any(map(names.is_time, inputs(columns.marks)))


def _is_one_moment(learned: Learned) -> bool:
    """A month or an hour comes round again, so its statistic spans the whole series."""
    return any(names.matches("moments", "_".join(names.words(key))) for key in learned.key)


def _is_mild(program: Program, learned: Learned, evaluation: Evaluation) -> bool:
    """Whether a step that saw no labels leaves each figure of the program that counts untouched."""
    if evaluation.use.how == "predict" and not evaluation.scores:
        return True
    seen, rows = learned.data.rows, evaluation.rows
    is_for_tuning = evaluation.in_folds or evaluation.role == "validation"
    if is_for_tuning and any(not overlap(final, rows) and not overlap(seen, final) for final in program.scored_sets):
        return True
    # A competition's unlabelled file is pooled with the training rows on purpose.
    return evaluation.in_folds and any(overlap(seen, x) and not overlap(x, rows) for x in program.unscored_files)


def _saw_labels(learned: Learned, evaluation: Evaluation) -> bool:
    target = evaluation.fit.target if evaluation.fit else None
    name = target.columns.only_name if target else None
    if learned.kind == "model" and learned.supervised:
        return not evaluation.has_other_labels(learned)
    if learned.supervised or not (target and name and learned.relates and name not in learned.key):
        return learned.supervised
    # Labels from a file of their own are not among the columns that nobody names.
    is_there = name in learned.data.columns.named or not sources(target.rows).isdisjoint(sources(learned.data.rows))
    return is_there and learned.data.columns.surely_has(name)


def _learned_from_held_out(program: Program, pairs: list[tuple[Learned, Evaluation]]) -> Leak:
    def severity_of(pair: tuple[Learned, Evaluation]) -> Severity:
        return "error" if _saw_labels(*pair) else "note" if _is_mild(program, *pair) else "warning"

    severity = max(map(severity_of, pairs), key=rank)
    pairs.sort(key=lambda pair: (pair[1].in_folds, not pair[1].scores, pair[1].use.site.time, pair[0].site.time))
    learned, evaluation = next(pair for pair in pairs if severity_of(pair) == severity)
    spoiled = [each for _, each in pairs]
    related = [*split_and_score(evaluation), *other_splits(spoiled)]
    if learned.kind == "vocabulary":
        held = test_set(evaluation)
        message = f"the vocabulary of `{learned.what}` is built with {held} in sight, so no category is ever unseen"
        help = f"build it on {training_set(evaluation)} only, and handle unknown categories"
        at: tuple[Site, str, Role] = (learned.site, "built on held-out rows too", "fit")
        return Leak("LK105", "warning", message, help, at, related[:1], spoiled)
    code = "LK103" if learned.kind == "statistic" else "LK102" if evaluation.in_folds else "LK101"
    at = (learned.site, f"fitted on {quoted(learned.data.name, 'all rows')}", "fit")
    at = (learned.site, "computed over held-out rows", "statistic") if code == "LK103" else at
    return Leak(
        code,
        severity,
        _message(code, severity, learned, evaluation),
        _advice(code, severity, learned, evaluation),
        at,
        related,
        spoiled,
        learn_from_training((each.site for each, _ in pairs), spoiled, program.evidence),
    )


def _message(code: str, severity: Severity, learned: Learned, evaluation: Evaluation) -> str:
    learns = "learns the labels of" if severity == "error" else "learns from"
    effect = "the score is inflated" if severity == "error" else "the score can differ from what new data gets"
    if evaluation.use.how == "predict" and not evaluation.scores:
        effect = "the predictions differ from what new data gets"
    held = test_set(evaluation)
    if code == "LK103":
        return f"this `{learned.what}` {learns} {held} and reaches the features, so {effect}"
    if code == "LK102":
        return f"`{learned.what}` is fitted outside the cross-validation and {learns} each held-out fold, so {effect}"
    if evaluation.name is None:
        return f"`{learned.what}` {learns} rows that are later held out, so {effect}"
    return f"`{learned.what}` {learns} {held}, which the model must not see, so {effect}"


def _advice(code: str, severity: Severity, learned: Learned, evaluation: Evaluation) -> str:
    step, held, train = f"`{learned.what}`", test_set(evaluation), training_set(evaluation)
    if evaluation.use.how == "monitor" and evaluation.split_at and evaluation.split_at.spot == evaluation.use.site.spot:
        return f"cut off the validation rows yourself, let {step} learn from the others only, and pass both to the fit"
    if code == "LK103" and severity == "error" and learned.key:
        # Moving it after the split would still put each training row's own label into its feature.
        where = (
            "as a step of a Pipeline"
            if evaluation.in_folds
            else f"by `fit_transform` on {train} and `transform` on {held}"
        )
        return f"use out-of-fold values, for example from a `TargetEncoder` {where}"
    if code == "LK103" and evaluation.in_folds:
        return "compute it inside each fold, on the fold's training rows, or use a transformer in a Pipeline"
    if code == "LK103":
        return f"compute it on {train} only, and apply that same value to {held}"
    if learned.by_function or learned.embeds_only:
        where = "in a Pipeline with the model" if code == "LK102" else f"on {train} only, and only transform {held}"
        return f"replace {step} with a transformer that keeps what it learns, and fit that {where}"
    if code == "LK102":
        return f"put {step} and the model in a Pipeline and cross-validate that, or fit it inside each fold"
    # A target encoder cross-fits in `fit_transform`, and not in `fit` followed by `transform`.
    if learned.supervised and learned.kind == "fit":
        return f"split first, call `fit_transform` of {step} on {train} only, and only `transform` on {held}"
    return f"split first, fit {step} on {train} only, and only transform {held}"


def _step(learned: Learned) -> tuple[str, frozenset[str]]:
    return learned.what, frozenset(learned.data.columns.named)


def _refit(learned: Learned, evaluation: Evaluation) -> Leak:
    trained = events(evaluation.fit.features.columns.marks, Learned) if evaluation.fit else []
    first = [each for each in trained if each.kind == "fit" and each is not learned]
    first.sort(
        key=lambda each: (
            _step(each) != _step(learned),
            each.what != learned.what,
            abs(each.site.time - learned.site.time),
        )
    )
    held = quoted(learned.data.name, "the test rows")
    return Leak(
        "LK104",
        "warning",
        f"`{learned.what}` is fitted on {held} alone, so its features differ from those that the model knows",
        _advice("LK104", "warning", learned, evaluation)
        if learned.by_function or learned.embeds_only
        else f"fit `{learned.what}` on {training_set(evaluation)} once, and only call `transform` on {held}",
        (learned.site, "fitted on the test rows", "fit"),
        [
            *((each.site, "the training rows were transformed by this fit", "fit") for each in first[:1]),
            *split_and_score(evaluation),
        ],
        [evaluation],
        remedy=ReuseFit(learned.site, tuple(each.site for each in first)),
    )
