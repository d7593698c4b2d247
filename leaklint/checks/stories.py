"""An evaluation told step by step, and LK004: the place at which its trail was lost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.links import Doubt, Doubted
from leaklint.checks.program import Program
from leaklint.checks.verdicts import Lost, Verdict, verdicts
from leaklint.checks.wording import Label, Leak, Locate, quoted, test_set
from leaklint.facts.marks import HOLE, Copies, Joined, LookAhead, Marks, Shuffle, Timed, Transformed, Unread, events
from leaklint.facts.rows import sides, sources
from leaklint.facts.sites import Event
from leaklint.facts.trace import Learned, Sample
from leaklint.findings import Detail, Missing, Outcome, Place, Story

_MOST_STEPS = 24
_WHY: dict[Missing, tuple[str, str]] = {
    "step": ("{call} is given all the rows, and may learn from them", ""),
    "rows": ("the rows come from {call}, which is not described", "it is not known where these rows come from"),
    "split": ("{call} may keep any of the rows", "it is not known how these rows relate to the training rows"),
    "model": (
        "the predictions come from {call}, which is not described",
        "it is not known what the model learned from",
    ),
    "evaluation": (
        "{call} may fit or score a model out of sight",
        "the rows are saved or returned, for other code to score",
    ),
    "caller": ("the rows are given to {call}, which no program here is seen to call", ""),
    "training": ("", "a saved or pretrained model is scored, and this program does not train it"),
    "certainty": ("", "too much had to be guessed to tell whether this leaks"),
}
# The likeliest effect of a call that stands there, and what else it may be.
_EFFECTS: dict[Missing, tuple[str, str]] = {
    "step": ("keep", '"fit-transform" if it learns from the rows, or "split"'),
    "rows": ("load", '"split"'),
    "split": ("split", '"keep"'),
    "model": ("model", '"metric"'),
    "evaluation": ("cross-validate", '"fit"'),
}
_STEPS: dict[type[Event], str] = {
    Transformed: "{what} transforms each row",
    Copies: "rows are copied",
    Shuffle: "the rows are shuffled",
    Joined: "other rows are joined",
    Timed: "rows read their neighbours in time",
    LookAhead: "rows read later rows",
    Unread: "the rows go through {what}, which is not described",
}


class Tally:
    """Gathers how the evaluations came out."""

    def __init__(self, locate: Locate, detail: Detail) -> None:
        self.outcomes: list[Outcome] = []
        self._locate, self._detail = locate, detail

    def add(self, program: Program, leaks: Sequence[Leak], doubted: Sequence[Doubted]) -> Iterator[Leak]:
        """Yields a notice for each evaluation that was not followed."""
        for each in verdicts(program, leaks, doubted):
            lost = _not_followed(each, each.lost) if each.lost else None
            story = _story(program, each, lost, self._locate) if self._detail is Detail.STORIES else None
            self.outcomes.append(Outcome(program.run.function, tuple(x.code for x in each.leaks), bool(lost), story))
            yield from [lost] if lost and self._detail else ()


def _not_followed(verdict: Verdict, lost: Lost) -> Leak:
    call, (with_call, without) = lost.call, _WHY[lost.missing]
    why = with_call.format(call=quoted(call, "this call")) if call or not without else without
    if lost.doubts:
        why += f": {'; '.join(each.value for each in Doubt if each in lost.doubts)}"
    help = "check the program that calls this code too, or watch a run of it with `leaklint run`"
    if lost.missing == "training":
        help = "make sure that the run which trained the model left these rows out"
    elif "." in call and lost.missing in _EFFECTS:
        likely, others = _EFFECTS[lost.missing]
        help = f'describe it under `[tool.leaklint.models."{call}"]` with `does = "{likely}"`, or {others}'
    return Leak("LK004", "warning", why, help, (lost.site, "the trail ends here", "cause"), [_end(verdict)])


def _story(program: Program, verdict: Verdict, lost: Leak | None, locate: Locate) -> Story:
    labels = {site.spot: (site, text, role) for site, text, role in _steps(verdict) if site}
    told = sorted(labels.values(), key=lambda label: label[0].time)
    told = [*told[: _MOST_STEPS // 2], *told[_MOST_STEPS // 2 :][-_MOST_STEPS // 2 :]]
    end = _end(verdict)
    steps: list[Place] = [locate(*label) for label in told if label[0].spot != verdict.site.spot]
    return Story(
        _title(verdict),
        (*steps, locate(verdict.site, *end[1:])),
        tuple(leak.finding(locate, program.shown_at) for leak in verdict.leaks),
        lost.finding(locate, program.shown_at) if lost else None,
        (verdict.lost.call or None) if verdict.lost else None,
        verdict.lost.missing if verdict.lost else None,
    )


def _title(verdict: Verdict) -> str:
    model = quoted(verdict.fit.what if verdict.fit else None, "a model")
    return f"{model} on {_scored(verdict)}" if verdict.data else model


def _scored(verdict: Verdict) -> str:
    evaluation = verdict.evaluation
    if evaluation and evaluation.held_out:
        return test_set(evaluation)
    return quoted(verdict.data.name if verdict.data else None, "some rows")


def _end(verdict: Verdict) -> Label:
    if verdict.fit and not verdict.data:
        return verdict.site, _fitted(verdict), "fit"
    evaluation = verdict.evaluation
    if verdict.lost and verdict.lost.missing == "evaluation":
        return verdict.site, f"other code gets {_scored(verdict)}" if verdict.data else "a model is evaluated", "score"
    if not evaluation or evaluation.scores:
        return verdict.site, f"scored on {_scored(verdict)}", "score"
    how = {
        "predict": "predicts",
        "monitor": "is watched on",
        "cross-validate": "is scored on",
        "escape": "may be given",
    }
    return verdict.site, f"the model {how[evaluation.use.how]} {_scored(verdict)}", "score"


def _fitted(verdict: Verdict) -> str:
    assert verdict.fit
    name = verdict.evaluation.training_name if verdict.evaluation else verdict.fit.features.name
    return f"`{verdict.fit.what}` is fitted on {quoted(name, 'the training rows')}"


def _steps(verdict: Verdict) -> Iterator[Label]:
    """Of two labels for one place, the later is shown."""
    samples = [each for each in (verdict.fit and verdict.fit.features, verdict.data) if each]
    for sample in samples:
        yield from _loads(sample)
        yield from _changes(sample.columns.marks | sample.history, verdict.evaluation)
        yield from ((side.split.site, "the rows are split", "split") for side in sides(sample.rows))
    if verdict.evaluation:
        name = quoted(verdict.evaluation.name, "")
        held_out = f"{name} is held out" if name else "rows are held out"
        yield verdict.evaluation.split_at, "folds are cut" if verdict.evaluation.in_folds else held_out, "split"
    if verdict.fit:
        yield verdict.fit.site, _fitted(verdict), "fit"


def _loads(sample: Sample) -> Iterator[Label]:
    for source in sorted(sources(sample.rows), key=lambda each: each.site.time if each.site else 0):
        name = source.path.replace(HOLE, "...")
        if source.kind == "aggregate":
            yield source.site, "rows are aggregated", "step"
        else:
            yield source.site, f"rows come from `{name}`" if name.strip(".") else "rows are loaded", "load"


def _changes(marks: Marks, evaluation: Evaluation | None) -> Iterator[Label]:
    for step in events(evaluation.possible(marks) if evaluation else marks, Event):
        if isinstance(step, Learned):
            yield step.site, f"`{step.what}` learns from {quoted(step.data.name, 'the rows')}", "step"
        elif type(step) in _STEPS:
            yield step.site, _STEPS[type(step)].format(what=quoted(step.what, "a step")), "step"
