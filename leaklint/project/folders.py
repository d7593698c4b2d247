"""Project roots, their config, and the files in them. Paths are absolute strings, which are cheaper than Paths."""

import os
import stat
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import rignore

from leaklint.config import Config, load_config
from leaklint.errors import UsageError
from leaklint.project.tracked import tracked_but_ignored
from leaklint.sources.formats import CONFIG_SUFFIXES, SUFFIXES, is_source

_ROOT_MARKERS = frozenset({"pyproject.toml", "setup.py", ".git"})
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
_TOOL_FOLDERS = """
    .git .hg .svn .dvc .ipynb_checkpoints .virtual_documents __marimo__ __MACOSX __pycache__ __pypackages__ .eggs
    .mypy_cache .ruff_cache .nox .pixi .tox .venv node_modules site-packages
"""
# Data sets hold these by the million, and the walker drops them faster than Python can.
_DATA_FILES = "*.csv *.dcm *.jpeg *.JPEG *.jpg *.json *.npy *.npz *.parquet *.png *.tif *.txt *.wav *.xml"
_MANIFEST_DEPTH = 5
_SKIPPED = (*_TOOL_FOLDERS.split(), *_DATA_FILES.split())


class Root(NamedTuple):
    folder: str
    is_marked: bool  # if not, the project is just the files of this one folder


class Listing(NamedTuple):
    files: list[str]
    unreadable: list[str]  # folders
    config_files: Sequence[str] = ()


