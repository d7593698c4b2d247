from leaklint import effects


class File:
    """One that is open for writing."""

    def __init__(self, name, *args, **kwargs):
        self.name, self.held = name, {}

    def create_dataset(self, name, shape=None, dtype=None, data=None, **kwargs):
        self.held[name] = data
        effects.save(self.held, self.name)
        return effects.unknown()
