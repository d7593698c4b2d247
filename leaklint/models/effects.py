"""The schema of each effect: the roles that its arguments may have, and its traits. `docs/models.md` explains them."""

from typing import NamedTuple


class Schema(NamedTuple):
    roles: str = ""
    traits: str = ""


# Any call may name its data, and may put its result in the place of that data.
ALWAYS_ALLOWED = Schema("data in-place", "in-place")
_FITTING = "target validation validation-share formula start"
_MODEL = "baseline unsupervised keeps-weights network forecasts keeps-best stops-on-any self-validates"

SCHEMAS = {
    "stub": Schema("", "object registers of-classes fits"),
    "ignore": Schema(),
    "report": Schema("", "logs tracks plots"),
    "same": Schema("", "of-networks"),
    # Files
    "path": Schema("", "flat parent name"),
    "list-files": Schema(),
    "load": Schema(
        "path columns only index subset part is-train seed shuffle function",
        "bundle named-parts pairs with-labels fresh one-folder by-time",
    ),
    "save": Schema("path suffix", "named-parts"),
    "open-recording": Schema(),
    "cut-recording": Schema(),
    "draw": Schema("", "plots"),
    "copy-record": Schema(),
    "save-record": Schema("path", "drawn copies"),
    # Settings
    "read-config": Schema("path", "toml json ini interpolates bundle"),
    "compose-config": Schema("path name arguments"),
    "merge-config": Schema(),
    "instantiate": Schema(),
    "locate": Schema("", "imports"),
    "option": Schema("key default type", "flag several unnamed"),
    "parse-options": Schema("defaults arguments"),
    "command": Schema("function"),
    "arguments": Schema(),
    "environment": Schema("key default"),
    # Values
    "keep": Schema(
        "columns axis", "renumbers dates list transposes unwraps copies running expands within-row reshapes"
    ),
    "mix": Schema("", "distance"),
    "fill": Schema("value"),
    "frame": Schema("columns"),
    "apply": Schema("function axis arguments options", "keeps-row broadcasts may-expand"),
    "expression": Schema("value", "filters"),
    "size": Schema("", "axes"),
    # Columns
    "blur": Schema("with-types without-types", "collapses expands"),
    "column": Schema("", "except"),
    "column-names": Schema("", "features-only"),
    "assign": Schema("", "only"),
    "drop": Schema("columns labels index axis"),
    "rename": Schema("columns value"),
    # Rows
    "indexer": Schema(),
    "row-labels": Schema("key", "keeps-column"),
    "positions": Schema("", "where bundle"),
    "subset": Schema("", "best"),
    "filter": Schema("function columns"),
    "take": Schema("index axis", "pieces"),
    "slice": Schema("start size other", "last"),
    "next-piece": Schema("", "bundle"),
    "member": Schema("other", "inverted missing"),
    "unique": Schema("key", "keeps-row picks ranks"),
    "sort": Schema("key ascending descending"),
    "shuffle": Schema("", "bundle population"),
    "sample": Schema("seed size share replace", "bundle population"),
    "random": Schema("", "shuffles"),
    "batches": Schema("index subset"),
    "dataset": Schema("target groups"),
    "declare": Schema("subset", "mask"),
    "concat": Schema("other axis", "sideways flat stacks list"),
    "merge": Schema("other key", "anti picks expands keeps-left to-many looks-ahead"),
    # Statistics and series
    "statistic": Schema("axis key", "relates supervised keeps-row picks of-arguments collapses"),
    "fit-transform": Schema("axis value", "supervised vocabulary bundle"),
    "bin": Schema("size", "quantiles bundle"),
    "count": Schema("", "frequencies"),
    "pick": Schema("axis key", "orders"),
    "group": Schema("key", "by-time keeps-row sums"),
    "shift": Schema("periods center axis", "keeps-row"),
    "rolling": Schema("periods center axis", "flat excludes-row"),
    "windows": Schema("periods center start stop"),
    "look-ahead": Schema("axis", "implies-order fills"),
    "decompose": Schema("axis size", "bundle flat"),
    # Splits
    "split": Schema(
        "target seed size share shuffle stratify sizes", "grouped ordered named-parts views seeded-globally"
    ),
    "seed": Schema(),
    "splitter": Schema("seed shuffle size gap", "folds grouped ordered"),
    "folds": Schema("groups"),
    "cross-validate": Schema("model target cv groups", "returns-predictions ordered"),
    # Library objects
    "transformer": Schema(
        "cv value function",
        "supervised selects keeps-all vocabulary stateless self-validates prefit reads-labels uncentred unscaled "
        "embeds-only lags",
    ),
    "model": Schema(f"{_FITTING} model path", f"{_MODEL} selects prefit own-folds semi-supervised restarts"),
    "pipeline": Schema("steps", "selects"),
    "adopt": Schema("", _MODEL),
    "search": Schema("model cv"),
    "sampler": Schema("", "copies thins"),
    "options": Schema("monitor when subset path", "stops checkpoints looks-ahead"),
    "clone": Schema("", "keeps-weights frozen"),
    "configure": Schema("model path", "resets in-sight saves"),
    "state": Schema("", "winner steps score parts output weights trainable selection"),
    "fit": Schema(f"{_FITTING} model groups", "keeps-weights lists-sets"),
    "train": Schema(f"{_FITTING} options", _MODEL),
    "backward": Schema("", "updates waits"),
    "solve": Schema("target"),
    "product": Schema(),
    "transform": Schema("model target", "fits undoes"),
    "resample": Schema("model target"),
    "predict": Schema("model target", "fits stages"),
    "score": Schema("model target", "returns-predictions"),
    "metric": Schema("", "curve"),
    "tune": Schema("function arguments value"),
}
