"""Keep the uses of a search working once it searches over a pipeline."""

import libcst as cst

from leaklint.fixes.libraries import LISTS, Change
from leaklint.fixes.moments import (
    constant,
    given,
    is_in_place,
    last_part,
    name_of,
    receiver,
    rows_in,
)
from leaklint.fixes.result import Unproved
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.source import operand
from leaklint.fixes.steps import Link, Step, before_steps
from leaklint.fixes.uses import Proof
from leaklint.flow.domain.values import Instance, Map
from leaklint.flow.python.journal import Moment

_PREFIX = "model__"
_UNCHANGED = (".best_score_", ".best_index_", ".n_splits_", ".scorer_", ".refit_time_", ".classes_")
_TAKE_ROWS = (".predict", ".predict_proba", ".predict_log_proba", ".decision_function", ".score")


def adapt_search(rewrite: Rewrite, search: Moment, fit: Moment, links: list[Link]) -> list[tuple[Moment, Moment]]:
    """Returns the rows that the search is asked about, each with the raw rows that it must get instead."""
    program, fed = rewrite.program, []
    grid, refit = given(search, 1, "param_grid", "param_distributions"), given(search, None, "refit")
    if not grid or (refit and constant(refit) is ...):
        program.refuse(search, "the settings of {} are not known")
    program.plain_call(search, 2, *LISTS["search_settings"])
    _prefix_grid(rewrite, grid)
    program.unseen.check_unread(search.value)
    for reader in (search, *program.readers(search.value)):
        user, parent = reader.parent, program.parent(reader)
        if any(program.origin(each)[0].node is not search.node for each in program.passes(reader)):
            program.refuse(user or reader, "{} also works on other models")
        name = name_of(user) if user and receiver(user) is reader else ""
        is_kept = isinstance(parent, cst.Expr) or (isinstance(parent, cst.Return) and reader.caller)
        if is_kept or user is fit or name in _UNCHANGED or _is_only_passed(reader, parent):
            continue
        if user and name in (".best_params_", ".cv_results_"):
            _adapt_keys(rewrite, user)
        elif user and name in _TAKE_ROWS and all(_passes_over(rewrite, each.step, user, fit) for each in links):
            continue
        elif user and name in _TAKE_ROWS and (rows := rows_in(user)) and (raw := before_steps(rewrite, rows, links)):
            fed.append((rows, raw))
        elif user and (
            name == ".best_estimator_"
            or (name in _TAKE_ROWS and not (name == ".score" and given(search, None, "scoring")))
        ):
            if any(link.step.written and link.step.change & Change.COLUMNS for link in links):
                program.refuse(user, "{} would get the columns in another order")
            if any(link.is_framed for link in links) and program.mentions(*LISTS["name_readers"]):
                program.refuse(user, "{} would no longer know the names of the columns")
            if not all(link.step.is_repeatable for link in links):
                program.refuse(
                    user, "{} would follow a new random fit of the steps, not the one that its rows went through"
                )
            rewrite.replace(
                user if name == ".best_estimator_" else reader, f"{program.text(reader)}.best_estimator_[-1]"
            )
        elif name_of(user) != "print":
            program.refuse(user or reader, "{} would get a search over a pipeline, not over the model")
    return fed


def _passes_over(rewrite: Rewrite, step: Step, *calls: Moment) -> bool:
    """Whether the step leaves the rows to predict as they are, as an imputer does those that are filled already."""
    are_framed = all(rows and rewrite.lineage.is_pandas(rows) for rows in map(rows_in, calls))
    return step.resamples or (step.kind == "Filling" and are_framed)


def _is_only_passed(reader: Moment, parent: cst.CSTNode | None) -> bool:
    """To a variable, or to a function of the project. The journal has its uses there."""
    if isinstance(parent, cst.Assign):
        return all(isinstance(each.value, Instance) for each in reader.beside.values() if each is not reader)
    return bool(reader.parent and reader.parent.entered and not name_of(reader.parent))


def _prefix_grid(rewrite: Rewrite, grid: Moment) -> None:
    program = rewrite.program
    made, source = program.origin(grid)[0], program.source(grid)
    is_private = rewrite.only_serves(grid) and made.file is grid.file
    if rewrite.lineage.changed_between(grid.value, grid.end, program.journal.clock):
        program.refuse(grid, "{} changes after the search has got it")
    grids = list(made.parts.values()) if isinstance(made.node, cst.List) else [made]
    keys = [_keys(each.node) for each in grids]
    if is_private and None not in keys and len(program.passes(grid)) == 1:
        for key in (key for each in keys for key in each or ()):
            text = source.text(key)
            rewrite.replace(made, _PREFIX + text if type(key) is cst.Name else text[0] + _PREFIX + text[1:], key)
        return
    prefixed = "{{f{}: values for key, values in {}.items()}}".format
    template = source.quoted(f"{_PREFIX}{{key}}")
    if all(isinstance(each.value, Map) for each in program.passes(grid)):
        rewrite.replace(grid, prefixed(template, operand(program.text(grid))))
    elif isinstance(made.node, cst.List):
        rewrite.replace(grid, f"[{prefixed(template, 'part')} for part in {program.text(grid)}]")
    else:
        program.refuse(grid, "it is not known whether {} is one grid or several")


def _keys(node: cst.CSTNode) -> list[cst.CSTNode] | None:
    """Those of a dictionary that is written out."""
    if isinstance(node, cst.Dict):
        keys: list[cst.CSTNode] = [getattr(each, "key", each) for each in node.elements]
        return keys if all(isinstance(x, cst.SimpleString) and x.value[1] not in "'\"" for x in keys) else None
    if isinstance(node, cst.Call) and getattr(node.func, "value", "") == "dict" and all(x.keyword for x in node.args):
        return [each.keyword for each in node.args if each.keyword]
    return None


def _adapt_keys(rewrite: Rewrite, results: Moment) -> None:
    """Printed names show the prefix. Whatever else reads them gets the old ones."""
    program, source, user = rewrite.program, rewrite.program.source(results), results.parent
    if (user and is_in_place(user)) or (not user and type(program.parent(results)) is cst.Subscript):
        program.refuse(results, "{} may be changed in place, under its old keys")
    is_lookup = user and isinstance(user.node, cst.Subscript) and receiver(user) is results
    key = last_part(user) if user and is_lookup else None
    name, is_table = constant(key), name_of(results) == ".cv_results_"
    if key and isinstance(name, str) and name != "params":
        if not is_table or name.startswith("param_"):
            stem = "param_" if is_table else ""
            rewrite.replace(key, source.quoted(stem + _PREFIX + name.removeprefix(stem)))
        return
    proof = Proof(rewrite.lineage, rewrite.round.units, {})
    proof.result(user if user and name == "params" else results, Change.KEYS)
    try:
        proof.finish()
    except Unproved:
        is_column = any(
            getattr(source.parents[each], "attr", None) is each for each in source.mentions.get("params", ())
        )
        if is_table and (name == "params" or is_column or program.has_text("params")):
            raise
        if any(type(each) is cst.FormattedString for each in source.ancestors(results.node)):
            raise
        stripped = f"key.replace({source.quoted(_PREFIX)}, {source.quoted('')}, 1)"
        rewrite.replace(results, f"{{{stripped}: value for key, value in {program.text(results)}.items()}}")
