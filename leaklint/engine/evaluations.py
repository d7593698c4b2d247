"""From the results of a project's entries to the evaluations that the user is told of."""

from collections.abc import Collection, Iterator, Mapping

from leaklint.engine.callers import Callers
from leaklint.engine.results import Failure, Result
from leaklint.findings import Outcome
from leaklint.project.folders import Folders


def evaluations(
    folders: Folders, named: Collection[str], outcomes: Mapping[str, Result | Failure], enabled: frozenset[str]
) -> Iterator[Outcome]:
    """Those of the programs that read a named file. A rule that is off spoils none."""
    results = {entry: each for entry, each in sorted(outcomes.items()) if isinstance(each, Result)}
    callers = Callers(folders, results)
    for entry, result in results.items():
        if entry not in named and result.digests.keys().isdisjoint(named):
            continue
        for outcome in result.analysis.outcomes:
            if outcome.function is None or (entry in named and not callers.of(outcome.function, entry)):
                story = outcome.story
                story = story and story._replace(leaks=tuple(leak for leak in story.leaks if leak.code in enabled))
                yield outcome._replace(codes=tuple(filter(enabled.__contains__, outcome.codes)), story=story)
