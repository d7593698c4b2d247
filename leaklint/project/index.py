"""What the text of each file reveals, worked out again only when the file has changed."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from pathlib import Path

import msgspec

from leaklint.cache import Cache
from leaklint.project.folders import Folders, Root, checksum
from leaklint.project.outline import Outline, outline_of
from leaklint.project.settings.files import ConfigFiles
from leaklint.project.summary import Summary, summarize
from leaklint.project.tables import Tables, find_tables
from leaklint.project.vocabulary import library_words
from leaklint.sources.document import Document, load
from leaklint.sources.stamps import stamp_of


class Conclusions(msgspec.Struct, array_like=True):
    """What was worked out from a whole project. It holds until a file comes, goes, or changes its ties to others."""

    members: int = 0  # a checksum
    listings: dict[str, int] = {}  # the checksum of each folder that was looked into
    config_files: dict[str, str] = {}  # the digest of each that was looked for
    programs: list[str] | None = None
    programs_for: dict[str, list[str]] = {}  # by a named file
    answers: dict[str, bytes] = {}  # for a program, the digest of the answers that its questions get


class _Stored(msgspec.Struct, array_like=True):
    summaries: dict[str, Summary] = {}
    conclusions: Conclusions = msgspec.field(default_factory=Conclusions)


class News(msgspec.Struct):
    """What a worker has looked at, for the process that saves the index."""

    summaries: dict[str, Summary]
    listings: dict[str, int]
    config_files: list[tuple[Root, dict[str, str]]]


class Index:
    """One view of the files: each is looked at once. `buffers` replace the disk content."""

    def __init__(self, folders: Folders, buffers: Mapping[str, str], cache: Cache) -> None:
        self.buffers = buffers
        self._folders = folders
        self._cache = cache
        self._summaries: dict[str, Summary] = {}
        self._outlines: dict[str, Outline] = {}
        self._stored: dict[Root, _Stored] = {}
        self._conclusions: dict[Root, Conclusions] = {}
        self._changed: set[Root] = set()
        self._config_files: dict[Root, ConfigFiles] = {}
        self._was_saved = False
        self._news = News({}, {}, [])
        self._listings: dict[str, int] = {}  # those that are no news any more

    def document(self, path: str) -> Document:
        return load(Path(path), self.buffers.get(path))

    def summary(self, path: str) -> Summary:
        if path not in self._summaries and not self.is_known(path):
            stamp, document = stamp_of(path), self.document(path)
            summary = summarize(document, self._modelled(path))
            summary.stamp = None if document.unreadable else stamp
            if old := self._stored_at(path).summaries.get(path):
                self._fill_in_as(old, summary, document)
            self._take(path, summary)
        return self._summaries[path]

    def is_known(self, path: str) -> bool:
        """Whether the file's summary is at hand without reading it."""
        if path not in self._summaries and path not in self.buffers:
            stored = self._stored_at(path).summaries.get(path)
            if stored and stored.stamp and stored.stamp == stamp_of(path):
                self._summaries[path] = stored
        return path in self._summaries

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = Outline.unpacked(self.packed_outline(path))
        return self._outlines[path]

    def packed_outline(self, path: str) -> bytes:
        if not (summary := self.summary(path)).outline:
            summary.outline = outline_of(*self._with_words(self._same_document(path), summary)).packed()
            self._take(path, summary)
        return summary.outline

    def tables(self, path: str) -> Tables:
        if (summary := self.summary(path)).tables is None:
            summary.tables = find_tables(*self._with_words(self._same_document(path), summary))
            self._take(path, summary)
        return summary.tables

    def config_files(self, root: Root) -> ConfigFiles:
        """For whatever the project's graph reads from them."""
        if root not in self._config_files:
            self._config_files[root] = ConfigFiles(root.folder, self.buffers)
        return self._config_files[root]

    def conclusions(self, root: Root, source_folders: Iterable[str]) -> Conclusions:
        """Those that still hold. What the caller adds is saved with the index."""
        stored, members = self._stored_for(root), self._folders.members(root)
        for path in members | stored.summaries.keys():
            self.summary(path)
        known = stored.conclusions
        present = checksum((*members, *self._folders.config_files(root), "\n".join(source_folders)))
        is_same = (
            known.members == present
            and all(self._folders.listing_checksum(folder) == was for folder, was in known.listings.items())
            and self.config_files(root).are_as(known.config_files)
        )
        self._conclusions[root] = _copy(known) if is_same else Conclusions(present)
        return self._conclusions[root]

    def follow_edits(self, buffers: Mapping[str, str]) -> bool:
        """Take new text for the same unsaved files, unless it changes how files reach each other."""
        if buffers.keys() != self.buffers.keys():
            return False
        edited = {}
        for path, text in buffers.items():
            if text != self.buffers[path] and (old := self._summaries.get(path)):
                document = load(Path(path), text)
                edited[path] = summarize(document, self._modelled(path))
                self._fill_in_as(old, edited[path], document)
                if not old.has_ties_of(edited[path]):
                    return False
        self.buffers = buffers
        self._summaries |= edited
        for path in edited:
            self._outlines.pop(path, None)
        return True

    def take_news(self) -> News:
        news, self._news = self._news, News({}, {}, [])
        news.listings = self._folders.listing_checksums(apart_from=self._listings)
        self._listings |= news.listings
        news.config_files = [(root, files.digests) for root, files in self._config_files.items() if files.digests]
        return news

    def add_news(self, news: News) -> None:
        self._listings |= news.listings
        for root, digests in news.config_files:
            self.config_files(root).digests.update(digests)
        for path, summary in news.summaries.items():
            if own := self._summaries.get(path):
                if own.digest != summary.digest:
                    continue
                summary.outline, summary.tables = own.outline or summary.outline, own.tables or summary.tables
            self._take(path, summary)

    def save(self) -> None:
        self.take_news()
        inside = defaultdict[Root, dict[str, int]](dict)
        for folder, own in self._listings.items():
            inside[self._folders.root_at(folder)][folder] = own
        for root, stored in self._stored.items():
            # What follows from unsaved text says nothing about the disk. And a caller that checks a tree file by
            # file would have the whole index written for each of them.
            is_due = not self.buffers and (root in self._changed or not self._was_saved)
            if is_due and (new := self._conclusions.get(root)) and new != stored.conclusions:
                new.listings |= inside[root]
                new.config_files |= self.config_files(root).digests
                stored.conclusions = _copy(new)
                self._changed.add(root)
            if root in self._changed:
                for path in [path for path, own in stored.summaries.items() if not own.stamp]:
                    if not os.path.exists(path):
                        del stored.summaries[path]
                self._cache.write(self._key(root), stored)
        self._changed.clear()
        self._was_saved = True

    def _take(self, path: str, summary: Summary) -> None:
        self._summaries[path] = self._news.summaries[path] = summary
        stored = self._stored_at(path)
        if (old := stored.summaries.get(path)) and not old.has_ties_of(summary):
            stored.conclusions = Conclusions()
        if path not in self.buffers:
            stored.summaries[path] = summary
            self._changed.add(self._folders.root_of(path))

    def _fill_in_as(self, old: Summary, new: Summary, document: Document) -> None:
        """Work out as much as was known of the file before, so that the two can be compared."""
        if old.digest == new.digest:
            new.outline, new.tables = old.outline, old.tables
        else:
            new.outline = old.outline and outline_of(*self._with_words(document, new)).packed()
            new.tables = old.tables and find_tables(*self._with_words(document, new))

    def _same_document(self, path: str) -> Document:
        """If the file has changed since its summary was made, the next run must not trust either."""
        document = self.document(path)
        if document.digest != (summary := self.summary(path)).digest:
            summary.stamp, summary.digest = None, ""
        return document

    def _stored_at(self, path: str) -> _Stored:
        return self._stored_for(self._folders.root_of(path))

    def _stored_for(self, root: Root) -> _Stored:
        if root not in self._stored:
            self._stored[root] = self._cache.read(self._key(root), _Stored) or _Stored()
        return self._stored[root]

    def _with_words(self, document: Document, summary: Summary) -> tuple[Document, list[str]]:
        """The further words are those of the config's models, and of the libraries that the file imports."""
        words = library_words("\n".join(cell.text for cell in document.cells), summary.imports.split())
        return document, [*self._modelled(str(document.path)), *words]

    def _modelled(self, path: str) -> list[str]:
        models = self._folders.config(self._folders.root_of(path)).models
        return sorted({part for name in models for part in _own_names(name)})

    def _key(self, root: Root) -> tuple[str, ...]:
        return ("index", root.folder, *sorted(self._folders.config(root).models))


def _copy(conclusions: Conclusions) -> Conclusions:
    return Conclusions(*map(copy, msgspec.structs.astuple(conclusions)))


def _own_names(model: str) -> list[str]:
    """The last part of a dotted name, and any class in it."""
    *outer, last = model.split(".")
    return [last, *(part for part in outer if part[:1].isupper())]