class Folders:
    """One view of the disk: each folder is read once. `unsaved` files count as present."""

    def __init__(self, unsaved: Collection[str] = ()) -> None:
        self._unsaved = unsaved
        self._unsaved_names: defaultdict[str, set[str]] = defaultdict(set)
        for path in unsaved:
            while (parts := os.path.split(path))[1]:
                path = parts[0]
                self._unsaved_names[path].add(parts[1])
        self._names: dict[str, frozenset[str]] = {}
        self._roots: dict[str, Root] = {}
        self._configs: dict[Root, Config] = {}
        self._listings: dict[tuple[str, bool], Listing] = {}
        self._members: dict[Root, frozenset[str]] = {}
        # By inner root: its files, where the walk of an outer folder found what its own walk would.
        self._walked: dict[Root, Listing] = {}
        self._hidden: set[str] = set()  # folders that were listed without the outer ignore files

    def names(self, folder: str) -> frozenset[str]:
        if folder not in self._names:
            try:
                names = frozenset(os.listdir(folder))
            except OSError:
                names = frozenset()
            self._names[folder] = names.union(self._unsaved_names.get(folder, ()))
        return self._names[folder]

    def listing_checksum(self, folder: str) -> int:
        """It changes with the names in a folder that an import can stand for."""
        names = self.names(folder)
        return checksum(name for name in names if name.endswith(".py") or ("." not in name and name != "__pycache__"))

    def listing_checksums(self, apart_from: Container[str]) -> dict[str, int]:
        """Those of the folders that have been read."""
        return {folder: self.listing_checksum(folder) for folder in self._names if folder not in apart_from}

    def is_file(self, path: str) -> bool:
        return path in self._unsaved or os.path.isfile(path)

    def root_of(self, file: str) -> Root:
        return self.root_at(file.rpartition(os.sep)[0] or os.sep)

    def root_at(self, folder: str) -> Root:
        if folder not in self._roots:
            parent = os.path.dirname(folder)
            if any(os.access(os.path.join(folder, marker), os.F_OK) for marker in _ROOT_MARKERS):
                self._roots[folder] = Root(folder, True)
            elif parent != folder and (outer := self.root_at(parent)).is_marked:
                self._roots[folder] = outer
            else:
                self._roots[folder] = Root(folder, False)
        return self._roots[folder]

    def config(self, root: Root) -> Config:
        if root not in self._configs:
            self._configs[root] = load_config(Path(root.folder)) if root.is_marked else Config()
        return self._configs[root]

    def members(self, root: Root) -> frozenset[str]:
        """The files of a project, whatever the command names: not ignored, not excluded and not in an inner root."""
        if root not in self._members:
            unsaved = [path for path in self._unsaved if path.lower().endswith(SUFFIXES) and not os.path.lexists(path)]
            files = (*self._listing_of(root).files, *unsaved)
            self._members[root] = frozenset(path for path in files if self.root_of(path) == root)
        return self._members[root]

    def config_files(self, root: Root) -> list[str]:
        """Those that a program may load: not the files of other tools, which are hidden or mark the root."""
        listed = self._listing_of(root).config_files
        own = (path for path in listed if f"{os.sep}." not in path[len(root.folder) :] and self.root_of(path) == root)
        return [path for path in own if os.path.basename(path) not in _ROOT_MARKERS]

    def manifests(self, top: str) -> list[str]:
        """The `pyproject.toml` files at and below this folder."""
        if listing := self._listings.get((top, True)) or self._walked.get(Root(top, True)):
            paths = listing.config_files
        else:
            overrides = ["pyproject.toml", *_overrides(_SKIPPED)]
            walker = rignore.walk(
                Path(top), read_global_git_ignore=False, overrides=overrides, max_depth=_MANIFEST_DEPTH
            )
            paths = _drain(iter(walker))[0]
        below = (
            path
            for path in paths
            if os.path.basename(path) == "pyproject.toml" and f"{os.sep}." not in path[len(top) :]
        )
        return [path for path in below if path.count(os.sep, len(top)) <= _MANIFEST_DEPTH]

    def expand(self, paths: Iterable[str | Path], force_exclude: bool = False) -> Listing:
        """The files that a command names, and those in the folders that it names."""
        files: set[str] = set()
        unreadable: set[str] = set()
        for given in paths:
            path = os.path.abspath(given)
            try:
                mode = stat.S_IFREG if path in self._unsaved else os.stat(path).st_mode
            except (OSError, ValueError) as error:
                raise UsageError(f"{given}: {getattr(error, 'strerror', None) or error}") from error
            if force_exclude and self.is_excluded(path):
                continue
            if stat.S_ISDIR(mode):
                files.update(self._files_under(path))
                unreadable.update(self._list(path, True).unreadable)
            elif stat.S_ISREG(mode):
                files.add(path)
            else:
                raise UsageError(f"{given}: neither a file nor a folder")
        return Listing(sorted(files), sorted(unreadable))

    def is_excluded(self, path: str) -> bool:
        root = self.root_of(path)
        return bool(matching(root, [path], self.config(root).exclude))

    def _files_under(self, folder: str) -> Iterator[str]:
        own = self.root_at(folder)
        files, _, config_files = self._list(folder, True)
        # `exclude` is relative to the root, so only the root's listing knows. A folder that it leaves out
        # altogether was named on purpose.
        if own.is_marked and own.folder != folder and self.config(own).exclude:
            kept = set(self._list(own.folder, True).files)
            files = [path for path in files if path in kept] or files
        by_root = defaultdict(list)
        for path in files:
            by_root[self.root_of(path)].append(path)
        is_plain, repository = folder not in self._hidden and not self.config(own).exclude, _repository(folder)
        for root, paths in by_root.items():
            if root == own:
                yield from paths
            elif self.config(root).exclude:
                yield from self.members(root).intersection(paths)
            else:
                if is_plain and root.is_marked and _repository(root.folder) == repository:
                    self._walked[root] = Listing(paths, [], _below(root.folder, config_files))
                yield from paths

    def _listing_of(self, root: Root) -> Listing:
        return self._walked.get(root) or self._list(root.folder, root.is_marked)

    def _list(self, folder: str, recursive: bool) -> Listing:
        if (folder, recursive) not in self._listings:
            listing = self._walk(folder, recursive, outer_ignores=True)
            # The user asked for a folder that an outer `*` hides, such as a package in a virtual environment.
            if not listing.files:
                listing = self._walk(folder, recursive, outer_ignores=False)
                self._hidden.add(folder)
            self._listings[folder, recursive] = listing
        return self._listings[folder, recursive]

    def _walk(self, folder: str, recursive: bool, outer_ignores: bool) -> Listing:
        root = self.root_at(folder)
        exclude = self.config(root).exclude if root.folder == folder else ()
        walker = rignore.walk(
            Path(folder),
            ignore_hidden=False,
            read_ignore_files=False,
            read_parents_ignores=outer_ignores,
            read_global_git_ignore=False,  # findings should not differ between people
            # In a repository this stops the search for `.gitignore` files at its top.
            require_git=_repository(folder) is not None,
            overrides=_overrides((*_SKIPPED, *exclude)),
            max_depth=None if recursive else 1,
        )
        paths, unreadable, has_odd_names = _drain(iter(walker))
        if has_odd_names:
            paths += (file for path in {folder, *paths} for file in _oddly_named(path, recursive))
        if recursive:
            paths = list(dict.fromkeys((*paths, *_tracked_files(folder, paths, (*_SKIPPED, *exclude)))))
        known = {folder: False}
        files = [path for path in paths if is_source(path) and not self._in_environment(os.path.dirname(path), known)]
        return Listing(files, unreadable, sorted(path for path in paths if path.endswith(CONFIG_SUFFIXES)))

    def _in_environment(self, folder: str, known: dict[str, bool]) -> bool:
        if folder not in known:
            # `python -m venv .` makes the project itself an environment.
            is_environment = not _ENVIRONMENT_MARKERS.isdisjoint(self.names(folder))
            known[folder] = (is_environment and self.root_at(folder) != (folder, True)) or self._in_environment(
                os.path.dirname(folder), known
            )
        return known[folder]


