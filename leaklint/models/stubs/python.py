import copy
import os
from pathlib import Path

from leaklint import effects


def walk(top, *args, **kwargs):
    for name in os.listdir(top):
        folder = os.path.join(top, name)
        yield folder, os.listdir(folder), os.listdir(folder)


def trange(*args, **kwargs):
    return range(*args)


def Parallel(*args, **kwargs):
    return list


def field(default, default_factory=None, **kwargs):
    return default if default_factory is None else default_factory()


def reader(file, *args, **kwargs):
    return file.readlines()


class Result:
    def __init__(self, value):
        self.get = self.result = lambda *args, **kwargs: value


class Pool:
    """What the workers do, one after the other."""

    def __init__(self, *args, **kwargs):
        pass

    def map(self, function, iterable, *args, **kwargs):
        return [function(item) for item in iterable]

    imap = imap_unordered = map

    def starmap(self, function, iterable, *args, **kwargs):
        return [function(*item) for item in iterable]

    def submit(self, function, *args, **kwargs):
        return Result(function(*args, **kwargs))

    def apply_async(self, func, args=(), *others, **kwargs):
        return Result(func(*args))


def to_thread(func, /, *args, **kwargs):
    return func(*args, **kwargs)


class EventLoop:
    def run_in_executor(self, executor, func, *args):
        return func(*args)

    def run_until_complete(self, future):
        return future


class Process:
    def __init__(self, group=None, target=None, name=None, args=(), kwargs=None, **others):
        self.target, self.args, self.kwargs = target, args, kwargs

    def start(self):
        self.run()

    def run(self):
        self.target(*self.args, **effects.first(self.kwargs, {}))


def kept(function, iterable):
    return [item for item in iterable if function is None or function(item)]


class writer:
    def __init__(self, csvfile, *args, **kwargs):
        self.file = csvfile

    def writerow(self, row):
        self.file.write(row)

    def writerows(self, rows):
        effects.save(rows, self.file)


def chain(*iterables):
    return from_iterable(iterables)


def from_iterable(iterables):
    items = []
    for each in iterables:
        items.extend(each)
    return items


def replace(obj, **changes):
    made = copy.copy(obj)
    for name, value in changes.items():
        setattr(made, name, value)
    return made


def reduce(function, iterable, *initial):
    items = list(iterable)
    value = initial[0] if initial else items[0]
    for item in items if initial else items[1:]:
        value = function(value, item)
    return value


def extremes(n, iterable, key=None):
    return [max(iterable, key=key)] if effects.surely(n == 1) else sorted(iterable, key=key)[:n]


def asdict(obj, **kwargs):
    return vars(obj)


def files(anchor="."):
    return Path(anchor.replace(".", "/"))
