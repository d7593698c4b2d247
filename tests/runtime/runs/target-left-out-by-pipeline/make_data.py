import numpy as np
import pandas as pd

rng = np.random.default_rng(189)
n = 800
df = pd.DataFrame(rng.normal(size=(n, 4)).round(3), columns=list("abcd"))
df["mark"] = (60 + 5 * df.a + 10 * rng.normal(size=n)).round()
df["ok"] = df.mark >= 60
df.to_csv("d.csv", index=False)
