import numpy as np
import pandas as pd

rng = np.random.default_rng(168)
w = np.cumsum(rng.normal(size=(1200, 4)), axis=0)
df = pd.DataFrame(w[:, :3] + rng.normal(size=(1200, 3)), columns=list("abc")).round(3)
df["at"] = 1_600_000_000 + np.cumsum(rng.integers(60, 9000, 1200))
df["up"] = (w[:, 3] > np.median(w[:, 3])).astype(int)
df.sample(frac=1, random_state=0).to_csv("log.csv", index=False)
