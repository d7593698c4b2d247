"""LK204: a search's own best cross-validation score is reported, and no outer estimate exists."""

from collections.abc import Iterator

from leaklint.checks.program import Program
from leaklint.checks.wording import Leak


def check(program: Program) -> Iterator[Leak]:
    searches = {fit.search: fit for fit in program.fits if fit.search}
    if any(each.measured and each.use not in searches for each in program.held_out):
        return
    for evaluation in program.held_out:
        for score in evaluation.scores:
            shown = [report.site for report in program.reports[score] if report.channel != "passed on"]
            if shown and (search := searches.get(evaluation.use)):
                yield Leak(
                    "LK204",
                    "warning",
                    f"`{search.what}` picked its settings by this score, so the score includes the winner's luck",
                    f"score `{search.what}` on a test set, or cross-validate the search itself",
                    (score.site, "the best of the scores that were tried", "score"),
                    [(search.site, "the settings are chosen here", "choice"), (shown[0], "reported here", "evidence")],
                    [evaluation],
                )
