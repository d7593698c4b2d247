"""A sweep runs a function with other settings each time, and goes by one of the figures that it logs."""

from leaklint import effects


class Run:
    def __init__(self):
        self.config, self.logged, self.is_swept = effects.unknown(), {}, False

    def log(self, data=None, *args, **kwargs):
        effects.track(data)
        if effects.kind(data) == "dict":
            self.logged.update(data)


RUN = Run()
config = RUN.config


def init(*args, **kwargs):
    global config
    if not RUN.is_swept and effects.kind(kwargs.get("config")) == "dict":
        RUN.config = kwargs["config"]
    config = RUN.config
    return RUN


def log(*args, **kwargs):
    RUN.log(*args, **kwargs)


class sweep:
    def __init__(self, sweep=None, *args, **kwargs):
        self.metric = sweep.get("metric", {}).get("name") if effects.kind(sweep) == "dict" else None


def agent(sweep_id=None, function=None, *args, **kwargs):
    def trial(config):
        RUN.config, RUN.logged, RUN.is_swept = config, {}, True
        function()
        metric = effects.attribute(sweep_id, "metric")
        return RUN.logged[metric] if effects.surely(metric in RUN.logged) else None

    effects.tune(trial)
