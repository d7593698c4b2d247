"""Methods of pandas that plain Python spells out."""

from leaklint import effects


def eq(self, other, *args, **kwargs):
    return self == other


def ne(self, other, *args, **kwargs):
    return self != other


def lt(self, other, *args, **kwargs):
    return self < other


def le(self, other, *args, **kwargs):
    return self <= other


def gt(self, other, *args, **kwargs):
    return self > other


def ge(self, other, *args, **kwargs):
    return self >= other


def sub(self, other, *args, **kwargs):
    return self - other


subtract = sub


def between(self, left, right, *args, **kwargs):
    return (self >= left) & (self <= right)


def pipe(self, func, *args, **kwargs):
    return func(self, *args, **kwargs)


def pop(self, item):
    column = self[item].copy()
    del self[item]
    return column


def insert(self, loc, column, value, **kwargs):
    self.loc[:, column] = value


def align(self, other, join="outer", axis=None, *args, **kwargs):
    if effects.surely(join == "outer") or effects.surely(axis == 0):
        return self.copy(), other.copy()
    left = self.copy() if effects.surely(join == "left") else self[other.columns]
    return left, other[self.columns]


def iterrows(self):
    return zip(self.index, self.loc, strict=True)


def is_unique(self):
    return self.nunique() == len(self)


def items(self):
    return [(name, self[name]) for name in self.columns]


iteritems = items
