"""Ray Tune runs a function for each candidate, and goes by one of the figures that it reports or returns."""

import functools

from leaklint import effects


class Trial:
    metrics = None


TRIAL = Trial()


def report(metrics=None, checkpoint=None, **named):
    effects.track(metrics, named)
    TRIAL.metrics = {**effects.first(metrics, {}), **named}


class Trainable:
    def __init__(self, config=None, **kwargs):
        self.config = config
        self.setup(config, **kwargs)

    def setup(self, config, **kwargs):
        pass


def with_parameters(trainable, **kwargs):
    return functools.partial(trainable, **kwargs)


class Result:
    def __init__(self, metrics, choice):
        self.metrics = self.last_result = metrics
        self.config = effects.combine(effects.unknown(), choice)


class Results:
    def __init__(self, trainable, metric):
        def trial(config):
            TRIAL.metrics = {}
            returned = trainable(config)
            if effects.kind(effects.attribute(returned, "step")) == "function":
                returned = returned.step()
            self.metrics = returned if effects.kind(returned) == "dict" else TRIAL.metrics
            return self.figure(metric)

        self.metrics = {}
        self.best_trial = Result(None, effects.tune(trial))
        self.best_trial.metrics = self.best_trial.last_result = self.best_result = self.metrics
        self.best_config = self.best_trial.config

    def figure(self, metric):
        return self.metrics[metric] if effects.surely(metric in self.metrics) else None

    def get_best_result(self, metric=None, *args, **kwargs):
        figure = self.figure(metric)
        return self.best_trial if effects.kind(figure) == "none" else Result(self.metrics, max(figure))

    get_best_trial = get_best_result

    def get_best_config(self, *args, **kwargs):
        return self.get_best_result(*args, **kwargs).config


def metric_of(*settings):
    return effects.first(*[effects.attribute(each, "metric") for each in settings])


class Tuner:
    def __init__(self, trainable=None, *, tune_config=None, **kwargs):
        helpers = [effects.attribute(tune_config, name) for name in ("scheduler", "search_alg")]
        self.fit = lambda: Results(trainable, metric_of(tune_config, *helpers))


def run(run_or_experiment=None, *args, metric=None, scheduler=None, search_alg=None, **kwargs):
    return Results(run_or_experiment, effects.first(metric, metric_of(scheduler, search_alg)))


class Shards:
    by_name = None


SHARDS = Shards()


class Trainer:
    def __init__(self, train_loop_per_worker, *, train_loop_config=None, datasets=None, **kwargs):
        self.loop, self.config, self.datasets = train_loop_per_worker, train_loop_config, datasets

    def fit(self):
        SHARDS.by_name = self.datasets
        self.loop(self.config)
        return effects.unknown()


def get_dataset_shard(dataset_name=None):
    return effects.first(SHARDS.by_name, effects.unknown())[dataset_name]


def map_batches(self, fn, *args, fn_args=(), fn_kwargs=None, **kwargs):
    if effects.kind(fn) != "function":
        return self.copy()
    return fn(self.copy(), *fn_args, **effects.first(fn_kwargs, {}))


def map_groups(self, fn, *args, fn_args=(), fn_kwargs=None, **kwargs):
    return self.apply(fn, args=fn_args, **effects.first(fn_kwargs, {}))
