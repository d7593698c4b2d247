import numpy as np
import pandas as pd

rng = np.random.default_rng(207)
who = rng.integers(60, size=700)
df = pd.DataFrame(rng.normal(size=(60, 5))[who] + 0.3 * rng.normal(size=(700, 5)), columns=list("abcde")).round(3)
df.assign(site=[f"s{each}" for each in who], y=rng.integers(2, size=60)[who]).to_csv("d.csv", index=False)
