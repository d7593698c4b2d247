"""Move a step behind the `train_test_split` that takes its output."""

import re

import libcst as cst

from leaklint.checks.remedies import LearnFromTraining
from leaklint.facts.rows import NO_ROWS, contains
from leaklint.fixes.libraries import LISTS, Change
from leaklint.fixes.lineage import RESAMPLES, SPLIT
from leaklint.fixes.moments import (
    given,
    name_of,
    positional,
    short_name,
)
from leaklint.fixes.moving import keep
from leaklint.fixes.program import Program
from leaklint.fixes.replay import SPLIT_SETTINGS
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.steps import Link, Step, chain_to, check_ratio, constructor, drop_unused, is_same
from leaklint.fixes.syntax import elements
from leaklint.flow.python.journal import Moment


def split_first(rewrite: Rewrite, remedy: LearnFromTraining) -> bool:
    program, fit = rewrite.program, rewrite.program.at(remedy.steps[0])
    splits = [program.at(cut) for cut in dict.fromkeys(each.cut for each in remedy.held_out if not each.in_folds)]
    if not splits or any(name_of(each) != SPLIT for each in splits):
        return False
    split = min(splits, key=lambda each: each.time)
    if name_of(fit) not in RESAMPLES and len({each.node for each in splits}) > 1:
        return False
    links = [(each, chain[-1]) for each in positional(split) if (chain := chain_to(rewrite, each))]
    rows, link = next(((each, link) for each, link in links if link.step.fit is fit), (None, None))
    if not rows or not link or link.is_framed:
        if name_of(fit) in RESAMPLES:
            program.refuse(positional(split)[0], "{} does not come straight from the resampler")
        return False
    program.plain_call(split, 99, *SPLIT_SETTINGS)
    check_trains_on_first(program, split, remedy)
    rewrite.pair(fit, [split])
    rewrite.title = f"Split first, then {'resample' if link.step.resamples else 'fit on'} the training part"
    if len(program.passes(split)) != len(program.passes(fit)) or (
        len(program.passes(fit)) > 1 and split.scope is not fit.scope
    ):
        program.refuse(split, "{} also runs on other rows")
    return _resample(rewrite, split, link) if link.step.resamples else _transform(rewrite, split, rows, link)


def check_trains_on_first(program: Program, split: Moment, remedy: LearnFromTraining) -> None:
    second = getattr(program.pieces(split)[1], "rows", NO_ROWS)
    own = (each for each in remedy.held_out if each.cut and program.at(each.cut) is split)
    if any(contains(second, each.trained_on) for each in own):
        program.refuse(split, "the model is trained on the second part of {}")


def parts_of(rewrite: Rewrite, split: Moment, array: Moment, is_read: bool = True) -> list[str]:
    """What the program calls the two parts of one argument of a split."""
    source = rewrite.program.source(split)
    targets, arrays = elements(source.target_of(split.node)) or [], positional(split)
    kinds = cst.Name if rewrite.program.mentions(*LISTS["attribute_hooks"]) else cst.Name | cst.Attribute
    if len(targets) != 2 * len(arrays) or not all(isinstance(each, kinds) for each in targets):
        rewrite.program.refuse(split, "the parts of {} have no names of their own")
    names = list(map(source.text, targets))
    own = names[2 * arrays.index(array) :][:2]
    if is_read and any(names.count(each) > 1 for each in own):
        rewrite.program.refuse(split, "the parts of {} have no names of their own")
    return own


def _constructor_after(rewrite: Rewrite, step: Step, split: Moment) -> str:
    code, written = constructor(rewrite, step, split), rewrite.program.journal.written_by.get(split.line, ())
    if not set(re.findall(r"\w+", code)).isdisjoint(each.variable[1] for each in written):
        rewrite.program.refuse(split, "{} sets a variable that the step needs")
    return code


