"""Every use of LibCST's private parts. The dependency is capped at the version that these are tested on."""

import libcst as cst
from libcst._nodes.internal import CodegenState

_VALIDATE = cst.CSTNode.__post_init__
# LibCST spells out in Python that a node is equal only to itself. Nodes are the keys of many tables here.
setattr(cst.CSTNode, "__hash__", object.__hash__)  # noqa: B010


def parse_unvalidated(text: str) -> cst.Module:
    """LibCST checks each new node for the mistakes of code that builds trees by hand: a fifth of a parse."""
    setattr(cst.CSTNode, "__post_init__", tuple)  # noqa: B010 - `tuple` is the cheapest call that does nothing
    try:
        return cst.parse_module(text)
    finally:
        setattr(cst.CSTNode, "__post_init__", _VALIDATE)  # noqa: B010


def tokens_and_spans(statement: cst.CSTNode, indent: str) -> tuple[list[str], dict[cst.CSTNode, tuple[int, int]]]:
    """The code of a statement, and for each node in it the first of its tokens and the one after its last."""
    recorder = _Recorder(indent)
    statement._codegen(recorder)
    return recorder.tokens, recorder.spans


class _Recorder(CodegenState):
    """Notes the tokens that each node spans. LibCST's own provider counts lines for every token."""

    def __init__(self, indent: str) -> None:
        super().__init__(default_indent=indent, default_newline="\n")
        self.spans: dict[cst.CSTNode, tuple[int, int]] = {}
        self.starts: list[int] = []
        self.open: list[tuple[cst.CSTNode, int, cst.CSTNode | None, cst.CSTNode | None]] = []

    def before_codegen(self, node: cst.CSTNode) -> None:
        self.starts.append(len(self.tokens))

    def after_codegen(self, node: cst.CSTNode) -> None:
        self.spans.setdefault(node, (self.starts.pop(), len(self.tokens)))

    def record_syntactic_position(  # type: ignore[override]
        self, node: cst.CSTNode, *, start_node: cst.CSTNode | None = None, end_node: cst.CSTNode | None = None
    ) -> "_Recorder":
        self.open.append((node, len(self.tokens), start_node, end_node))
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            node, start, first, last = self.open.pop()
            self.spans[node] = (
                self.spans[first][0] if first else start,
                self.spans[last][1] if last else len(self.tokens),
            )
