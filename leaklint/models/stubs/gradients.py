"""Libraries that train by the gradient of a function."""

from leaklint import effects


def value_and_grad(function=None, *args, **kwargs):
    def run(*arguments, **options):
        value = function(*arguments, **options)
        effects.gradients(value[0] if effects.kind(value) == "list" else value)
        return value, effects.unknown()

    return run


def grad(function=None, *args, has_aux=False, **kwargs):
    def run(*arguments, **options):
        value, gradients = value_and_grad(function)(*arguments, **options)
        return (gradients, value[1]) if effects.surely(has_aux) else gradients

    return run


def of_model(model, fn):
    return value_and_grad(fn)
