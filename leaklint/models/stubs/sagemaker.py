import torch

from leaklint import effects


class Job:
    def __init__(self, *args, **kwargs):
        pass

    def fit(self, *args, **kwargs):
        """It is given addresses, not rows."""

    def deploy(self, *args, **kwargs):
        served = torch.nn.Sequential()
        served.load_state_dict(effects.unknown())
        return served
