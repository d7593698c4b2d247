"""Hand a cross-validation or a search the raw rows, and a pipeline of the steps and the model."""

from itertools import pairwise

import libcst as cst

from leaklint.checks.remedies import LearnFromTraining
from leaklint.fixes.libraries import LISTS, NOTHING, Change
from leaklint.fixes.lineage import DRAWS
from leaklint.fixes.moments import (
    class_name,
    estimator_of,
    given,
    name_of,
    receiver,
    short_name,
)
from leaklint.fixes.moving import keep
from leaklint.fixes.program import Program
from leaklint.fixes.rewrite import Rewrite
from leaklint.fixes.steps import (
    Link,
    chain_to,
    check_ratio,
    constructor,
    drop_unused,
    is_same,
    joint_change,
    whole_chain,
)
from leaklint.fixes.templates.columns import NOT_STRAIGHT, Columns, has_text_names
from leaklint.fixes.templates.search import adapt_search
from leaklint.flow.domain.values import Const, Estimator
from leaklint.flow.effects.settings import nested
from leaklint.flow.python.journal import Moment, alternatives

_SETTINGS = ("X", "y", "estimator", "cv", "scoring", "n_jobs", "verbose", "error_score", "return_train_score", "method")
_COMPOSITES = ("ColumnTransformer", "make_column_transformer", "Pipeline", "make_pipeline")
_CURVE_SETTINGS = ("train_sizes", "shuffle", "random_state")


class _Use:
    """A call that cross-validates: where its model, rows and labels are written."""

    def __init__(self, rewrite: Rewrite, call: Moment) -> None:
        program = rewrite.program
        self.call, self.search = call, _search_of(program, call)
        offset = 0 if self.search else 1
        program.plain_call(call, 2 + offset, *_SETTINGS, *_CURVE_SETTINGS, "groups")
        model, rows = given(self.search or call, 0, "estimator"), given(call, offset, "X")
        if not model or not rows:
            program.refuse(call, "no template covers {}")
        self.model, self.rows, self.labels = model, rows, given(call, offset + 1, "y")
        scoring = given(self.search or call, None, "scoring")
        if scoring and not _scores_predictions(program, scoring):
            program.refuse(scoring, "{} would be handed a pipeline in place of the model")
        if not self.search:
            self._lift(program)
        self.chain = self.links = chain_to(rewrite, self.rows)
        self.columns: Columns | None = None  # the steps before the chain, which overwrite columns

    def reach(self, rewrite: Rewrite, fit: Moment) -> None:
        """Go back until this step is among the links."""
        if fit in [link.step.fit for link in self.links]:
            return
        self.chain = whole_chain(rewrite, self.rows)
        self.columns = Columns(rewrite, self.chain[0].step.rows if self.chain else self.rows)
        if fit not in [step.fit for steps in self.columns.steps.values() for step in steps]:
            rewrite.program.refuse(self.rows, NOT_STRAIGHT)
        has_no_gaps = all(
            each.dotted.startswith("sklearn.") and not any(word in each.dotted for word in LISTS["gap_takers"])
            for each in self.models
        )
        has_no_gaps &= not rewrite.program.has_text("nan_euclidean")
        has_no_gaps &= bool(self.models) and not any("Imputer" in link.step.kind for link in self.chain)
        self.links = self.columns.links(self.model, has_no_gaps) + self.chain

    @property
    def models(self) -> list[Estimator]:
        return [x for each in alternatives(self.model.value) if isinstance(each, Estimator) for x in nested(each)]

    def _lift(self, program: Program) -> None:
        """A helper that only hands its parameters to the cross-validation gets the pipeline from its caller."""
        function, caller = self.call.context.frame.function, self.call.called_by()
        if not function or not caller or not isinstance(caller.node, cst.Call):
            return
        found = []
        for each in (self.model, self.rows, *([self.labels] if self.labels else ())):
            is_only_read = each.variable and program.journal.reads[each.variable] == [each]
            passed = [part for part in caller.parts.values() if part.value is each.value]
            if not is_only_read or each.variable in program.journal.writes or len(passed) != 1:
                return
            found += passed
        self.model, self.rows, self.labels = found[0], found[1], found[2] if self.labels else None


