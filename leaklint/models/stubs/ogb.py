import numpy

from leaklint import effects


def get_idx_split(self, *args, **kwargs):
    return {part: numpy.flatnonzero(effects.mask_of(self, part)) for part in ("train", "valid", "test")}


def get_edge_split(self, *args, **kwargs):
    return {part: self.iloc[rows] for part, rows in get_idx_split(self).items()}
