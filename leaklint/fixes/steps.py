"""The steps that learn from rows: what each is made of, and how its output changes if it sees fewer."""

from collections.abc import Iterable
from functools import reduce
from itertools import dropwhile
from operator import or_
from typing import NamedTuple

import libcst as cst

from leaklint.facts.columns import SIBLINGS
from leaklint.fixes.bearing import asks_for_rows, is_seeded, takes_new_values
from leaklint.fixes.libraries import LEARNED, LISTS, SCALING_FUNCTIONS, TRANSFORMERS, Change, Transformer
from leaklint.fixes.lineage import RESAMPLES, SPLIT
from leaklint.fixes.moments import (
    call_of,
    class_name,
    constant,
    estimator_of,
    given,
    is_in_place,
    name_of,
    receiver,
    rows_in,
    short_name,
)
from leaklint.fixes.moving import Mover, is_lasting
from leaklint.fixes.program import Program
from leaklint.fixes.result import Unproved
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.syntax import operations
from leaklint.flow.domain.data import ColumnNames, distinct_of, has_rows
from leaklint.flow.domain.values import (
    NONE,
    Const,
    Estimator,
    External,
    Fitted,
    Function,
    Instance,
    Partial,
    Seq,
    Value,
    text_of,
)
from leaklint.flow.effects.pipelines import steps_of
from leaklint.flow.effects.settings import nested
from leaklint.flow.python.journal import Moment, alternatives
from leaklint.flow.python.syntax import targets_in

_BLOCKS = (cst.If, cst.Try, cst.With, cst.While, cst.Match, cst.IfExp)
_SCALERS: dict[object, str] = {("mean", "std"): "StandardScaler", ("min", "max", "min"): "MinMaxScaler"}
_NOUNS = {"Scaler": "scaler", "Imputer": "imputer", "Vectorizer": "vectorizer", "Select": "selector", "PCA": "pca"}


class Step(NamedTuple):
    fit: Moment
    rows: Moment
    labels: Moment | None
    kind: str  # the name of its class
    change: Change
    cross_fits: bool = False
    written: tuple[str, str] | None = None  # for a step without an estimator: the class to use, and its arguments

    @property
    def resamples(self) -> bool:
        return name_of(self.fit) in RESAMPLES

    @property
    def maker(self) -> Moment | None:
        """The expression that gives its estimator. A function such as `scale` has none."""
        return None if self.written else receiver(self.fit)

    @property
    def noun(self) -> str:
        return (
            "sampler" if self.resamples else next((x for word, x in _NOUNS.items() if word in self.kind), "transformer")
        )

    @property
    def is_repeatable(self) -> bool:
        estimator = estimator_of(self.maker)
        return not estimator or self.resamples or is_seeded(estimator)


def _check_generator(program: Program, fit: Moment, estimator: Estimator) -> None:
    """A fit on other rows, or at another time, leaves a generator in another state for whatever draws next."""
    for seed in (each.settings.get("random_state") for each in nested(estimator)):
        if seed and any(isinstance(x, External) or program.is_generator(x) for x in alternatives(seed)):
            program.refuse(fit, "{} shares a random generator, which would be left in another state")


def check_ratio(rewrite: Rewrite, step: Step, cut: Moment, splitter: Moment | None = None) -> None:
    """A sampler that aims at a ratio of the classes fails on rows that are past it, and any may miss a class."""
    sampler = estimator_of(step.maker) if step.resamples else None
    ratio = getattr(_strategy(sampler), "value", None) if sampler else None
    folds, strata = estimator_of(splitter), given(cut, None, "stratify")
    is_default = name_of(cut) not in (SPLIT, ".split") and (not splitter or type(constant(splitter)) is int)
    is_stratified = is_default or (folds and "Stratified" in class_name(folds)) or (strata and strata.rows)
    is_in_order = folds and class_name(folds) == "KFold" and "shuffle" not in folds.settings
    if sampler and not is_stratified and (is_in_order or (isinstance(ratio, float) and ratio < 1)):
        rewrite.program.refuse(
            cut, "{} is not stratified, so its training rows may lack the classes that the sampler needs"
        )


def _strategy(sampler: Estimator) -> Value:
    return sampler.settings.get("sampling_strategy") or next(iter(sampler.args.items), NONE)