def _search_of(program: Program, call: Moment) -> Moment | None:
    """For `search.fit(...)`: where the search is made."""
    owner = receiver(call)
    estimator = estimator_of(owner)
    is_search = estimator and name_of(call) == ".fit" and class_name(estimator) in LISTS["searches"]
    return program.origin(owner)[0] if owner and is_search else None


def _scores_predictions(program: Program, scoring: Moment) -> bool:
    made = program.origin(scoring)[0]
    if isinstance(made.node, cst.List | cst.Tuple | cst.Dict):
        return all(_scores_predictions(program, each) for each in made.parts.values())
    return all(isinstance(each, Const) for each in alternatives(scoring.value)) or short_name(made) == "make_scorer"


def into_pipeline(rewrite: Rewrite, remedy: LearnFromTraining) -> bool:
    program, fit = rewrite.program, rewrite.program.at(remedy.steps[0])
    cuts = [program.at(cut) for cut in dict.fromkeys(each.cut for each in remedy.held_out if each.in_folds)]
    calls = [each for each in cuts if name_of(each) != ".split"]
    if not calls or name_of(fit) in DRAWS:
        return False
    for call in calls:
        if short_name(call) not in LISTS["cross_validators"] and not _search_of(program, call):
            program.refuse(call, "no template covers the folds of {}")
    rewrite.title = "Let a pipeline learn from the training rows of each fold"
    uses = [_Use(rewrite, call) for call in calls]
    for use in list(uses):
        others = [each for each in program.passes(use.call) if each not in calls]
        uses += [_Use(rewrite, each) for each in others if use.rows.parent is use.call]
    for use in uses:
        use.reach(rewrite, fit)
        if use.search and not set(program.passes(use.search)) <= {each.search for each in uses}:
            program.refuse(use.search, "{} also makes searches for other rows")
        _check(rewrite, use)
    replaced = {use.rows for use in uses} | {x.labels for x in uses if x.labels and _resamples(x.links)}
    fed = {use: adapt_search(rewrite, use.search, use.call, use.links) for use in uses if use.search}
    replaced.update(reader for pairs in fed.values() for reader, _ in pairs)
    for links in sorted({tuple(use.chain) for use in uses if not use.columns}, key=len, reverse=True):
        drop_unused(rewrite, list(links), replaced)
    for node in dict.fromkeys(use.model.node for use in uses):
        same = [use for use in uses if use.model.node is node]
        _write(rewrite, same, [use.rows for use in uses if use.links[0] == same[0].links[0]])
    for reader, raw in (pair for pairs in fed.values() for pair in pairs):
        rewrite.replace(reader, keep(rewrite, raw, [reader]))
    return True


def _resamples(links: list[Link]) -> bool:
    return any(link.step.resamples for link in links)


def _takes_array(model: Estimator) -> bool:
    """Whether it makes an array of numbers of a data frame anyway, with the same checks as a transformer."""
    return model.dotted.startswith("sklearn.") and "HistGradient" not in model.dotted and model.model.does != "pipeline"