def _transform(rewrite: Rewrite, split: Moment, rows: Moment, link: Link) -> bool:
    """Only where the split is all that reads the output, and nothing needs the fitted transformer before it."""
    program, step = rewrite.program, link.step
    labels = next((each for each in positional(split) if step.labels and is_same(rewrite, each, step.labels)), None)
    early = [each for each in program.readers(step.fit.state or rows.value) if each.time < split.end and step.maker]
    later = {each for each in program.readers(step.fit.state or rows.value) if step.maker} - set(early)
    if link.applied is not step.fit or (step.labels and not labels) or split.scope is not step.fit.scope:
        return False
    if early and any(each.line is not step.fit.line for each in early):
        return False
    if later and (split.context.loops != step.fit.context.loops or split.context.guard != step.fit.context.guard):
        return False
    comments = drop_unused(rewrite, [link], {rows, *later}, keep_comments=False)
    if link.output is not rows and not rewrite.removed:
        return False
    (train, test), lines = parts_of(rewrite, split, rows), comments
    name = _constructor_after(rewrite, step, split)
    if step.maker and not isinstance(step.maker.node, cst.Call):
        refits = [each for each in program.readers(step.maker.value) if step.fit.end < each.time < split.end]
        if refits or name != program.text(step.maker):
            return False
    else:
        lines.append(f"{(variable := rewrite.fresh(split, step.noun))} = {name}")
        name = variable
    rewrite.replace(rows, program.text(step.rows) if link.output is rows else keep(rewrite, step.rows, [split]))
    arguments = ", ".join([train, *(parts_of(rewrite, split, labels)[:1] if labels else ())])
    dense = ".toarray()" if link.is_dense else ""
    lines += [f"{train} = {name}.fit_transform({arguments}){dense}", f"{test} = {name}.transform({test}){dense}"]
    rewrite.insert_after(
        split, [x for x in lines if not any(x in other for other in lines if other != x and x[0] == "#")]
    )
    rewrite.proof.result(rows, step.change)
    if step.maker:
        rewrite.proof.fitted(step.fit, step.change)
    return True


def _resample(rewrite: Rewrite, split: Moment, link: Link) -> bool:
    """Whatever else reads the resampled rows keeps them."""
    program, step, arrays = rewrite.program, link.step, positional(split)
    stratify, outputs = given(split, None, "stratify"), program.pieces(link.applied)
    assert step.labels
    check_ratio(rewrite, step, split)
    if [each.value for each in arrays] != outputs or (stratify and stratify.value is not outputs[1]):
        program.refuse(split, "{} takes more than the resampled rows and labels")
    if rewrite.lineage.changed_between(outputs[1], link.applied.end, split.time):
        program.refuse(arrays[1], "{} is changed after the resampling")
    if not rewrite.lineage.is_pandas(step.labels) and not rewrite.lineage.is_flat(step.labels):
        program.refuse(
            step.labels, "{} may be a column, which the resampler flattens, but the held-out part would not be"
        )
    sizes = [each for key in ("test_size", "train_size") if (each := given(split, None, key))]
    if not all(isinstance(getattr(each.value, "value", None), float) for each in sizes):
        program.refuse(split, "{} may count rows, of which there would be fewer")
    readers = [*arrays, *([stratify] if stratify else ())]
    comments = drop_unused(rewrite, [link], set(readers), keep_comments=False)
    raw = [keep(rewrite, each, [split]) for each in (step.rows, step.labels)]
    for reader, code in zip(readers, (*raw, raw[1]), strict=False):
        rewrite.replace(reader, code)
        rewrite.proof.result(reader, Change.NUMBERS | Change.ROWS)
    parts = ", ".join(parts_of(rewrite, split, each)[0] for each in arrays)
    sampler = _constructor_after(rewrite, step, split)
    rewrite.insert_after(split, [*comments, f"{parts} = {sampler}.{short_name(step.fit)}({parts})"])
    return True
