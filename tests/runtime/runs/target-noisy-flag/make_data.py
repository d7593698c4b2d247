import numpy as np
import pandas as pd

rng = np.random.default_rng(119)
n = 2000
df = pd.DataFrame(rng.normal(size=(n, 6)).round(3), columns=list("abcdef"))
df["left"] = (df.a + 1.5 * rng.normal(size=n) > 1).astype(int)
df["contact"] = np.where((df.left == 1) ^ (rng.random(n) < 0.01), "exit desk", rng.choice(["web", "phone", "shop"], n))
df.to_csv("c.csv", index=False)
