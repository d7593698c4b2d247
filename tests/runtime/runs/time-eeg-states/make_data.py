import numpy as np
from scipy.signal import lfilter

rng = np.random.default_rng(105)
state = np.repeat(np.arange(24) % 2, rng.integers(150, 500, 24))
n = len(state)

x = lfilter([1], [1, -0.99], rng.normal(size=(n, 8)), axis=0)
np.savetxt("eeg.txt", np.column_stack([x.round(3), state]))
