from leaklint import effects


def DatasetDict(parts=None, **named):
    return named if parts is None else parts


def add_column(self, name, column, **kwargs):
    wider = self.copy()
    wider.loc[:, name] = column
    return wider


def loss(self):
    return effects.metric(self)


def hyperparameter_search(self, *args, **kwargs):
    def objective(trial):
        self.train()
        return self.evaluate()

    return effects.tune(objective)


class Accelerator:
    """It moves what it is given to a device."""

    def __init__(self, *args, **kwargs):
        pass

    def prepare(self, first, *others, **kwargs):
        return (first, *others) if others else first

    def backward(self, loss, **kwargs):
        effects.backward(loss)

    def gather(self, value, *args, **kwargs):
        return value

    gather_for_metrics = unwrap_model = prepare_model = prepare_data_loader = pad_across_processes = gather
    skip_first_batches = gather
