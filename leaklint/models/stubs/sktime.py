import sktime

from leaklint import effects


def __mul__(self, other):
    return sktime.TransformedTargetForecaster([self, other])


def evaluate(forecaster, cv, y, X=None, *args, **kwargs):
    return effects.metric(effects.backtest(forecaster, y=y, X=X))
