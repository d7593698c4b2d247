"""Repeat a step in each pass of a loop over folds, on the training rows of that pass."""

import libcst as cst

from leaklint.checks.remedies import LearnFromTraining
from leaklint.facts.rows import sides
from leaklint.fixes.libraries import Change
from leaklint.fixes.lineage import DRAWS
from leaklint.fixes.moments import (
    estimator_of,
    given,
    name_of,
    positional,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.moving import Mover, keep
from leaklint.fixes.program import Program
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.source import operand
from leaklint.fixes.steps import Link, before_steps, chain_to, check_ratio, constructor, drop_unused, joint_change
from leaklint.fixes.syntax import elements
from leaklint.flow.python.journal import Moment


def fold_loop(program: Program, split: Moment) -> tuple[cst.For, str]:
    """The loop over these folds, and its name for the training positions."""
    is_numbered = name_of(split.parent) == "enumerate"
    loop = program.parent(split.parent if split.parent and is_numbered else split)
    targets = elements(loop.target) if isinstance(loop, cst.For) else None
    targets = elements(targets[-1]) if targets and is_numbered else targets
    if not isinstance(loop, cst.For) or not targets or not isinstance(targets[0], cst.Name):
        program.refuse(split, "the folds of {} are not taken by a plain `for` loop")
    return loop, targets[0].value


def into_folds(rewrite: Rewrite, remedy: LearnFromTraining) -> bool:
    program, fit = rewrite.program, rewrite.program.at(remedy.steps[0])
    cuts = [program.at(each.cut) for each in remedy.held_out if each.in_folds]
    split = next((each for each in cuts if name_of(each) == ".split"), None)
    if not split or name_of(fit) in DRAWS:
        return False
    rewrite.title = "Learn from the training rows of each fold"
    loop, train = fold_loop(program, split)
    source = program.source(split)
    inside = [each for node in source.walk(loop.body) for each in program.journal.of_node.get(node, ())]
    tables = [each for each in inside if each.variable and each.rows and program.origin(each)[0].time < split.time]
    chains = (chain_to(rewrite, each) for each in tables)
    links = next((chain for chain in chains if fit in [link.step.fit for link in chain]), None)
    if not links or any(link.is_framed or link.step.cross_fits for link in links) or len(program.passes(split)) > 1:
        program.refuse(split, "the loop over {} does not take its rows straight from this step")
    if links[-1].step.resamples:
        _resample(rewrite, split, inside, links[-1])
    elif any(link.step.resamples or link.is_dense for link in links[:-1]):
        program.refuse(split, "the loop over {} takes rows that are resampled or made dense, and then transformed")
    else:
        _transform(rewrite, split, loop, train, tables, links)
    return True


def _transform(
    rewrite: Rewrite, split: Moment, loop: cst.For, train: str, tables: list[Moment], links: list[Link]
) -> None:
    program, lineage, first, last = rewrite.program, rewrite.lineage, links[0].step, links[-1]
    dealt = given(split, 0, "X")
    if not dealt or not lineage.of(dealt).same(lineage.of(first.rows)):
        program.refuse(split, "{} may not deal out the rows that this step gets")
    own = [each for each in tables if each.value is last.output.value]
    # Another table that went through the same steps, such as a competition's test file, goes through the fold's.
    others = {each: rows for each in tables if each not in own and (rows := before_steps(rewrite, each, links))}
    sized = [each for each in program.readers(last.output.value) if name_of(each.parent) in ("len", ".split")]
    drop_unused(rewrite, links, {*own, *sized})
    raw = keep(rewrite, first.rows, [*own, *sized])
    for each in sized if rewrite.removed else ():
        if each not in own:
            rewrite.replace(each, raw)
    arguments = [lineage.taken(first.rows, operand(raw), train)]
    for labels in [link.step.labels for link in links if link.step.labels][:1]:
        arguments.append(lineage.taken(labels, operand(keep(rewrite, labels, own)), train))
    codes = [constructor(rewrite, link.step, split) for link in links]
    codes = [
        code if code.endswith(")") else f"{rewrite.require(split, 'sklearn.base', 'clone')}({code})" for code in codes
    ]
    maker = (
        codes[0]
        if len(codes) == 1
        else f"{rewrite.require(split, 'sklearn.pipeline', 'make_pipeline')}({', '.join(codes)})"
    )
    step, dense = (
        rewrite.fresh(split, f"fold_{first.noun if len(codes) == 1 else 'steps'}"),
        ".toarray()" * last.is_dense,
    )
    name = rewrite.fresh(split, f"{program.text(own[0])}_fold")
    lines = [f"{step} = {maker}.fit({', '.join(arguments)})", f"{name} = {step}.transform({raw}){dense}"]
    rewrite.insert_before(split, lines, loop.body.body[0])
    change = joint_change(link.step for link in links) | Change.BASIS
    for each in own:
        rewrite.replace(each, name)
        rewrite.proof.result(each, change)
    for each, rows in others.items():
        rewrite.replace(each, f"{step}.transform({keep(rewrite, rows, [each])}){dense}")
        rewrite.proof.result(each, change)


def _resample(rewrite: Rewrite, split: Moment, inside: list[Moment], link: Link) -> None:
    """The loop gets the raw rows, and each model the resampled training part."""
    program, step = rewrite.program, link.step
    check_ratio(rewrite, step, split, receiver(split))
    outputs = program.pieces(link.applied)
    readers = [each for each in (*split.parts.values(), *inside) if each.value in outputs]
    drop_unused(rewrite, [link], set(readers))
    for output, rows in zip(outputs, (step.rows, step.labels), strict=True):
        own = [each for each in readers if each.value is output]
        if rewrite.lineage.changes(output):
            program.refuse(own[0], "{} is changed after the resampling")
        for each in own if rows else ():
            rewrite.replace(each, keep(rewrite, rows or each, own))
            rewrite.proof.result(each, Change.NUMBERS | Change.ROWS)
    for fit in inside:
        model, rows = estimator_of(receiver(fit)), rows_in(fit)
        if name_of(fit) == ".fit" and model and model.model.does != "transformer" and rows and sides(rows.rows):
            program.plain_call(fit, 2)
            pair = ", ".join(map(program.text, positional(fit)))
            sampler = Mover(rewrite, fit).spell(step.maker or fit)
            rewrite.replace(fit, f"{program.text(receiver(fit) or fit)}.fit(*{sampler}.{short_name(step.fit)}({pair}))")
