import pathlib

import numpy as np

rng = np.random.default_rng(200)
own, sick = rng.normal(size=(40, 8, 8)), rng.integers(2, size=40)
for who in range(40):
    folder = pathlib.Path("scans", ["well", "ill"][sick[who]])
    folder.mkdir(parents=True, exist_ok=True)
    for cut in range(8):
        np.save(folder / f"case{who:02}_{cut}.npy", own[who] + 0.6 * rng.normal(size=(8, 8)))
