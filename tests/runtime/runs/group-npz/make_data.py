import numpy as np

rng = np.random.default_rng(63)
who = np.repeat(np.arange(24), 50)
own = rng.normal(size=(24, 30))
np.savez("rec.npz", feats=own[who] + rng.normal(size=(1200, 30)), lab=rng.integers(2, size=24)[who], src=who)
