from leaklint import effects


class Synthesizer:
    def __init__(self, *args, **kwargs):
        self.rows = effects.unknown()

    def fit(self, data=None, *args, train_data=None, **kwargs):
        self.rows = effects.first(data, train_data).copy()

    def sample(self, *args, **kwargs):
        return effects.variants(self.rows)

    sample_from_conditions = sample