def step_at(rewrite: Rewrite, fit: Moment) -> Step:
    program = rewrite.program
    name, rows, estimator = name_of(fit), rows_in(fit), estimator_of(receiver(fit))
    if rows and name.startswith("sklearn.") and (kind := SCALING_FUNCTIONS.get(short_name(fit))):
        program.plain_call(fit, 1, "X", "with_mean", "with_std", "feature_range", "quantile_range")
        if not _has_columns(program, fit, rows):
            program.refuse(fit, "{} may get a single column, which a scaler does not take")
        return Step(fit, rows, None, kind, TRANSFORMERS[kind].changes | LEARNED)
    if not rows or not estimator or name not in (".fit", ".fit_transform", *RESAMPLES):
        program.refuse(fit, "no template covers {}")
    program.plain_call(fit, 2, "X", "y", "raw_documents")
    _check_generator(program, fit, estimator)
    if not is_seeded(estimator):
        rewrite.proof.draws(fit)
    step = Step(fit, rows, given(fit, 1, "y"), class_name(estimator), LEARNED)
    if step.resamples and estimator.dotted.startswith("imblearn.") and step.labels:
        if not isinstance(_strategy(estimator), Const) or asks_for_rows(estimator):
            program.refuse(fit, "{} is told how many rows to make, which was worked out for all the rows")
        if any(name_of(program.origin(x)[0]) and not is_lasting(program, x) for x in (rows, step.labels)):
            program.refuse(fit, "{} may give another kind of container than it gets")
        if program.mentions("sample_indices_"):
            program.refuse(fit, "{} would number the training rows alone in `sample_indices_`")
        return step._replace(change=Change.NUMBERS | Change.ROWS)
    if "Vectorizer" in step.kind and not is_lasting(program, rows):
        program.refuse(rows, "{} may be an iterator, which cannot be split")
    for each in _parts(estimator):
        known = _transformer(program, fit, each)
        step = step._replace(change=step.change | known.changes, cross_fits=step.cross_fits or known.cross_fits)
    return step


def by_hand(rewrite: Rewrite, made: Moment) -> Step | None:
    """The transformer that does what `x.fillna(x.median())` or `(x - x.mean()) / x.std()` does."""
    parts = list(made.parts.values())
    if name_of(made) == ".fillna" and (rows := receiver(made)) and len(parts) == 2 + is_in_place(made):
        call = _statistic_of(rewrite, given(made, 0, "value"), rows)
        if call and (strategy := short_name(call).removeprefix("nan")) in ("mean", "median"):
            written = "sklearn.impute.SimpleImputer", f"strategy={rewrite.program.source(made).quoted(strategy)}"
            return Step(call, rows, None, "SimpleImputer", LEARNED, written=written)
    if [type(each.operator) for each in operations(made.node)] == [cst.Divide, cst.Subtract]:
        rows, offset, spread = parts
        is_range = [type(each.operator) for each in operations(spread.node)] == [cst.Subtract]
        calls = [_statistic_of(rewrite, x, rows) for x in (offset, *(spread.parts.values() if is_range else [spread]))]
        if calls[0] and (kind := _SCALERS.get(tuple(each and short_name(each) for each in calls))):
            change = TRANSFORMERS[kind].changes | LEARNED
            return Step(calls[0], rows, None, kind, change, written=(f"sklearn.preprocessing.{kind}", ""))
    return None


def _statistic_of(rewrite: Rewrite, figure: Moment | None, rows: Moment) -> Moment | None:
    """The call that made this figure, if that is to be fixed and sums up each column of these same rows."""
    call, lineage = rewrite.program.origin(figure)[0] if figure else None, rewrite.lineage
    own = rows_in(call) if call and call.node in rewrite.round.wanted else None
    if not call or not own or not figure or lineage.changes(figure.value) or not is_same(rewrite, own, rows):
        return None
    axis = given(call, 0 if receiver(call) else 1, "axis")
    settings = [each for each in (axis, given(call, None, "numeric_only")) if each]
    is_plain = len(call_of(call).args) == len(settings) + (not receiver(call))
    is_plain = is_plain and lineage.has_plain_numbers(own)
    is_frame = lineage.is_pandas(own) and receiver(call)
    return call if is_plain and (constant(axis) == 0 if axis else is_frame or lineage.is_column(own)) else None


def _parts(estimator: Estimator) -> list[Value]:
    """The transformers inside pipelines and column transformers. Texts and numbers there only name columns."""
    if estimator.model.does != "pipeline":
        return [estimator]
    if "selects" not in estimator.model.traits:
        inner = steps_of(estimator)
    else:
        listed = estimator.settings.get("transformers")
        entries = [x for each in (listed, *estimator.args.items) if isinstance(each, Seq) for x in _entries(each)]
        inner = [x.items[-2] if len(x.items) > 1 else x for x in entries] or [NONE, estimator.args]
        inner.append(estimator.settings.get("remainder", NONE))
    return [
        x
        for each in inner
        if not isinstance(each, Const)
        for x in (_parts(each) if isinstance(each, Estimator) else [each])
    ]


