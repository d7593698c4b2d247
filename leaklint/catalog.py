"""The list of rules, and the page that explains each."""

from pathlib import Path
from typing import NamedTuple


class Rule(NamedTuple):
    code: str
    name: str
    summary: str
    on_by_default: bool = True

    @property
    def is_leak(self) -> bool:
        """False for the notices about the check itself."""
        return not self.code.startswith("LK0")

    def page(self) -> Path:
        package = Path(__file__).parent
        in_wheel = package / "rule_pages"
        return (in_wheel if in_wheel.is_dir() else package.parent / "rules") / f"{self.code}.md"


# Code that was not checked is not clean: these are on, and fail the run, unless they are ignored by their full code.
UNCHECKED_CODES = frozenset({"LK001", "LK002"})
# The rules for which `leaklint fix` has a rewrite. It may still refuse one finding.
FIXABLE_CODES = frozenset({"LK101", "LK102", "LK103", "LK104", "LK202", "LK301", "LK401", "LK402", "LK501"})

# Only the data shows these, so only `leaklint run` reports them.
RUN_ONLY_CODES = frozenset({"LK504", "LK603"})
# `leaklint run` also finds these in the values, where the code shows nothing.
DATA_CODES = frozenset({"LK103", "LK301", "LK401", "LK502"})

RULES = {
    rule.code: rule
    for rule in (
        Rule("LK001", "unreadable", "A file or cell that may hold ML code cannot be read or parsed"),
        Rule("LK002", "analysis-limit", "A stated limit cut the analysis short"),
        Rule("LK003", "unused-suppression", "A suppression comment suppresses nothing"),
        Rule("LK004", "not-followed", "An evaluation could not be followed", False),
        Rule("LK101", "fit-before-split", "A transformer learns from rows that a split holds out"),
        Rule("LK102", "fit-outside-cv", "A transformer learns from rows that cross-validation holds out"),
        Rule("LK103", "statistic-before-split", "A statistic over held-out rows reaches the features"),
        Rule("LK104", "refit-on-test", "A transformer is fitted on the test rows alone"),
        Rule("LK105", "vocabulary-before-split", "A label or one-hot vocabulary saw held-out rows", False),
        Rule("LK201", "test-driven-choice", "A test score drives a choice"),
        Rule("LK202", "early-stopping-on-test", "Training stops or checkpoints on the rows that are then scored"),
        Rule("LK203", "repeated-test-scoring", "Several models are scored on one test set"),
        Rule("LK204", "tuned-score-reported", "A search's own best score is the only estimate", False),
        Rule("LK301", "shuffled-time-split", "Time-ordered rows are split without regard to time"),
        Rule("LK302", "look-ahead-feature", "A feature reads later rows"),
        Rule("LK303", "no-gap", "The label reaches across the gap of an ordered split"),
        Rule("LK401", "missing-group-split", "Rows repeat per entity and the split ignores it"),
        Rule("LK402", "groups-ignored", "Groups reach a splitter that ignores them"),
        Rule("LK501", "resample-before-split", "Copies of a row can land on both sides of a split"),
        Rule("LK502", "trained-on-test", "A model is fitted on rows that are scored as held out"),
        Rule("LK503", "training-score-only", "A model is scored on its training rows only"),
        Rule("LK504", "duplicate-rows", "Held-out rows are copies of training rows"),
        Rule("LK601", "target-in-features", "The target is among the features"),
        Rule("LK602", "post-outcome-feature", "A feature is known only after the outcome"),
        Rule("LK603", "target-proxy", "One feature gives the target away"),
    )
}
