from leaklint import effects


class Loss:
    def __init__(self, *args, **kwargs):
        pass

    def __call__(self, *args, **kwargs):
        return effects.metric(*args, **kwargs)

    def to(self, *args, **kwargs):
        return self

    forward = __call__
    cuda = cpu = to


class Metric(Loss):
    """It also sums up over batches."""

    def __init__(self, *args, **kwargs):
        self.total = 0.0

    def __call__(self, *args, **kwargs):
        self.total = effects.metric(*args, **kwargs)
        return self.total

    def compute(self, *args, **kwargs):
        return self(*args, **kwargs) if args or kwargs.get("predictions") is not None else self.total

    def clone(self, *args, **kwargs):
        return Metric()

    def reset(self):
        self.total = 0.0

    forward = update = update_state = add_batch = __call__
    result = compute
    reset_state = reset_states = reset


def two_statistics(input, dim=None, *args, **kwargs):
    return input.std(axis=dim), input.mean(axis=dim)


def named_parameters(self, *args, **kwargs):
    return [(part.name, part) for part in self.parameters()]


def requires_grad_(self, requires_grad=True):
    self.requires_grad = requires_grad
    return self


def every_row(*args, **kwargs):
    """A loader with such a sampler serves the rows that it serves with none."""


def spawn(fn, args=(), *others, **kwargs):
    fn(effects.unknown(), *args)


class ReduceLROnPlateau:
    """It sets each epoch's score against the best so far."""

    def __init__(self, *args, **kwargs):
        pass

    def step(self, metrics=None, *args, **kwargs):
        self.best = min(metrics, effects.unknown())
