import PyEMD
import pywt

from leaklint import effects


class EMD:
    def __init__(self, *args, **kwargs):
        pass

    def __call__(self, S, *args, **kwargs):
        self.modes = PyEMD.emd(S)
        return self.modes

    emd = eemd = ceemdan = __call__

    def get_imfs_and_residue(self):
        return self.modes, self.modes[0]

    get_imfs_and_trend = get_imfs_and_residue


def VMD(f, *args, **kwargs):
    return PyEMD.emd(f), effects.unknown(), effects.unknown()


def cwt(data, *args, **kwargs):
    return pywt.swt(data), effects.unknown()
