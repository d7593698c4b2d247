from leaklint import effects


class TimeSeriesDataSet:
    def __init__(self, data, *args, **kwargs):
        self.rows = data.select_dtypes(effects.unknown())

    @classmethod
    def from_dataset(cls, dataset, data, *args, predict=False, min_prediction_idx=None, **kwargs):
        if effects.kind(min_prediction_idx) == "none" and not effects.surely(predict):
            return cls(data)
        return cls(effects.after(data, dataset.rows))

    def to_dataloader(self, *args, **kwargs):
        return self.rows
