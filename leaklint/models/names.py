"""What names suggest, by the lists in `names.toml`."""

import re
import tomllib
from functools import cache, lru_cache

from leaklint.facts.rows import SetRole
from leaklint.models import FOLDER

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ROLE_WORD = re.compile("train(ing)?|test(ing)?|eval|valid(ation|ate)?(?!ata|f)|vali?|dev")
_ROLES: dict[SetRole, str] = {"train": "training-set", "validation": "validation-set", "test": "test-set"}


@cache
def lists() -> dict[str, dict[str, str]]:
    return tomllib.loads((FOLDER / "names.toml").read_text("utf-8"))


@cache
def listed(key: str) -> frozenset[str]:
    return frozenset(lists()[key]["words"].split())


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=8192)
def matches(key: str, name: str | None) -> bool:
    """Whether the name fits the list's pattern, or has one of its words."""
    if pattern := lists()[key].get("pattern"):
        return bool(name and re.search(pattern, name, re.IGNORECASE))
    return not listed(key).isdisjoint(words(name or ""))


@lru_cache(maxsize=4096)
def set_role(name: str | None) -> SetRole | None:
    found = [role for role, key in _ROLES.items() if any(matches(key, word) for word in words(name or ""))]
    return found[0] if len(found) == 1 else None


def path_role(path: str) -> SetRole | None:
    """The role in the file's name, or else in its folder's."""
    pieces = path.replace("\\", "/").rstrip("/").split("/")
    return set_role(pieces[-1]) or (set_role(pieces[-2]) if len(pieces) > 1 and len(words(pieces[-2])) == 1 else None)


def _entity_stem(name: str) -> str:
    """`patient` for `PatientIDs` and for `patient_unit_nbr`."""
    found = [word for word in words(name) if word not in listed("identifiers")]
    stems = [word if word in listed("subjects") else re.sub(r"(ids?|s)$", "", word) for word in found]
    return stems[0] if stems and set(stems[1:]) <= listed("bare-entities") else ""


@lru_cache(maxsize=4096)
def is_subject(name: str) -> bool:
    """Whether the name identifies something that a model must not know, in any task."""
    stem = _entity_stem(name)
    return stem in listed("subjects") and (stem not in listed("ambiguous-subjects") or len(words(name)) > 1)


@lru_cache(maxsize=4096)
def is_entity(name: str) -> bool:
    """Whether the name identifies something that a model must not know, in some tasks."""
    stem = _entity_stem(name)
    named_as_id = len(words(name)) > 1 or name.lower().endswith("id") or stem in listed("bare-entities")
    return is_subject(name) or (stem in listed("entities") and named_as_id)


def is_wearer(name: str, with_id: bool = False) -> bool:
    return is_entity(name) and _entity_stem(name) in listed("wearers") and (with_id or len(words(name)) == 1)


def entity_in_loop(name: str) -> str | None:
    """The entity that a loop variable such as `patient_dir` goes through."""
    stem = [word for word in words(name) if word not in listed("containers")]
    return "_".join(stem) if stem and (is_subject("_".join(stem)) or stem[0] in listed("wearers")) else None


def entity_in_path(piece: str) -> str | None:
    return next((word for word in words(piece)[:1] if word in listed("subjects") | listed("subject-files")), None)


def is_visit(name: str) -> bool:
    found = words(name)
    return bool(found) and found[0] in listed("visits") and set(found[1:]) <= listed("identifiers") | listed("times")


def is_sample(name: str) -> bool:
    return is_visit(name) or not listed("samples").isdisjoint(words(name)[:1])


def is_time(name: str) -> bool:
    return not listed("times").isdisjoint(words(name)[-1:]) and not matches("not-times", name)


def is_clock(name: str) -> bool:
    return len(words(name)) < 3 and not listed("clocks").isdisjoint(words(name)[-1:]) and not matches("not-times", name)


def is_regression(kind: str, loss: str) -> bool:
    return matches("regressors", kind) or matches("regression-losses", loss)


def suggests_rows(name: str | None) -> bool:
    return matches("row-keys", name) and not re.search("col|feat", name or "", re.IGNORECASE)


def suggests_columns(name: str | None) -> bool:
    return matches("column-keys", name) and not suggests_rows(name)


def without_role(name: str) -> tuple[str, ...]:
    """`("data",)` for `train_data`, and `("set",)` for `testset`."""
    rests = (_ROLE_WORD.sub("", word) if set_role(word) else word for word in words(name))
    return (*filter(None, rests), *re.findall(r"\d+", name))
