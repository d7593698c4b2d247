"""What a trace says about the data: the roles of its sets, its columns and keys, and where its filters were made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import Literal, TypeVar

from leaklint.config import Config
from leaklint.facts.marks import HOLE
from leaklint.facts.placeholders import PLACEHOLDER
from leaklint.facts.rows import Filter, Part, Rows, SetRole, Source, Split, Where, sources
from leaklint.facts.sites import Fact, Loop, Site
from leaklint.facts.trace import (
    Applied,
    ColumnSeen,
    Drawn,
    FilesPerPass,
    FilterMade,
    KeyUsed,
    LoadedFrom,
    Named,
    Ordered,
    SplitByKey,
    UniqueKey,
    WrongSet,
)
from leaklint.models import names

OfSource = TypeVar("OfSource", ColumnSeen, KeyUsed, LoadedFrom, Ordered, UniqueKey)
ColumnKind = Literal["time_columns", "group_columns", "post_outcome_columns", "known_ahead_columns"]
# For wording only: a message calls a set by its features or its loader.
_NO_NAMES_OF_SETS = frozenset(("label", "labels", "pred", "preds", "mask", "ids"))


class Evidence:
    def __init__(self, facts: Iterable[Fact], config: Config) -> None:
        self.config = config
        self.roles: dict[Part, set[SetRole]] = {}
        self.names: dict[Rows, str] = {}
        self.role_names: dict[tuple[Rows, SetRole | None], str] = {}
        self.filters: dict[Filter, FilterMade] = {}
        self.draws: dict[Hashable, Split] = {}
        self.by_key: set[Split] = set()
        self.applied: set[Site] = set()
        self.served: list[WrongSet] = []
        self.files: defaultdict[Loop, list[FilesPerPass]] = defaultdict(list)
        self._of_source: defaultdict[Source, list[Fact]] = defaultdict(list)
        self._depths: dict[tuple[Part, SetRole], int] = {}  # how many calls deep a part first got a role
        self._declared: set[Part] = set()
        asked: list[Named] = []
        for fact in facts:
            if isinstance(fact, Named) and fact.how == "argument":
                asked.append(fact)
            elif isinstance(fact, ColumnSeen | KeyUsed | LoadedFrom | Ordered | UniqueKey):
                self._of_source[fact.source].append(fact)
            elif isinstance(fact, Named):
                self._name(fact)
            elif isinstance(fact, FilterMade):
                self.filters[fact.filter] = fact
            elif isinstance(fact, Drawn):
                self.draws[fact.subject] = fact.split
            elif isinstance(fact, SplitByKey):
                self.by_key.add(fact.split)
            elif isinstance(fact, Applied):
                self.applied.add(fact.site)
            elif isinstance(fact, WrongSet):
                self.served.append(fact)
            elif isinstance(fact, FilesPerPass):
                self.files[fact.loop].append(fact)
        self._trust_callers()
        # `val_set = build(train=False)` often only turns off augmentation, so what the program calls it comes first.
        for named in asked:
            self.roles |= {part: {named.role} for part in named.rows if named.role and part not in self.roles}

    def _name(self, named: Named) -> None:
        if named.name and named.how == "variable" and _NO_NAMES_OF_SETS.isdisjoint(names.words(named.name)):
            self.role_names.setdefault((named.rows, named.role), named.name)
            # A helper's local variable says nothing to the user, unless it names a set.
            if named.role or not named.depth:
                self.names.setdefault(named.rows, named.name)
        # Splitters call every held-out fold "test", so the name of an index does not make it the test set.
        for part in named.rows if named.role and (named.role, named.how) != ("test", "fold index") else ():
            if named.how == "declared":
                self._declared.add(part)
            if named.role:
                self._depths.setdefault((part, named.role), named.depth)
            # A helper calls whatever it scores `X_test`. Its caller knows better.
            if named.role == "test" and self._depths.get((part, "validation"), named.depth) < named.depth:
                continue
            if named.role and (named.how != "parameter" or (named.role == "test" and part not in self.roles)):
                self.roles.setdefault(part, set()).add(named.role)

    def _trust_callers(self) -> None:
        """A helper that splits returns `train, test`, whatever for. Its caller says that these are validation rows."""
        for part, roles in self.roles.items():
            is_cut = part.filters and part.source.role != "test" and part not in self._declared
            is_renamed = roles == {"validation", "test"} and is_cut
            if is_renamed and self._depths[part, "validation"] < self._depths[part, "test"]:
                roles.remove("test")

    def role(self, rows: Rows) -> SetRole | None:
        found = {self._role(part) for part in rows}
        return found.pop() if len(found) == 1 else None

    def first_role(self, rows: Rows) -> SetRole | None:
        """The role of their file, or else the first that the program gives them."""
        found = {part.source.role if not part.filters else None for part in rows}
        if None in found:
            found = {next((role for named, role in self._depths if named == part), None) for part in rows}
        return found.pop() if len(found) == 1 else None

    def _role(self, part: Part) -> SetRole | None:
        """The role of the smallest named set around `part`. A set that was ever the test set stays it."""
        if part not in self.roles:
            # `table[table["split"] == "test"]`
            tags = [x.value for x in part.filters if isinstance(x, Where) and x.comparison == "==" and x.holds]
            tagged = {role for tag in tags if isinstance(tag, str) and (role := names.set_role(tag))}
            part = self._named_around(part)
            if len(tagged) == 1 and not (tagged == {"train"} and "validation" in self.roles.get(part, ())):
                return tagged.pop()
        if part not in self.roles or (not part.filters and part.source.role):
            return part.source.role
        return next(role for role in ("test", "validation", "train") if role in self.roles[part])

    def _named_around(self, part: Part) -> Part:
        around = [other for other in self.roles if other.source is part.source and other.filters <= part.filters]
        return max(around, key=lambda other: len(other.filters), default=part)

    def has_every_role(self, rows: Rows) -> bool:
        """No program trains, validates and tests on the very same rows. The step that parts them was lost."""
        return all(len(self.roles.get(self._named_around(part), ())) == 3 for part in rows)

    def is_called_test_by_caller(self, rows: Rows) -> bool:
        """Whether the code that names the training set calls these rows the test set, and not only a helper does."""
        top = min((depth for (_, role), depth in self._depths.items() if role == "train"), default=0)
        return all(self._depths.get((part, "test"), top + 1) <= top for part in rows)

    def is_called_both(self, rows: Rows) -> bool:
        """Whether the program calls some of these rows both the training set and a held-out set."""
        return any("train" in roles and len(roles) > 1 for part in rows if (roles := self.roles.get(part)))

    def is_renamed_test_by_helper(self, rows: Rows, is_all_helper: bool) -> bool:
        """Whether only a helper calls these rows the test set, and they had another role before."""
        for part in [each for each in rows if "test" in self.roles.get(each, ())]:
            depth = self._depths.get((part, "test"), 0)
            first = next((role for named, role in self._depths if named == part and role != "train"), None)
            is_far_from_training = self._depths.get((part, "train"), depth) + 1 < depth
            if is_far_from_training or (first == "validation" and (depth or is_all_helper)):
                return True
        return False

    def about(self, source: Source, kind: type[OfSource]) -> list[OfSource]:
        return [fact for fact in self._of_source[source] if isinstance(fact, kind)]

    def columns(self, rows: Rows, original: bool = False) -> dict[str, Site]:
        """The columns that the program names, and where it first does. It did not make the `original` ones."""
        seen = [each for source in sources(rows) for each in self.about(source, ColumnSeen)]
        seen.sort(key=lambda each: -each.site.time)
        return {each.what: each.site for each in seen if not (original and each.added)}

    def is_in_other_file(self, column: str, rows: Rows) -> bool:
        """Whether a file beside those of these rows, and no set of its own, has a column of this name."""
        others = (x for x in self._of_source.keys() - sources(rows) if x.kind == "loaded" and not x.role)
        return any(seen.what == column and not seen.added for x in others for seen in self.about(x, ColumnSeen))

    def is_dated(self, source: Source, as_index: bool = False) -> bool:
        """Whether its rows are sorted, resampled or indexed by time."""
        orders = [each for each in self.about(source, Ordered) if each.as_index or not as_index]
        inherited = not as_index and source.kind == "aggregate" and any(map(self.is_dated, source.parents))
        return inherited or any(not each.what or names.is_time(each.what) for each in orders)

    def name(self, rows: Rows, own: str | None) -> str | None:
        """What to call these rows: by the variable at hand, unless another says better which set they are."""
        better = self.role_names.get((rows, self.role(rows))) if self.role(rows) and not names.set_role(own) else None
        return better or own or self.names.get(rows)

    def data_sets(self, source: Source) -> dict[str, Site]:
        """The config's data sets that this source was loaded from, each with where it was."""
        files = [(source.path, source.site), *((each.what, each.site) for each in self.about(source, LoadedFrom))]
        return {key: site for key in self.config.data for path, site in files if site and _is_file(key, path)}

    def declared(self, rows: Rows, kind: ColumnKind) -> dict[str, Site]:
        """The columns of one kind that the config declares for these rows, each with where the program meets it."""
        named = self.columns(rows) if self.config.data or getattr(self.config, kind) else {}
        loads = [pair for source in sources(rows) for pair in self.data_sets(source).items()]
        own = {name: named.get(name, site) for key, site in loads for name in getattr(self.config.data[key], kind)}
        return {name: named[name] for name in getattr(self.config, kind) if name in named} | dict(sorted(own.items()))


def _is_file(pattern: str, path: str) -> bool:
    """Scripts run from any folder, so the two are compared from their ends, as far as both are known."""
    wanted, pieces = (
        text.replace("\\", "/").rstrip("/").split("/")[::-1] for text in (pattern, PLACEHOLDER.sub(HOLE, path))
    )
    known = list(takewhile(lambda piece: piece.strip(f"{HOLE}."), pieces))
    return bool(known) and all(
        fnmatchcase(piece.lstrip(HOLE), part) for piece, part in zip(known, wanted, strict=False)
    )
