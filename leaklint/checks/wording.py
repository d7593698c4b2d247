"""What a check finds, and how that becomes a finding with places."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.remedies import Remedy
from leaklint.facts.marks import HOLE
from leaklint.facts.sites import Site
from leaklint.facts.trace import Fit
from leaklint.findings import Finding, Place, Role, Severity
from leaklint.models import names

Label = tuple[Site | None, str, Role]
Locate = Callable[[Site, str, Role], Place]
_MOST_CALLS = 6
_MOST_SPLITS = 12


class Leak(NamedTuple):
    code: str
    severity: Severity
    message: str
    help: str
    at: tuple[Site, str, Role]
    related: Sequence[Label] = ()
    spoils: Sequence[Evaluation | Fit] = ()  # a fit stands for every held-out score of its model
    remedy: Remedy | None = None
    measured: str = ""
    needs_trail: bool = True  # False if it holds however the rows got from there to their score
    is_inferred: bool = False  # no library call is its cause, so it rests on how two sets compare

    def finding(self, locate: Locate, shown_at: Mapping[Site, Site]) -> Finding:
        site, label, role = self.at
        site = shown_at.get(site, site)
        labels = [(shown_at.get(other, other), text, its) for other, text, its in self.related if other]
        labels += [(call, "reached through this call", "call") for call in site.calls[-_MOST_CALLS:]]
        # The program that makes the leak is named, even if all of it happens in helpers.
        paths = {site.path, *(other.path for other, _, _ in labels)}
        starts = [other.calls[0] for other, _, _ in labels if other.calls and other.calls[0].path not in paths]
        labels += [(start, "reached through this call", "call") for start in starts[:1]]
        places = {site.spot: locate(site, label, role)}
        for other, text, its in labels:
            if other.spot not in places:
                places[other.spot] = locate(other, text, its)
        first, *related = places.values()
        return Finding(self.code, self.severity, self.message, self.help, first, tuple(related), self.measured)


def quoted(name: str | None, otherwise: str) -> str:
    return f"`{name}`" if name else otherwise


def column(name: str) -> str:
    return f'`"{name.replace(HOLE, "...")}"`'


def test_set(evaluation: Evaluation) -> str:
    # In `model.predict(train.iloc[held_out])`, the name at hand is that of all the rows.
    is_unnamed_fold = evaluation.in_folds and names.set_role(evaluation.name) not in ("test", "validation")
    if evaluation.use.how == "cross-validate" or is_unnamed_fold:
        return "each held-out fold"
    if evaluation.role == "test" and names.set_role(evaluation.name) == "validation":
        return f"the test rows in `{evaluation.name}`"
    return quoted(evaluation.name, "the test rows" if evaluation.role == "test" else "the held-out rows")


def training_set(evaluation: Evaluation) -> str:
    return quoted(evaluation.training_name, "the training rows")


def held_out_here(evaluation: Evaluation) -> str:
    return f"{quoted(evaluation.name, 'rows are')} held out here"


def split_and_score(evaluation: Evaluation) -> list[Label]:
    split = "the folds are cut here" if evaluation.in_folds else held_out_here(evaluation)
    scored = "and scored here" if evaluation.measured else "and used here"
    return [(evaluation.split_at, split, "split"), (evaluation.scored_at, scored, "score")]


def other_splits(evaluations: Iterable[Evaluation]) -> list[Label]:
    splits = {each.split_at.spot: each.split_at for each in evaluations if each.split_at}
    return [(site, "and rows are held out here too", "split") for site in list(splits.values())[:_MOST_SPLITS]]
