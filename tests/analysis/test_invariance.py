"""Rewriting a fixture without changing what it does leaves its findings the same.

For a long run on generated programs: FUZZ_EXAMPLES=2000 pytest tests/analysis/test_invariance.py
"""

import ast
import json
import os
import re
import symtable
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from random import Random
from textwrap import indent

import pytest

from leaklint.models import names
from leaklint.sources.document import load
from tests.analysis.branching import branching_program, single_runs

# Provenance does not settle these: no clean split makes the set, or the set could as well be for validation.
NAMES_THAT_DECIDE = {
    "LK103/hand-written-gradient-descent/bad",
    "LK201/best-epoch-by-an-unread-score/bad",
    "LK201/one-pass-trains-and-scores/bad",
    "LK201/validation-loader-of-test-set/bad",
    "LK201/validation-loader-of-the-test-set/bad",
    "LK502/batches-from-one-stream/good",
    "LK502/date-ranges-overlap/bad",
    "LK502/drop-without-effect/bad",
    "LK502/fold-not-taken-out/bad",
    "LK502/full-slice/bad",
    "LK502/optimiser-step-in-evaluation/bad",
    "LK502/permutation-of-the-first-rows/bad",
    "LK502/training-set-of-two-named-parts/bad",
    "LK502/training-set-passed-for-validation/bad",
    "LK502/unknown-helper-cuts-rows/bad",
    "language/mask-by-a-function/bad",
    "language/sum-of-unknown-sets/bad",
    "language/sets-of-one-unknown-call/bad",
    "libraries/datasets/load_dataset-slice-of-whole/bad",
    "libraries/datasets/load_dataset-slices/bad",
    "libraries/datasets/select-ranges/bad",
    "libraries/keras/load_model-of-checkpoint/bad",
    "libraries/statsmodels/append/bad",
    "libraries/tensorflow/reshuffled-in-three/bad",
}
IDLE_STATEMENTS = [
    "pass",
    "unused = 1",
    "print('working')",
    "assert True",
    "if input():\n    pass",
    "for _unused in range(3):\n    pass",
    "try:\n    pass\nexcept OSError:\n    pass",
]
GENERATED_PROGRAMS = int(os.environ.get("FUZZ_EXAMPLES", 60))
IMPORTS = (ast.Import, ast.ImportFrom)


def names_decide(script: str) -> bool:
    held_by_lists = {entry.get("fixture") for entry in names.lists().values()}
    return script in NAMES_THAT_DECIDE or script.rpartition("/")[0] in held_by_lists


def speaks(name: str) -> bool:
    """Names are evidence where provenance cannot be: for a validation set, and for the entity of a loop."""
    return names.set_role(name) == "validation" or bool(names.entity_in_loop(name))


def rename_variables(source: str, random: Random) -> dict[str, str]:
    tree = ast.parse(source)
    variables = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assigned = {node.id for node in variables if isinstance(node.ctx, ast.Store)}
    # Parameters, fields and attributes are also spelled in places that are no variables.
    spelled = {getattr(node, field, None) for node in ast.walk(tree) for field in ("arg", "attr", "name", "asname")}
    chosen = sorted(name for name in assigned - spelled if not speaks(name))
    numbers = random.sample(range(1000), len(chosen))
    return {"main.py": replace_names(source, {name: f"v{n}" for name, n in zip(chosen, numbers, strict=True)})}


def replace_names(source: str, spellings: dict[str, str]) -> str:
    lines = source.encode().split(b"\n")
    found = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name) and node.id in spellings]
    for node in sorted(found, key=lambda node: node.col_offset, reverse=True):
        line = lines[node.lineno - 1]
        lines[node.lineno - 1] = line[: node.col_offset] + spellings[node.id].encode() + line[node.end_col_offset :]
    return b"\n".join(lines).decode()


def alias_imports(source: str, random: Random) -> dict[str, str]:
    spellings: dict[str, str] = {}
    rewritten = {}
    for node in (node for node in ast.parse(source).body if isinstance(node, IMPORTS)):
        statements = []
        for each in node.names:
            alias, used = f"lib{len(spellings)}", each.asname or each.name
            if isinstance(node, ast.ImportFrom):
                forms = [
                    (f"from {node.module} import {each.name} as {alias}", alias),
                    (f"import {node.module} as {alias}", f"{alias}.{each.name}"),
                ]
                statement, spellings[used] = random.choice(forms)
            elif "." in used:
                statement = f"import {used}"
            else:
                statement, spellings[used] = f"import {each.name} as {alias}", alias
            statements.append(statement)
        rewritten[node] = "; ".join(statements)
    lines = replace_names(source, spellings).split("\n")
    for node, text in reversed(rewritten.items()):
        lines[node.lineno - 1 : node.end_lineno] = [text]
    return {"main.py": "\n".join(lines)}


