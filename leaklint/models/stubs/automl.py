import pandas
import ray

from leaklint import effects


def TabularDataset(data, **kwargs):
    return pandas.read_csv(data) if effects.kind(data) == "text" else data


def run(*args, **kwargs):
    """FLAML's tuner has the interface of Ray Tune."""
    return ray.tune.run(*args, **kwargs)


def report(*args, **kwargs):
    ray.tune.report(*args, **kwargs)
