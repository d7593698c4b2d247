import numpy as np
import pandas as pd

rng = np.random.default_rng(201)
who = rng.integers(80, size=800)
df = pd.DataFrame(rng.normal(size=(80, 5))[who] + 0.25 * rng.normal(size=(800, 5)), columns=list("abcde")).round(4)
df.assign(
    farm=[f"f{each}" for each in who], crop=rng.normal(size=80)[who].round(3) + rng.normal(size=800).round(2) / 5
).to_csv("plots.csv", index=False)