def top_level(source: str) -> list[tuple[ast.stmt, str]]:
    """Each top-level statement, with the lines that it takes up."""
    lines = source.splitlines(keepends=True)
    last_lines = {node.end_lineno: node for node in ast.parse(source).body}
    return [(last_lines[end], "".join(lines[start:end])) for start, end in pairwise([0, *last_lines])]


def bound_by(code: str) -> set[str]:
    symbols = symtable.symtable(code, "code", "exec").get_symbols()
    return {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}


def used_by(code: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def extract(source: str, random: Random) -> tuple[str, str, str]:
    """The imports, a function made of a run of statements, and the rest of the script, which calls it."""
    statements = top_level(source)
    imports = "".join(text for node, text in statements if isinstance(node, IMPORTS))
    rest = [(node, text) for node, text in statements if not isinstance(node, IMPORTS)]
    texts = [text for _, text in rest]
    # A function that stays behind reads the script's variables, and one that moves would read the helper's.
    definitions = [text for node, text in rest if isinstance(node, ast.FunctionDef | ast.ClassDef) or "lambda" in text]
    shared = used_by("".join(definitions))
    # Only a module has `__name__`, and only its constants are switches.
    fixed = [*definitions, *(text for text in texts if re.search(r"__name__|(?m:^\w+ = (?:True|False))", text))]
    movable = [text not in fixed and not bound_by(text) & shared for text in texts]
    runs = [(i, j) for i in range(len(texts)) for j in range(i + 1, len(texts) + 1) if all(movable[i:j])]
    if not runs:
        return imports, "def helper():\n    pass\n", "".join(texts)
    start, stop = random.choice(runs)
    before, moved, after = "".join(texts[:start]), "".join(texts[start:stop]), "".join(texts[stop:])
    given = ", ".join(sorted(used_by(moved) & bound_by(before)))
    returned = ", ".join(sorted(bound_by(moved) & used_by(after)))
    helper = f"def helper({given}):\n{indent(moved, '    ')}    return {returned}\n"
    return imports, helper, f"{before}{f'{returned} = ' if returned else ''}helper({given})\n{after}"


def move_into_function(source: str, random: Random) -> dict[str, str]:
    return {"main.py": "".join(extract(source, random))}


def move_into_module(source: str, random: Random) -> dict[str, str]:
    imports, helper, rest = extract(source, random)
    return {"main.py": f"{imports}from moved import helper\n{rest}", "moved.py": imports + helper}


def cut_into_cells(source: str, random: Random) -> dict[str, str]:
    cells = [{"cell_type": "code", "source": ""}]
    for _, text in top_level(source):
        cells[-1]["source"] += text
        if random.random() < 0.6:
            cells += [{"cell_type": "markdown", "source": "Notes"}] * random.randrange(2)
            cells.append({"cell_type": "code", "source": ""})
    return {"main.ipynb": json.dumps({"cells": cells})}


def swap_arms(source: str, random: Random) -> dict[str, str]:
    """Negate the test of each `if`, innermost first. Lines keep their text, and so the comment that numbers them."""
    lines = source.splitlines(keepends=True)

    def rewritten(start: int, stop: int, inner: list[ast.stmt]) -> str:
        pieces = []
        for node in (node for each in inner for node in outermost_branches(each)):
            pieces += [*lines[start : node.lineno - 1], swapped(node)]
            start = node.end_lineno
        return "".join([*pieces, *lines[start:stop]])

    def swapped(node: ast.If) -> str:
        margin = " " * node.col_offset
        body, orelse = (
            rewritten(first_line(arm[0]) - 1, arm[-1].end_lineno, arm) if arm else f"{margin}    pass\n"
            for arm in (node.body, node.orelse)
        )
        number = lines[node.lineno - 1].rpartition("# ")[2]
        return f"{margin}if not ({ast.unparse(node.test)}):  # {number}{orelse}{margin}else:\n{body}"

    def outermost_branches(node: ast.AST) -> Iterator[ast.If]:
        if isinstance(node, ast.If) and all(map(starts_line, [node, node.body[0], *node.orelse[:1]])):
            yield node
        else:
            for child in ast.iter_child_nodes(node):
                yield from outermost_branches(child)

    def starts_line(node: ast.stmt) -> bool:
        line = lines[node.lineno - 1]
        return not line[: node.col_offset].strip() and not line.lstrip().startswith("elif")

    return {"main.py": rewritten(0, len(lines), ast.parse(source).body)}


def first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])


