import numpy as np
import pandas as pd

rng = np.random.default_rng(133)
n = 900
df = pd.DataFrame(rng.normal(size=(n, 5)).round(3), columns=list("abcde"))
mu = np.exp(4 + 0.3 * df.a + 0.3 * rng.normal(size=n))
share = rng.uniform(0.1, 0.9, n)
df["casual"] = (mu * share).round()
df["member"] = (mu * (1 - share)).round()
df["cnt"] = df.casual + df.member
df.to_csv("r.csv", index=False)
