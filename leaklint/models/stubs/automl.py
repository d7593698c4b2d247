import pandas

from leaklint import effects


def TabularDataset(data, **kwargs):
    return pandas.read_csv(data) if effects.kind(data) == "text" else data
