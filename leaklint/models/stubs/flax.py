from leaklint import effects


class Module:
    def apply(self, variables, *args, **kwargs):
        return self(*args, **kwargs)

    def init(self, *args, **kwargs):
        return effects.unknown()


class TrainState:
    @classmethod
    def create(cls, apply_fn=None, **kwargs):
        state = cls()
        state.apply_fn = apply_fn
        return state

    def apply_gradients(self, **kwargs):
        effects.update()
        return self

    def replace(self, **kwargs):
        return self