def add_idle_statements(source: str, random: Random) -> dict[str, str]:
    lines = source.splitlines(keepends=True)
    margins = {
        first_line(node) - 1: " " * node.col_offset
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.stmt) and re.match(rf" {{{node.col_offset}}}(?!elif)\S", lines[node.lineno - 1])
    }
    for at in sorted(margins, reverse=True):
        if random.random() < 0.5:
            lines.insert(at, indent(f"{random.choice(IDLE_STATEMENTS)}\n", margins[at]))
    return {"main.py": "".join(lines)}


def reorder_definitions(source: str, random: Random) -> dict[str, str]:
    """Reverse each run of functions or methods. Those with decorators stay, since a decorator must come first."""
    lines = source.splitlines(keepends=True)
    tree = ast.parse(source)
    for block in [*(node for node in tree.body if isinstance(node, ast.ClassDef)), tree]:
        for is_movable, nodes in groupby(block.body, lambda x: isinstance(x, ast.FunctionDef) and not x.decorator_list):
            run = list(nodes)
            if is_movable and len({node.name for node in run}) == len(run):
                spans = pairwise([run[0].lineno - 1, *(node.end_lineno for node in run)])
                moved = [line for start, stop in reversed(list(spans)) for line in lines[start:stop]]
                lines[run[0].lineno - 1 : run[-1].end_lineno] = moved
    return {"main.py": "".join(lines)}


# Of the scripts that a rewrite changes, one in so many is tried.
REWRITES = {
    rename_variables: 8,
    alias_imports: 8,
    move_into_function: 8,
    move_into_module: 8,
    cut_into_cells: 8,
    add_idle_statements: 8,
    swap_arms: 1,
    reorder_definitions: 1,
}


def numbered(source: str) -> str:
    """Each line says which it was, wherever a rewrite puts it."""
    return "".join(f"{line}  # line {number}\n" for number, line in enumerate(source.splitlines(), 1))


def findings(project, files: dict[str, str]) -> list[tuple[str, str, str]]:
    return sorted(
        (
            load(Path(each.place.path)).line(each.place.line, each.place.cell).rpartition("# ")[2],
            each.code,
            each.severity,
        )
        for each in project.check(files)
    )


@pytest.mark.parametrize("rewrite", REWRITES, ids=lambda rewrite: rewrite.__name__)
def test_a_rewrite_keeps_the_findings(rewrite, project, scripts):
    changed, telling = [], 0
    for name, text in scripts.items():
        # Each script draws its own lot, so that a new fixture does not change which others are tried.
        if Random(name + rewrite.__name__).randrange(REWRITES[rewrite]):
            continue
        source = numbered(text)
        files = rewrite(source, Random(name))
        if files == {"main.py": source} or (rewrite is rename_variables and names_decide(name)):
            continue
        expected, got = findings(project, {"main.py": source}), findings(project, files)
        telling += bool(expected)
        if got != expected:
            changed.append(f"{name}: {expected} became {got} in\n{''.join(files.values())}")
    assert not changed, "\n".join(changed)
    assert telling >= 15


@pytest.fixture(scope="module")
def branching(project) -> dict[str, list[tuple[str, str, str]]]:
    """Generated programs, with their findings."""
    sources = [numbered(branching_program(Random(seed))) for seed in range(GENERATED_PROGRAMS)]
    found = {source: findings(project, {"main.py": source}) for source in sources}
    assert {"LK101", "LK103", "LK104", "LK502", "LK503"} <= {code for each in found.values() for _, code, _ in each}
    return found


def test_idle_statements_keep_the_findings_of_a_branching_program(project, branching):
    for source, expected in branching.items():
        assert findings(project, add_idle_statements(source, Random(source))) == expected, source


def test_swapping_arms_keeps_the_kinds_of_finding_of_a_branching_program(project, branching):
    """If two arms have the same fault and only one is reported, it is the first."""
    for source, expected in branching.items():
        got = findings(project, swap_arms(source, Random(source)))

        assert {each[1:] for each in got} == {each[1:] for each in expected}, source


def test_each_finding_of_a_branching_program_is_one_of_a_single_run(project, branching):
    for source, found in list(branching.items())[::2]:
        real = {each[:2] for run in single_runs(source) for each in findings(project, {"main.py": run})}

        assert {each[:2] for each in found} <= real, source
