"""An engine runs a step on each batch, and its handlers after each epoch or at the end."""

from leaklint import effects


class Events:
    COMPLETED = "completed"


class State:
    def __init__(self):
        self.metrics = effects.unknown()


class Engine:
    def __init__(self, process_function, measures=False):
        self.step, self.measures, self.state = process_function, measures, State()
        self.after_epoch, self.at_end = {}, {}

    def add_event_handler(self, event_name, handler, *args, **kwargs):
        # A handler need not take the engine.
        own = [self] if effects.kind(handler) == "object" or len(effects.parameters(handler)) > len(args) else []
        handlers = self.at_end if effects.surely(event_name == Events.COMPLETED) else self.after_epoch
        if effects.kind(handler) in ("function", "object"):
            handlers[len(handlers)] = lambda: handler(*own, *args, **kwargs)

    def on(self, event_name, *args, **kwargs):
        def register(handler):
            self.add_event_handler(event_name, handler, *args, **kwargs)
            return handler

        return register

    def run(self, data=None, *args, **kwargs):
        for _ in range(effects.unknown()):
            for batch in data:
                self.state.output = self.step(self, batch)
                if self.measures:
                    self.state.metrics = effects.metric(*effects.parts(self.state.output))
            effects.in_turn(lambda handler: handler(), self.after_epoch)
        effects.in_turn(lambda handler: handler(), self.at_end)
        return self.state


def create_supervised_trainer(model, optimizer=None, *args, **kwargs):
    def step(engine, batch):
        effects.backward(effects.metric(effects.predict(effects.network(model), batch[0]), batch[1]))

    return Engine(step)


def create_supervised_evaluator(model, metrics=None, *args, **kwargs):
    def step(engine, batch):
        return effects.predict(effects.network(model), batch[0]), batch[1]

    return Engine(step, measures=metrics is not None)


class Metric:
    def __init__(self, *args, **kwargs):
        pass

    def attach(self, engine, *args, **kwargs):
        engine.measures = True


class EarlyStopping:
    def __init__(self, patience=None, score_function=None, *args, **kwargs):
        self.score_function = score_function

    def __call__(self, engine):
        max(self.score_function(engine))
