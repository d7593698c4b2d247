import os

import numpy as np
import pandas as pd

rng = np.random.default_rng(112)

os.makedirs("raw", exist_ok=True)
for i in range(30):
    own = rng.normal(size=5)
    pd.DataFrame(own + 0.5 * rng.normal(size=(30, 5)), columns=list("abcde")).round(3).assign(cls=i % 2).to_csv(
        f"raw/r{i:02d}.csv", index=False
    )
