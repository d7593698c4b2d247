import pandas

from leaklint import effects


def split_frame(self, ratios=(0.75,), destination_frames=None, seed=None):
    return effects.random_split(self, [*ratios, 0], seed=seed)


def rbind(self, data):
    return pandas.concat([self, data])


def cbind(self, data):
    return effects.side_by_side([self, data])


def model_performance(self, test_data=None, *args, **kwargs):
    return effects.unknown() if test_data is None else effects.score(self, test_data)
