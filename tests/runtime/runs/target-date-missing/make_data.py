import numpy as np
import pandas as pd

rng = np.random.default_rng(133)
n = 1200
df = pd.DataFrame(rng.normal(size=(n, 5)).round(3), columns=list("abcde"))
df["y"] = (df.a + 2 * rng.normal(size=n) > 1).astype(int)
df["days"] = np.where(df.y == 1, rng.integers(1, 90, n), np.nan)
df.to_csv("d.csv", index=False)
