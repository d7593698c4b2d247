"""A task's input is the output of those that it requires, which have run by then."""

from leaklint import effects


def Parameter(default=None, *args, **kwargs):
    return effects.unknown() if default is None else effects.default(default)


class LocalTarget:
    def __init__(self, path=None, *args, **kwargs):
        self.path = self.fn = path

    def open(self, *args, **kwargs):
        return self.path


class Task:
    _input = None

    def __init__(self, *args, **kwargs):
        vars(self).update(kwargs)

    def requires(self):
        return []

    def run(self):
        pass

    def input(self):
        if effects.kind(self._input) == "none":
            self._input = completed(self.requires())
        return self._input


def completed(required):
    if effects.kind(required) == "dict":
        return {name: output_of(task) for name, task in required.items()}
    return [output_of(task) for task in required] if effects.kind(required) == "list" else output_of(required)


def output_of(task):
    task.run()
    return task.output()