def _entries(listed: Seq) -> list[Seq]:
    """`[(name, transformer, columns), ...]`, or one `(transformer, columns)`."""
    is_list = all(isinstance(each, Seq) for each in listed.items) and not listed.open
    return [each for each in listed.items if isinstance(each, Seq)] if is_list else [listed]


def _transformer(program: Program, fit: Moment, made: Value) -> Transformer:
    """What is known of it, with the settings that it has."""
    known = TRANSFORMERS.get(class_name(made)) if isinstance(made, Estimator) else None
    if not known or not isinstance(made, Estimator):
        program.refuse(fit, "it is not known how {} treats rows that it was not fitted on")
    for key, setting in made.settings.items():
        if key not in known.settings and f"{key}={getattr(setting, 'value', '')}" not in known.settings:
            program.refuse(fit, f"with `{key}`, {{}} is not known to work on rows that it was not fitted on")
    if made.args.items[2:] or (made.args.items and not known.settings[0].isidentifier()):
        program.refuse(fit, "the settings of {} have no names")
    if asks_for_rows(made):
        program.refuse(fit, "a setting of {} may ask for more rows than the training part has")
    if class_name(made) in LISTS["closed_sets"] and not takes_new_values(made):
        program.refuse(fit, "without `handle_unknown`, {} fails on a value that only the held-out rows have")
    if not all(_is_for_any_rows(program, each, made) for inner in nested(made) for each in inner.given):
        program.refuse(fit, "a setting of {} may be made for these very rows")
    count = made.settings.get(known.counted_by) or next(iter(made.args.items), NONE)
    if class_name(made) == "QuantileTransformer" and program.mentions("inverse_transform"):
        program.refuse(fit, "{} would cut off held-out values, which its inverse cannot bring back")
    folds = made.settings.get("cv", NONE)
    if any(map(program.is_from_length, made.given)) or not isinstance(folds, Const | Estimator):
        program.refuse(fit, "a setting of {} was worked out from the number of rows")
    if text_of(made.settings.get("strategy")) in ("most_frequent", "constant"):
        return known._replace(changes=known.changes & ~Change.NOVEL)
    is_fixed = known.counted_by and isinstance(count, Const) and type(count.value) is int
    return known._replace(changes=known.changes & ~Change.WIDTH) if is_fixed else known


def _is_for_any_rows(program: Program, setting: Value, owner: Estimator) -> bool:
    if isinstance(setting, Function | Partial | Instance):
        # A vectorizer's functions get one text at a time, but would get some twice.
        return "Vectorizer" in class_name(owner) and _has_no_effects(program, setting)
    has_own_rows = has_rows(setting) and not isinstance(setting, ColumnNames) and not distinct_of(setting)
    return not has_own_rows and text_of(setting) != "precomputed"


def _has_no_effects(program: Program, function: Value) -> bool:
    """Whether it sets only its own variables, and adds only to its own lists."""
    if not isinstance(function, Function) or not function.file:
        return False
    source = program.source(function.file)
    for node in source.walk(function.node):
        is_call = isinstance(node, cst.Attribute) and node.attr.value in (*LISTS["list_methods"], "update")
        owner = getattr(node, "value", None) if is_call or source.is_stored_to(node) else None
        if isinstance(node, cst.Global | cst.Nonlocal) or (isinstance(owner, cst.Name) and not source.binder(owner)):
            return False
    return True


def _has_columns(program: Program, call: Moment, rows: Moment) -> bool:
    users = [(each.parent, each) for each in (call, *program.readers(call.value)) if each.parent]
    parts = [user for user, each in users if isinstance(user.node, cst.Subscript) and receiver(user) is each]
    users += [(each.parent, each) for part in parts for each in program.readers(part.value) if each.parent]
    is_features = any(
        (name_of(user) in (SPLIT, ".fit", ".predict", ".score") and given(user, 0, "X") is each)
        or (short_name(user) in LISTS["cross_validators"] and given(user, 1, "X") is each)
        or (name_of(user) == "pandas.DataFrame" and len(call_of(user).args) > 1)
        for user, each in users
    )
    is_listed = isinstance(rows.node, cst.Subscript) and any(type(x) is cst.List for x in rows.parts)
    is_rest = rows.columns.open and rows.columns.dropped - {SIBLINGS}  # all but the label
    return bool(is_features or is_listed or is_rest or len(rows.columns.named) > 1)


