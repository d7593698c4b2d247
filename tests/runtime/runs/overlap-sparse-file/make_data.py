import numpy as np
from scipy import sparse

rng = np.random.default_rng(214)
X = sparse.random(500, 3000, density=0.01, format="csr", random_state=0)
rows = rng.permutation(np.append(np.arange(500), rng.integers(500, size=200)))
sparse.save_npz("x.npz", X[rows])
np.save("y.npy", rng.integers(2, size=500)[rows])
