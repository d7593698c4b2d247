import lightgbm


def refit(self, data, label, *args, **kwargs):
    """A new booster, with the same trees and new leaves."""
    return lightgbm.train({}, lightgbm.Dataset(data, label), init_model=self)