def constructor(rewrite: Rewrite, step: Step, at: Moment) -> str:
    """Code for the step's estimator, as it must be written at `at`."""
    if step.written:
        module, _, name = step.written[0].rpartition(".")
        return f"{rewrite.require(at, module, name)}({step.written[1]})"
    if step.maker:
        return Mover(rewrite, at).spell(step.maker)
    settings = [(each.keyword.value, step.fit[each.value]) for each in call_of(step.fit).args[1:] if each.keyword]
    spelled = ", ".join(f"{key}={Mover(rewrite, at).spell(value)}" for key, value in settings)
    rewrite.retired.add(short_name(step.fit))
    return f"{rewrite.require(at, 'sklearn.preprocessing', step.kind)}({spelled})"


def joint_change(steps: Iterable[Step]) -> Change:
    return reduce(or_, (step.change for step in steps))


class Link(NamedTuple):
    """A step, with the call that applies it to the rows that it was fitted on."""

    step: Step
    applied: Moment
    output: Moment  # the call, or what it is wrapped in
    is_dense: bool  # followed by `.toarray()`
    is_framed: bool  # wrapped in a data frame


def fit_behind(program: Program, applied: Moment) -> Moment | None:
    """The call that fitted the transformer which this call applies."""
    if name_of(applied) != ".transform":
        return applied
    state = applied.state.state if isinstance(applied.state, Fitted) else None
    return program.journal.at_site.get(state.site) if state else None


def unwrapped(rewrite: Rewrite, rows: Moment) -> list[Moment] | None:
    """The calls that made these rows, from the outermost wrapper to the first that is none. None if they changed."""
    program, calls = rewrite.program, []
    current: Moment | None = rows
    while current:
        made = program.origin(current)[0]
        if rewrite.lineage.changed_between(current.value, made.end, current.time):
            return None
        calls.append(made)
        current = rows_in(made) if _only_wraps(rewrite, made) else None
    return calls


def _only_wraps(rewrite: Rewrite, made: Moment) -> bool:
    """`columns` names those of an array, but picks those of a data frame."""
    inner = rows_in(made)
    if name_of(made) != "pandas.DataFrame" or not inner or not rewrite.lineage.same_rows_as(made):
        return name_of(made) == ".toarray"
    is_array = rewrite.lineage.container(inner) == "array"
    return len(made.parts) == 1 or (is_array and not given(made, 3, "dtype"))


def is_as_fitted(rewrite: Rewrite, step: Step, applied: Moment) -> bool:
    return not step.maker or not rewrite.lineage.changed_between(step.maker.value, step.fit.end, applied.time)


def chain_to(rewrite: Rewrite, rows: Moment) -> list[Link]:
    """The steps that made these rows, oldest first, back to the first one that is to be fixed."""
    # A step that is no fault in itself comes along only where it stands in the way of one that is.
    return list(dropwhile(lambda link: link.step.fit.node not in rewrite.round.wanted, whole_chain(rewrite, rows)))


def whole_chain(rewrite: Rewrite, rows: Moment) -> list[Link]:
    program, links, user = rewrite.program, list[Link](), rows
    while calls := unwrapped(rewrite, rows):
        applied, names = calls[-1], list(map(name_of, calls))
        fit = fit_behind(program, applied)
        is_step = names[-1] in (".transform", ".fit_transform", *RESAMPLES) or short_name(applied) in SCALING_FUNCTIONS
        step = None if is_step or is_in_place(applied) else by_hand(rewrite, applied)
        if not fit or not (is_step or (step and not rewrite.lineage.is_column(step.rows))):
            break
        is_framed = "pandas.DataFrame" in names or bool(step and rewrite.lineage.container(step.rows) != "array")
        try:
            step, own = (step, step.rows) if step else (step_at(rewrite, fit), rows_in(applied))
            check_always_runs(program, calls[0], user)
        except Unproved:
            if fit.node in rewrite.round.wanted:
                raise
            break
        if not own or not is_same(rewrite, own, step.rows) or not is_as_fitted(rewrite, step, applied):
            break
        links.append(Link(step, applied, calls[0], ".toarray" in names, is_framed))
        rows = step.rows
    return links[::-1]


def check_always_runs(program: Program, step: Moment, user: Moment) -> None:
    """A step under `if SCALE:` or `try:` must stay there, and so must code between them that does not run today."""
    source = program.source(step)
    around = set(program.source(user).ancestors(user.node))
    for block in source.ancestors(step.node):
        is_main = isinstance(block, cst.If) and "__name__" in source.parsed.code(block.test)
        if isinstance(block, _BLOCKS) and block not in around and not is_main:
            program.refuse(step, "{} stands in a block of its own, and may not run")
    for write in program.journal.stored.get(step.value, ()):
        if (place := program.unseen.read(write)) and step.file is user.file and not user.context.frame.function:
            first, at, last = ((x.cell or 0, x.line) for x in (source.place(step.node), place, source.place(user.node)))
            if first < at < last and source.document.line(place.line, place.cell).startswith((" ", "\t")):
                raise Unproved(f"code that was not followed may change `{write.variable[1]}`", place)