def _below(folder: str, sorted_paths: Sequence[str]) -> list[str]:
    start = folder + os.sep
    return list(takewhile(lambda path: path.startswith(start), sorted_paths[bisect_left(sorted_paths, start) :]))


def checksum(names: Iterable[str]) -> int:
    return zlib.crc32(os.fsencode("\0".join(sorted(names))))


def _repository(folder: str) -> str | None:
    while not os.access(os.path.join(folder, ".git"), os.F_OK):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder


def matching(root: Root, paths: Iterable[str], patterns: Sequence[str]) -> set[str]:
    """The paths on disk that one of a config's patterns matches."""
    if not patterns:
        return set()
    wanted = list(paths)
    missed = list(set(wanted).difference(_not_matched(root.folder, wanted, patterns)))
    # The walker also misses what is not on disk, lies in a closed folder or has a name that is not UTF-8.
    return set(_not_matched(root.folder, missed, ())) if missed else set()


def _tracked_files(folder: str, walked: Sequence[str], skipped: Sequence[str]) -> list[str]:
    """What the walk of `folder` left out although git tracks it. Git itself ignores untracked files only."""
    # Those without a dot too, since everything in a repository may be ignored.
    inner = {os.path.dirname(path) if "." in os.path.basename(path) else path for path in walked if path != folder}
    repositories = {_repository(folder), *(path for path in inner if os.path.lexists(os.path.join(path, ".git")))}
    files: list[str] = []
    for repository in sorted(filter(None, repositories)):
        names = tracked_but_ignored(repository)
        if names is None:
            # Any file may be tracked then, as each is in a fresh checkout.
            names = _drain(_without_ignore_files(max(folder, repository, key=len), _SKIPPED))[0]
        files += (path for path in names if path.startswith(os.path.join(folder, "")) and is_source(path))
    return _not_matched(folder, files, skipped) if files else []


def _not_matched(folder: str, paths: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The walker is the only matcher there is, so it is sent down these paths alone."""
    on_the_way = {step for path in map(Path, paths) for step in (path, *path.parents)}
    # It cannot follow a link that leads nowhere, and need follow links only to reach a path behind one.
    behind_link = any(step.is_symlink() and step.is_dir() for step in on_the_way if step.is_relative_to(folder))
    reached = set(_drain(_without_ignore_files(folder, patterns, on_the_way, behind_link))[0])
    return [path for path in paths if path in reached]


def _without_ignore_files(
    folder: str, patterns: Sequence[str], only: Collection[Path] | None = None, follow_links: bool = False
) -> Iterator[Path]:
    walker = rignore.walk(
        Path(folder),
        ignore_hidden=False,
        read_ignore_files=False,
        read_git_ignore=False,
        read_global_git_ignore=False,
        read_git_exclude=False,
        follow_links=follow_links,
        overrides=_overrides(patterns),
        should_exclude_entry=None if only is None else lambda entry: entry not in only,
    )
    return iter(walker)


def _overrides(patterns: Iterable[str]) -> list[str]:
    return ["!" + (pattern[1:] if pattern.startswith("./") else pattern) for pattern in patterns]


def _drain(walker: Iterator[Path]) -> tuple[list[str], list[str], bool]:
    """The paths, the unreadable folders, and whether a name was not UTF-8. The walker goes on after it raises."""
    paths: list[str] = []
    unreadable: list[str] = []
    has_odd_names = False
    while True:
        try:
            paths.append(str(next(walker)))
        except StopIteration:
            return paths, unreadable, has_odd_names
        except ValueError:
            has_odd_names = True
        except OSError as error:
            place, is_io_error, _ = str(error).partition(": IO error")
            if is_io_error and os.path.isdir(place):
                unreadable.append(place)


def _oddly_named(folder: str, recursive: bool) -> Iterator[str]:
    """The files that the walker cannot name. Archives from other systems bring them."""
    _, subfolders, files = next(os.walk(folder), (folder, [], []))
    for name in (*files, *(subfolders if recursive else ())):
        path = os.path.join(folder, name)
        if path.encode(errors="ignore") != os.fsencode(path):
            yield path
            yield from (os.path.join(inner, file) for inner, _, names in os.walk(path) for file in names)
