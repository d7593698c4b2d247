import numpy as np
from scipy.io import savemat

rng = np.random.default_rng(208)
who = np.repeat(np.arange(60), 9)
X = rng.normal(size=(60, 7))[who] + 0.3 * rng.normal(size=(540, 7))
savemat("d.mat", {"feats": X, "lab": rng.integers(2, size=60)[who][:, None], "rec": who[:, None].astype(float)})