def before_steps(rewrite: Rewrite, rows: Moment, links: list[Link]) -> Moment | None:
    """What these rows were before the same fitted steps transformed them."""
    for link in reversed([each for each in links if not each.step.resamples]):
        calls = unwrapped(rewrite, rows)
        earlier = rows_in(calls[-1]) if calls and fit_behind(rewrite.program, calls[-1]) is link.step.fit else None
        if not earlier:
            return None
        rows = earlier
    return rows


def is_same(rewrite: Rewrite, one: Moment, other: Moment) -> bool:
    """Whether two expressions are sure to be equal."""
    if one.value is other.value:
        return not rewrite.lineage.changed_between(one.value, one.time, other.time)
    if (view := getattr(one.value, "view", None)) and view == getattr(other.value, "view", None):
        # `table.age` and `table["age"]`
        times = [rewrite.program.origin(each)[0].time for each in (one, other)]
        changes = rewrite.lineage.changed_between(view[0], min(times), max(one.time, other.time), view[1])
        is_one_statement = one.beside is other.beside
        return is_one_statement or not changes
    first, second = sorted((one, other), key=lambda each: each.time)
    mover = Mover(rewrite, first)
    return (code := mover.tried(second)) is not None and code == mover.tried(first)


def drop_unused(rewrite: Rewrite, links: list[Link], replaced: set[Moment], keep_comments: bool = True) -> list[str]:
    """Remove the statements of steps whose output nothing reads any more. Returns the comments that went."""
    program, comments = rewrite.program, []
    for link in (each for each in reversed(links) if each.output not in replaced):
        fit, maker = link.step.fit, link.step.maker
        state = [fit.state] if maker and fit.state and not link.step.resamples else []
        made = program.pieces(link.output)
        is_apart = fit.line is not link.output.line
        # Each fit in the statement goes with it, also one inside an argument.
        inside = [x.step for x in links if x.step.fit.line is link.output.line and not x.step.resamples]
        made += [each.fit.state for each in inside if each.maker and each.fit.state]
        if not _is_unused(rewrite, link.output, made, replaced):
            break
        if any(each.maker and _is_needed_fitted(rewrite, each.maker, each.fit) for each in inside):
            break
        is_needed = maker and not link.step.resamples and _is_needed_fitted(rewrite, maker, fit)
        comments += rewrite.remove(link.output, keep_comments)
        is_bare = type(program.parent(fit)) is cst.Expr
        is_new = maker and isinstance(maker.node, cst.Call)
        if is_apart and not is_needed and (is_bare or is_new) and _is_unused(rewrite, fit, state, replaced):
            rewrite.remove(fit)
    return comments


def _is_needed_fitted(rewrite: Rewrite, estimator: Moment, fit: Moment) -> bool:
    """Whether code may get at it other than through its readers."""
    indirect = rewrite.lineage.sharing.indirect_readers(estimator.value, fit.end)
    inner = nested(estimator.value)[1:] if isinstance(estimator.value, Estimator) else []
    indirect += [x for each in inner for x in rewrite.program.readers(each) if x.time > fit.end]
    return (
        bool(indirect) or any(map(rewrite.program.unseen.reads, inner)) or rewrite.program.unseen.reads(estimator.value)
    )


def _is_unused(rewrite: Rewrite, call: Moment, made: list[Value], replaced: set[Moment]) -> bool:
    """Whether the statement of this call does nothing but make these values, which nothing reads."""
    program, source = rewrite.program, rewrite.program.source(call)
    target, line = source.target_of(call.node), source.statement(call.node)
    names = list(targets_in(target)) if target else []
    if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1 or call.line is not line:
        return False
    if not (names or type(program.parent(call)) is cst.Expr) or not all(type(each) is cst.Name for each in names):
        return False
    readers = [each for value in made for each in program.readers(value) if each.line is not line]
    writes = [each for each in program.journal.written_by.get(line, ()) if each.variable[1] != "fitted"]
    return (
        all(each in replaced or each.line in rewrite.removed for each in readers)
        and not any(map(program.unseen.read, writes))
        and source.deleted.isdisjoint(each.variable[1] for each in writes)
        and len(program.passes(call)) == 1
        and not call.context.loops
    )
