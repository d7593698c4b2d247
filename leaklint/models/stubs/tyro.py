import typer

from leaklint import effects


def cli(f, *args, **kwargs):
    """The options are a function's parameters or a class's fields."""
    return typer.run(f) if effects.kind(f) == "function" else f(**effects.unknown())
