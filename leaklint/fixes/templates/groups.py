"""A statistic of each group, from the training rows alone. It keeps its keys, so every lookup works as before."""

from collections.abc import Callable
from typing import NamedTuple

import libcst as cst

from leaklint.fixes.bearing import has_length
from leaklint.fixes.libraries import LEARNED, LISTS, NOTHING, Change
from leaklint.fixes.moments import (
    call_of,
    constant,
    given,
    last_part,
    name_of,
    names_columns,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.moving import is_pure
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.source import operand
from leaklint.flow.domain.values import Const, text_of
from leaklint.flow.python.journal import Moment


class Grouping(NamedTuple):
    """`table.groupby(key)[column].mean()`, or with `.transform(...)`."""

    call: Moment
    table: Moment
    groups: Moment
    column: Moment
    statistic: str
    fills: bool = False  # `.transform(lambda x: x.fillna(x.mean()))`


def grouping_at(rewrite: Rewrite, at: Moment) -> Grouping | None:
    program, fill = rewrite.program, at.parent
    call = fill.caller if fill and type(program.parent(fill)) is cst.Lambda else None
    if fill and call and name_of(call) == ".transform" and len(call.parts) == 2:
        own, statistic = program.text(rows_in(at) or at), short_name(at)
        is_fill = own.isidentifier() and "".join(program.text(fill).split()) == f"{own}.fillna({own}.{statistic}())"
        return _grouping(call, statistic, fills=True) if is_fill else None
    if name_of(at) in (".transform", ".agg") and len(at.parts) == 2:
        return _grouping(at, constant(given(at, 0)))
    return _grouping(at, short_name(at)) if len(at.parts) == 1 else None


def _grouping(call: Moment, statistic: object, fills: bool = False) -> Grouping | None:
    column = receiver(call)
    groups = receiver(column) if column and isinstance(column.node, cst.Subscript | cst.Attribute) else None
    table = receiver(groups) if groups and name_of(groups) == ".groupby" else None
    if not (column and groups and table and given(groups, 0, "by")) or len(call_of(groups).args) != 1:
        return None
    return Grouping(call, table, groups, column, str(statistic), fills) if statistic in LISTS["averages"] else None


def per_group(rewrite: Rewrite, found: Grouping, training_rows: Callable[[Moment, str], str]) -> tuple[Moment, str]:
    """A key that only the held-out rows have gets the figure of all the training rows, unless it had none."""
    program, (call, table, groups, column, statistic, _) = rewrite.program, found
    source, key = program.source(call), last_part(groups)
    if not all(is_pure(program, each) for each in (table, *list(column.parts.values())[1:], key)) or _is_for_each_row(
        rewrite, key
    ):
        program.refuse(groups, "{} would have to be computed twice, or for other rows")
    whole = operand(program.text(table))
    training = training_rows(table, whole)
    overall = f"{source.text(column.node, {groups.node: training})}.{statistic}()"
    named = column.node.attr.value if isinstance(column.node, cst.Attribute) else ""
    own = source.quoted(named) if named else program.text(last_part(column))
    if not named and not (isinstance(last_part(column).value, Const) or rewrite.lineage.is_column(column)):
        program.refuse(column, "{} may be several columns")
    filled = source.text(groups.node, {table.node: f"{whole}.dropna(subset=[{own}])"})
    links = [
        f"{source.text(column.node, {table.node: training})}.{statistic}()",
        f".reindex({filled}.size().index)",
        f".fillna({overall})",
    ]
    if name_of(call) != ".transform" and name_of(call.parent) != ".map":  # there a missing key gives a gap too
        links.append(f".reindex({program.text(groups)}.size().index)")
    stem = name if (name := column.columns.only_name or "").isidentifier() else "group"
    is_assigned = source.target_of(call.node) and name_of(call) != ".transform"
    figures = rewrite.chained(call, links, None if is_assigned else f"{stem}_{statistic}s")
    rewrite.proof.result(call, LEARNED | Change.NOVEL | (NOTHING if name_of(call) == ".transform" else Change.SUMMARY))
    return call, _for_each_row(rewrite, found, figures) if name_of(call) == ".transform" else figures


def _is_for_each_row(rewrite: Rewrite, key: Moment) -> bool:
    is_named = names_columns(key.value) and not getattr(key.value, "open", False)
    return not is_named and bool(key.rows or has_length(rewrite.program, key))


def _for_each_row(rewrite: Rewrite, found: Grouping, figures: str) -> str:
    program, call, table, key = rewrite.program, found.call, found.table, last_part(found.groups)
    source, keys, column = program.source(call), rewrite.lineage.listed(key.value), found.column.columns.only_name
    if not keys or not column or column in keys or cst.List in map(type, found.column.parts):
        program.refuse(call, "no template covers {}")
    if not table.columns.dropped.isdisjoint(keys) or program.mentions("index_col"):
        program.refuse(key, "{} may name the index, not a column")
    whole, name, by = operand(program.text(table)), source.quoted(column), program.text(key)
    if len(program.passes(call)) > 1:
        name = program.text(last_part(found.column)) if isinstance(found.column.node, cst.Subscript) else name
    if not text_of(key.value):
        mapped = f"{whole}[{by}].join({figures}, on={by})[{name}]"
    else:
        # A categorical key would give categories.
        mapped = f"{whole}[{by}].astype(object).map({figures})"
        is_unnamed = found.fills or isinstance(source.target_of(call.node), cst.Subscript)
        mapped += "" if is_unnamed or name_of(call.parent) == ".fillna" else f".rename({name})"
    return f"{whole}[{name}].fillna({mapped})" if found.fills else mapped
