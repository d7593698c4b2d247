"""Paths: what pathlib makes of them, and when two of them name one file."""

from __future__ import annotations

import posixpath
import re
from pathlib import Path

from leaklint.facts.marks import HOLE
from leaklint.facts.placeholders import PLACEHOLDER
from leaklint.flow.domain.options import key_in, last_key, origin
from leaklint.flow.domain.texts import rewritten
from leaklint.flow.domain.values import Const, Seq, Value
from leaklint.models import names

# The folders above `__file__` are placeholders, since a script's own folder gives its data no role.
_FOLDER = "folder"
_ROOT = f"<{origin(_FOLDER)}.>"
_MOST_PARENTS = 6


def path_of_module(file: Path, root: Path) -> Const:
    if not file.is_relative_to(root):
        return Const(f"{HOLE}/{HOLE}")
    folders = [f"<{key_in(origin(_FOLDER), name)}>" for name in file.relative_to(root).parts[:-1]]
    return Const("/".join([_ROOT, *folders, file.name]))


def _pieces(path: str) -> list[str]:
    return posixpath.normpath(re.sub(r"\\+", "/", path)).split("/")


def _is_vague(piece: str) -> bool:
    """Whether it may stand for several folders."""
    found = PLACEHOLDER.search(piece)
    return HOLE in piece or piece in (_ROOT, "..", ".") or bool(found and found[1] != _FOLDER)


def _parent(path: str) -> str:
    *folders, name = _pieces(path)
    if folders and (not _is_vague(name) or "." in PLACEHOLDER.sub("", name).strip(".")):
        return "/".join(folders)
    return HOLE if _is_vague(name) else "."


def part_of(path: Const, name: str) -> Value | None:
    """An attribute of a path."""
    if name == "parents":
        above = [_parent(path.value)]
        while len(above) < _MOST_PARENTS:
            above.append(_parent(above[-1]))
        return Seq(tuple(rewritten(path, each) for each in above))
    if name == "parent":
        return rewritten(path, _parent(path.value))
    last = _pieces(path.value)[-1]
    parts = dict(zip(("name", "stem", "suffix"), (last, *posixpath.splitext(last)), strict=True))
    return rewritten(path, parts[name]) if name in parts and not _is_vague(last) else None


def renamed(path: Const, method: str, new: str) -> Const | None:
    """`with_name`, `with_stem` and `with_suffix`."""
    name = _pieces(path.value)[-1]
    stem, suffix = (name, "") if name.endswith(">") else posixpath.splitext(name)
    made = {"with_name": new, "with_stem": new + suffix, "with_suffix": stem + new}.get(method)
    return None if made is None else rewritten(path, f"{_parent(path.value)}/{made}")


def spoken(path: str) -> str:
    """The path as far as its words may say what it holds: a setting counts by its last key."""
    return PLACEHOLDER.sub(lambda found: HOLE if found[1] == _FOLDER else last_key(found[0][1:-1]), path)


def written_out(path: str) -> str:
    """The path as a person would write it from the project's root."""
    path = PLACEHOLDER.sub(lambda found: found[2] if found[1] == _FOLDER else found[0], path)
    return posixpath.normpath(path) if path.startswith("./") else path


def with_holes(path: str) -> str:
    return PLACEHOLDER.sub(HOLE, path)


def file_name(path: str) -> str | None:
    """The base name, or the last key of the setting that holds the whole path."""
    name = _pieces(path)[-1]
    if (whole := PLACEHOLDER.fullmatch(name)) and whole[1] != _FOLDER:
        return last_key(name[1:-1])
    return _known_name(name) or (spoken(name) if "<" in name and HOLE not in name else None)


def _known_name(piece: str) -> str | None:
    """`folder + "train.csv"` ends in a known name."""
    piece = with_holes(piece)
    piece = piece.lstrip(HOLE) if piece.lstrip(HOLE)[:1].isalpha() else piece
    return None if HOLE in piece or piece in ("..", ".", "") else piece


def same_file(first: str, second: str) -> bool:
    """Whether two paths have one base name, and agree as far back from there as they can be compared."""
    (a, *above_a), (b, *above_b) = _pieces(first)[::-1], _pieces(second)[::-1]
    if _same_piece(a, b) is not True:
        return _known_name(a) is not None and _known_name(a) == _known_name(b)
    return next((same is None for same in map(_same_piece, above_a, above_b) if not same), True)


def may_meet(first: tuple[str, Path], second: tuple[str, Path]) -> bool:
    """For two paths of one base name, each with the script that has it. A bare name counts from the script's folder."""
    (bare, script), (other, other_script) = sorted((first, second), key=lambda pair: len(_pieces(pair[0])))
    *folders, name = _pieces(other)
    if (
        script == other_script
        or _pieces(bare) != [name]
        or "." not in name
        or any(map(_is_vague, (name, *folders[-1:])))
    ):
        return True
    if folders and _same_piece(folders[-1], script.parent.name):
        return True
    is_near = script.is_relative_to(other_script.parent) or other_script.is_relative_to(script.parent)
    # Scripts in folders side by side may be the steps of one program. A notebook runs in its own folder.
    is_near |= script.parent.parent == other_script.parent.parent and script.suffix == other_script.suffix == ".py"
    # `train.csv` is in every folder of data.
    return is_near and not (folders and not names.without_role(posixpath.splitext(name)[0]))


def folder_of(path: str) -> str | None:
    """The known folder above whatever varies: `out/aug` for `out/aug/{label}/{n}.png`."""
    pieces = _pieces(path)
    while pieces and (HOLE in pieces[-1] or "*" in pieces[-1]):
        pieces.pop()
    return "/".join(pieces) if pieces and file_name("/".join(pieces)) else None


def is_in_folder(file: str, folder: str) -> bool:
    return same_file(_parent(file), folder)


def _same_piece(first: str, second: str) -> bool | None:
    """None if that cannot be told."""
    if HOLE in first + second or not {first, second}.isdisjoint(("..", ".", "")):
        return None
    a, b = PLACEHOLDER.fullmatch(first), PLACEHOLDER.fullmatch(second)
    if a and b and (a[1] == b[1] or (a[2] == b[2] and _is_telling(a[2]))):
        return a[2] == b[2]
    if first != second and (_is_vague(first) or _is_vague(second)):
        return None
    return (a[2] if a else first) == (b[2] if b else second)


def _is_telling(key: str) -> bool:
    """Each script has its own `--output`, while `--test-data` is the same for all."""
    return not names.listed("bare-path-settings").issuperset(names.words(key))


def in_project(path: str) -> tuple[str, bool] | None:
    """A relative path by which the file may be found, and whether it counts from the project's root."""
    pieces = _pieces(path)
    known = [(found[2] if (found := PLACEHOLDER.fullmatch(each)) else each) for each in pieces]
    vague = [place for place, each in enumerate(pieces) if _is_vague(each) and each not in (".", "..")]
    if not vague:
        return "/".join(known), False
    rest, from_root = known[vague[-1] + 1 :], pieces[vague[-1]] == _ROOT
    # Below an unknown folder, a bare `config.yaml` may be that of any past run.
    return ("/".join(rest), from_root) if len(rest) > (0 if from_root else 1) else None
