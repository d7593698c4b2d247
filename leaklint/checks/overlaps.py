"""The ways in which a model comes to be fitted on the rows that score it. An overlap without one is a lost step."""

from __future__ import annotations

from enum import Enum, auto

from leaklint.checks.evaluations import Evaluation, last_side
from leaklint.checks.program import Program
from leaklint.facts.rows import all_loaded, common_filters, contains, known
from leaklint.facts.trace import Fit


class Cause(Enum):
    SPLIT_IGNORED = auto()  # a library holds rows out, and the fit takes them all the same
    SETS_JOINED = auto()  # the held-out set is added to the training set
    CUT_IGNORED = auto()  # the held-out rows are cut by hand, from rows that the fit takes whole
    CUTS_CROSS = auto()  # each set has a cut of its own, and the two meet
    HELD_OUT_FITTED = auto()  # the fit is given the held-out set
    ALL_SCORED = auto()  # the score is taken on the table that the training rows were cut from


CERTAIN_CAUSES = (Cause.SPLIT_IGNORED, Cause.SETS_JOINED)


def cause_of_overlap(program: Program, fit: Fit, evaluation: Evaluation) -> Cause | None:
    fitted, scored = fit.features.rows, evaluation.rows
    if scored < fitted:
        return Cause.SETS_JOINED
    if fitted == scored and fit.site.loops == evaluation.use.site.loops and not program.updates_weights(fit):
        return None
    if (side := last_side(scored)) and side.side and (fitted == scored or not contains(scored, fitted)):
        return Cause.SPLIT_IGNORED
    if fitted == scored:
        return Cause.HELD_OUT_FITTED
    of_fit, of_score = (known(common_filters(each)) for each in (fitted, scored))
    if contains(scored, fitted):
        # A helper that is handed its data may score all of it for a purpose of its own.
        return Cause.ALL_SCORED if of_fit - of_score and (program.run.complete or all_loaded(scored)) else None
    if not of_score - of_fit:
        return None
    if contains(fitted, scored):
        return Cause.CUT_IGNORED if evaluation.set_aside else None
    return Cause.CUTS_CROSS if of_fit - of_score else None
