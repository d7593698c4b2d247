import darts
import pandas

from leaklint import effects

CHECKPOINTS = {}


class Dataset:
    def __init__(self, *args, **kwargs):
        self.series = from_csv(effects.unknown())

    def load(self):
        return self.series.copy()


def from_csv(filepath_or_buffer, *args, **kwargs):
    return darts.TimeSeries.from_dataframe(pandas.read_csv(filepath_or_buffer))


def split_before(self, split_point):
    return drop_after(self, split_point), drop_before(self, split_point)


def drop_after(self, split_point, *args, **kwargs):
    return self.iloc[:split_point]


def drop_before(self, split_point, *args, **kwargs):
    return self.iloc[split_point:]


def each_series(series, change):
    return [change(each) for each in series] if effects.kind(series) == "list" else change(series)


def transform(self, series, *args, **kwargs):
    return each_series(series, lambda each: effects.transform(self, each))


def fit_transform(self, series, *args, **kwargs):
    """Each series of a list gets a fit of its own."""
    return each_series(series, lambda each: effects.transform(effects.fit(self, each), each))


def inverse_transform(self, series, *args, **kwargs):
    return series


def fit(self, *args, val_series=None, **kwargs):
    CHECKPOINTS[effects.attribute(self, "model_name")] = self, val_series
    return effects.fit_forecaster(self, *args, val_series=val_series, **kwargs)


def load_from_checkpoint(model_name=None, *args, best=True, **kwargs):
    if not effects.surely(model_name in CHECKPOINTS):
        return darts.models.ForecastingModel()
    model, watched = CHECKPOINTS[model_name]
    if effects.surely(best) and effects.kind(watched) != "none":
        effects.metric(watched, effects.predict(model))  # the score that made it the best
    return model


def historical_forecasts(self, series=None, *args, start=None, retrain=True, **kwargs):
    if not effects.surely(retrain is False):
        return effects.backtest(self, series, **kwargs)
    # `start=val.start_time()` stands for the rows of `val`.
    rows = start if effects.kind(start) == "table" else drop_before(series, effects.first(start, len(series)))
    return effects.forecasts_of(self, rows)


def backtest(self, *args, **kwargs):
    return effects.metric(historical_forecasts(self, *args, **kwargs))


def gridsearch(parameters=None, series=None, *args, val_series=None, **kwargs):
    def candidate(settings):
        model = effects.forecaster(settings)
        if effects.kind(val_series) == "none":
            return effects.metric(effects.backtest(model, series))
        return effects.metric(val_series, effects.predict(effects.fit(model, series)))

    best = effects.tune(candidate)
    return darts.models.ForecastingModel(best), best, best


class MovingAverageFilter:
    def __init__(self, window, centered=True):
        self.window, self.centered = window, centered

    def filter(self, series):
        return series.rolling(self.window, center=self.centered).mean()
