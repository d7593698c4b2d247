"""A component's parameters that the pipeline leaves out are its output artifacts."""

from leaklint import effects


class Artifact:
    def __init__(self, path):
        self.path = self.uri = path
        self.metadata = {}

    def log_metric(self, metric, value):
        effects.track(metric, value)


class Task:
    def __init__(self, output, artifacts):
        self.output, self.outputs = effects.first(output, *artifacts.values()), artifacts

    def after(self, *args, **kwargs):
        return self

    set_display_name = set_caching_options = set_cpu_limit = set_memory_limit = set_retry = after


class Component:
    def __init__(self, function):
        self.python_func = function

    def __call__(self, **inputs):
        artifacts = {}
        for name in effects.parameters(self.python_func):
            if not effects.surely(name in list(inputs.keys())):
                artifacts[name] = Artifact(f"{self.python_func.__name__}/{name}")
        return Task(self.python_func(**inputs, **artifacts), artifacts)


def component(func=None, **kwargs):
    return Component if func is None else Component(func)
