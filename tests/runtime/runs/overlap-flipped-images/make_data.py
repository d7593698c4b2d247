import numpy as np

rng = np.random.default_rng(154)
x = rng.random((300, 8, 8)).astype("float32")
np.save("x.npy", x)
np.save("y.npy", rng.integers(3, size=300))
