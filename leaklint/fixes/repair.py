"""Rewrite a program round by round, and keep what a last run of the analyzer confirms."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import leaklint
from leaklint.cache import Cache
from leaklint.checks.remedies import KeepGroups, KeepOrder, LearnFromTraining, ReuseFit, StopOnValidation
from leaklint.checks.wording import Leak
from leaklint.engine.stack import on_deep_stack
from leaklint.findings import CHAIN_CODES, Finding, Place
from leaklint.fixes import Plan
from leaklint.fixes.drafts import Drafts, Spot
from leaklint.fixes.edits import splice
from leaklint.fixes.program import Program
from leaklint.fixes.result import Fixed, Left, Unproved
from leaklint.fixes.rewrite import Rewrite, Round
from leaklint.fixes.templates import folds, narrow, pipeline, reuse, split_first, splitters, stopping

# A round takes the first template that has anything to do. A split is settled before a step copies its settings.
TEMPLATES: tuple[tuple[type, Callable[[Rewrite, Any], bool]], ...] = (
    (ReuseFit, reuse.reuse),
    (LearnFromTraining, split_first.split_first),
    (LearnFromTraining, splitters.keep_copies_together),
    (KeepOrder, splitters.keep_order),
    (KeepGroups, splitters.keep_groups),
    (LearnFromTraining, pipeline.into_pipeline),
    (LearnFromTraining, folds.into_folds),
    (LearnFromTraining, narrow.narrow),
    (StopOnValidation, stopping.stop_on_validation),
)
_MOST_ROUNDS = 16
_MOST_ATTEMPTS = 4
_MOST_SUGGESTED_LINES = 6
Key = tuple[Spot, str]  # a step, and the family of its rule


class Repair:
    def __init__(self, findings: Sequence[Finding], buffers: Mapping[Path, str], may_write: Callable[[str], bool]):
        self.findings, self.may_write = findings, may_write
        self.files = {place.path for each in findings for place in each.places}
        self.drafts, self.session = Drafts(buffers), leaklint.Session()
        self.outcomes: dict[Key, Fixed | Left] = {}
        self.read: set[str] = set()

    def plan(self) -> Plan:
        keys = {each: {step: _key(self.drafts, step, each.code) for step in each.steps} for each in self.findings}
        entries: dict[str, set[Key]] = {}
        for finding, own in keys.items():
            # The outermost call stands in the program that makes the leak.
            calls = [place for place in finding.places if place.role == "call"]
            for place in (*calls[:1], *calls[:0:-1], *finding.places[::-1]):
                entries.setdefault(place.path, set()).update(own.values())
        for entry, wanted in entries.items():
            if wanted := wanted - self.outcomes.keys():
                self._try(entry, wanted)
        stale = Left("the file has changed since it was checked")
        outcomes = {
            each: {step: self.outcomes.get(key, stale) for step, key in own.items()} for each, own in keys.items()
        }
        return Plan(outcomes, self.drafts.texts(), self.drafts.edits, self.drafts.moved, self.read)

    def _try(self, entry: str, wanted: set[Key]) -> None:
        try:
            on_deep_stack(lambda: self._repair(entry, wanted))
        except Unproved as refusal:
            self.outcomes |= dict.fromkeys(wanted, Left(str(refusal)))
        except Exception as error:  # A report or an editor that asks for a fix must still get its findings.
            fault = Left(f"an internal error, which is worth reporting: {error!r}", is_fault=True)
            self.outcomes |= dict.fromkeys(wanted, fault)

    def _run(self, entry: str, drafts: Drafts) -> tuple[Program, dict[Key, tuple[Leak, Finding]]]:
        program = Program(self.session.view(drafts.buffers, Cache.of_user().folder, rescan=False).workspace, entry)
        self.read.update(program.project.files)
        found: dict[Key, tuple[Leak, Finding]] = {}
        for leak, finding in sorted(program.leaks.values(), key=lambda pair: pair[1].severity == "note"):
            found.setdefault(_key(drafts, finding.place, finding.code), (leak, finding))
        return program, found

    def _repair(self, entry: str, wanted: set[Key]) -> None:
        first = self._run(entry, self.drafts)
        if any(first[0].workspace.index.document(spot.path).written_files for spot, _ in wanted - first[1].keys()):
            self.outcomes |= dict.fromkeys(wanted - first[1].keys(), Left("code under `%%writefile` is not rewritten"))
        wanted = wanted & first[1].keys()
        if not first[0].is_complete:
            raise Unproved("the analysis of this program was cut short")
        notes = {key for key in wanted if first[1][key][1].severity == "note"}
        self.outcomes |= dict.fromkeys(notes, Left("this step alone is only a note"))
        wanted -= notes
        for _ in range(_MOST_ATTEMPTS):
            drafts, (program, found) = self.drafts, first
            titles: dict[Key, str] = {}
            for _ in range(_MOST_ROUNDS):
                todo = {key: pair for key, pair in found.items() if key in wanted and pair[1].severity != "note"}
                rewrites, left = self._round(program, drafts, todo)
                self.read |= program.outside.read
                if not rewrites:
                    break
                titles = {key: rewrite.title for key, rewrite in rewrites.items()} | titles
                pieces = [(*piece, key[0]) for key, rewrite in rewrites.items() for piece in rewrite.pieces]
                drafts = drafts.changed(pieces, _retired(program, rewrites.values()))
                program, found = self._run(entry, drafts)
            remaining = {key: pair[1] for key, pair in found.items() if pair[1].severity != "note"}
            failed = {
                key: left.get(key, Left("the leak would remain after the rewrite"))
                for key in titles
                if key in remaining
            }
            for key, new in remaining.items():
                if key not in first[1]:
                    spots = {drafts.spot(place) for place in new.places}
                    blamed = [each for each in titles if each[0] in spots] or list(titles)
                    failed |= dict.fromkeys(blamed, Left(f"the rewritten code would have a new {new.code} finding"))
            self.outcomes |= failed
            wanted -= failed.keys()
            if not failed:
                self.drafts = drafts
                shared = Fixed(next(iter(titles.values()), ""))
                for key in wanted:
                    gone = Fixed(titles[key]) if key in titles else shared
                    self.outcomes[key] = (
                        left.get(key, Left("it waits for another rewrite")) if key in remaining else gone
                    )
                return
        self.outcomes |= dict.fromkeys(wanted, Left("its rewrite is bound up with others that fail"))

    def _round(
        self, program: Program, drafts: Drafts, todo: dict[Key, tuple[Leak, Finding]]
    ) -> tuple[dict[Key, Rewrite], dict[Key, Left]]:
        """The rewrites of the first template that has any, and otherwise the reason for each leak."""
        sites = [site for leak, _ in todo.values() for site in getattr(leak.remedy, "steps", ())]
        sites += [leak.remedy.refit for leak, _ in todo.values() if isinstance(leak.remedy, ReuseFit)]
        round = Round(program, {program.journal.at_site[x].node for x in sites if x in program.journal.at_site})
        left = dict.fromkeys(todo, Left("no template covers this kind of leak"))
        for kind, template in TEMPLATES:
            made = {}
            for key, (leak, _) in sorted(todo.items(), key=lambda item: item[1][0].at[0].time):
                rewrite = Rewrite(round)
                try:
                    if isinstance(leak.remedy, kind) and template(rewrite, leak.remedy):
                        self._prove(rewrite, drafts)
                        made.update({key: rewrite} if round.admits(rewrite) else {})
                except Unproved as refusal:
                    place = drafts.first_place(refusal.look_at) if refusal.look_at else None
                    code = _new_lines(rewrite, drafts) if rewrite.is_written else ()
                    if code or not left[key].code:  # a rewrite that got as far as its proof says most
                        left[key] = Left(str(refusal), place, rewrite.title if code else "", code)
            if made:
                return made, {}
        return {}, left

    def _prove(self, rewrite: Rewrite, drafts: Drafts) -> None:
        self._check_pieces(rewrite, drafts)
        rewrite.is_written = True
        rewrite.proof.finish()
        for divisor in sorted(rewrite.proof.divisors, key=lambda each: each.time):
            rewrite.guard(divisor)
        self._check_pieces(rewrite, drafts)

    def _check_pieces(self, rewrite: Rewrite, drafts: Drafts) -> None:
        for span, _ in rewrite.pieces:
            if span.path not in self.files or not self.may_write(span.path):
                raise Unproved(f"the rewrite changes `{Path(span.path).name}`, which is not among the paths to fix")
        _new_lines(rewrite, drafts)


def _retired(program: Program, rewrites: Iterable[Rewrite]) -> set[str]:
    """Another file may take an imported name from this one."""
    pairs = {(Path(span.path), name) for each in rewrites for span, _ in each.pieces for name in each.retired}
    return {name for _, name in pairs} - {name for path, name in pairs if any(program.outside.uses(path, name))}


def _key(drafts: Drafts, place: Place, code: str) -> Key:
    """A step that moves behind one split may still leak into the next, under another code."""
    return drafts.spot(place), "LK1" if code in CHAIN_CODES or code == "LK104" else code


def _new_lines(rewrite: Rewrite, drafts: Drafts) -> tuple[str, ...]:
    """The lines that the rewrite would add or change, imports apart."""
    lines: list[str] = []
    for path, cell in dict.fromkeys(span[:2] for span, _ in rewrite.pieces):
        text = drafts.now(path).cells[cell]
        own = [(span.start, span.end, new) for span, new in rewrite.pieces if span[:2] == (path, cell)]
        start, end = text.rfind("\n", 0, min(own)[0]) + 1, text.find("\n", max(x[1] for x in own)) + 1 or len(text)
        new = splice(text[start:end], [(first - start, last - start, piece) for first, last, piece in own])
        old = set(text[start:end].split("\n"))
        lines += [x for x in new.split("\n") if x not in old and x.strip() and not x.startswith("from ")]
    return tuple(lines[:_MOST_SUGGESTED_LINES])