def _check(rewrite: Rewrite, use: _Use) -> None:
    program, labels = rewrite.program, use.labels
    for link in reversed(use.links):
        step = link.step
        if step.resamples and labels and labels.value is program.pieces(link.applied)[1]:
            if rewrite.lineage.changed_between(labels.value, link.applied.end, labels.time):
                program.refuse(labels, "{} is changed after the resampling")
            labels = step.labels
        elif step.labels and not (labels and is_same(rewrite, labels, step.labels)):
            program.refuse(step.labels, "{} may not be the labels that the cross-validation gets")
        check_ratio(rewrite, step, use.call, given(use.search or use.call, None, "cv"))
        if short_name(use.call) == "learning_curve" and step.noun not in ("scaler", "imputer", "vectorizer"):
            program.refuse(step.fit, "{} may need more rows than the curve starts with")
    change = joint_change(link.step for link in use.links)
    # An imputer drops a column without values, which `fillna` keeps.
    change |= Change.COLUMNS if any(x.step.written and x.step.noun == "imputer" for x in use.links) else NOTHING
    rewrite.proof.suits(use.call, use.model, change & ~Change.ROWS)
    for link, later in pairwise(use.links):
        if later.step.maker:
            rewrite.proof.suits(later.step.fit, later.step.maker, link.step.change & ~Change.ROWS)
        if link.is_framed and later.step.kind in _COMPOSITES:
            program.refuse(later.step.fit, "{} may pick columns by name, and would get an array")
    is_framed = next((link.is_framed for link in reversed(use.links) if not link.step.resamples), False)
    is_boosted = all(each.dotted.startswith("xgboost.") for each in use.models) and not program.mentions(
        "enable_categorical"
    )
    is_plain = all(map(_takes_array, use.models)) or (is_boosted and has_text_names(rewrite, use.links[0].step.rows))
    if is_framed and not (use.models and is_plain):
        program.refuse(use.model, "{} may need the names or types of the columns, and would get an array")
    rewrite.proof.result(use.call, Change.NUMBERS)
    if _resamples(use.links):
        if any("ipeline" in link.step.kind for link in use.links):
            program.refuse(use.call, "{} would need a pipeline within an imbalanced-learn one, which that refuses")
        folds = given(use.search or use.call, None, "cv")
        if given(use.call, None, "groups") or (folds and not isinstance(folds.value, Const | Estimator)):
            program.refuse(folds or use.call, "{} was worked out from the resampled rows")
        rewrite.proof.result(use.call, Change.ROWS if short_name(use.call) == "cross_val_predict" else Change.NUMBERS)
        if isinstance(getattr(given(use.call, None, "train_sizes"), "node", None), cst.List):
            program.refuse(use.call, "{} may count rows, of which there would be fewer")


def _write(rewrite: Rewrite, same: list[_Use], readers: list[Moment]) -> None:
    """`same` are the passes through one piece of code."""
    program, use = rewrite.program, same[0]
    program.agreed(
        use.call,
        (repr([link.step.fit.node is x.step.fit.node for link in use.links for x in each.links]) for each in same),
    )
    code = program.agreed(use.call, (_pipeline(rewrite, each) for each in same))
    rewrite.spell_out(use.model, code, "pipeline")
    first = use.links[0]
    is_inline = first.output is use.rows
    if use.columns:
        rewrite.replace(use.rows, program.agreed(use.call, (x.columns.raw([x.rows]) for x in same if x.columns)))
    else:
        rewrite.replace(
            use.rows, program.text(first.step.rows) if is_inline else keep(rewrite, first.step.rows, readers)
        )
    labels = next((link.step.labels for link in use.links if link.step.resamples), None)
    if labels and use.labels:
        rewrite.replace(use.labels, keep(rewrite, labels, readers))


def _pipeline(rewrite: Rewrite, use: _Use) -> str:
    at, source = use.model, rewrite.program.source(use.model)
    steps = []
    for link in use.links:
        steps.append((link.step.noun, constructor(rewrite, link.step, at)))
        if link.is_dense:
            wrapper = rewrite.require(at, "sklearn.preprocessing", "FunctionTransformer")
            caller = rewrite.require(at, "operator", "methodcaller")
            steps.append(("dense", f"{wrapper}({caller}({source.quoted('toarray')}))"))
    steps.append(("model", rewrite.program.text(at)))
    module, prefix = ("imblearn.pipeline", "imb") if _resamples(use.links) else ("sklearn.pipeline", "sk")
    if not use.search:
        function = rewrite.require(at, module, "make_pipeline", f"{prefix}_make_pipeline")
        return f"{function}({', '.join(code for _, code in steps)})"
    nouns = [noun for noun, _ in steps]
    names = [f"{noun}_{index + 1}" if nouns.count(noun) > 1 else noun for index, noun in enumerate(nouns)]
    pairs = [f"({source.quoted(name)}, {code})" for name, (_, code) in zip(names, steps, strict=True)]
    return f"{rewrite.require(at, module, 'Pipeline', f'{prefix.title()}Pipeline')}([{', '.join(pairs)}])"
