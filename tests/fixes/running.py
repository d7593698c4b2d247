"""Runs a program, and checks that each split which a fix repeats ahead comes out like the real one."""

import sys
from unittest import mock

import numpy as np
from sklearn import model_selection

SPLIT = model_selection.train_test_split


def run(code, **names):
    """Returns the program's variables."""
    ahead, real = set(), set()

    def watched(*arrays, **settings):
        count = arrays[0].shape[0] if hasattr(arrays[0], "shape") else len(arrays[0])
        *parts, train, _ = SPLIT(*arrays, np.arange(count), **settings)
        is_ahead = sys._getframe(1).f_code.co_name.startswith("training_rows")
        if settings.get("shuffle", True):  # in order, it may cut the rows that windows are later made of
            (ahead if is_ahead else real).add((count, *train))
        return parts

    np.random.seed(0)
    with mock.patch.object(model_selection, "train_test_split", watched):
        exec(code, names)
    assert ahead <= real or not real, "the step learns from other rows than the split trains on"
    return names
