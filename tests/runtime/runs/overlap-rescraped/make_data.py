import numpy as np
import pandas as pd

rng = np.random.default_rng(119)
df = pd.DataFrame(
    {
        "area": rng.integers(25, 200, 700),
        "rooms": rng.integers(1, 6, 700),
        "floor": rng.integers(0, 20, 700),
        "lat": rng.normal(52, 0.1, 700).round(4),
        "town": rng.choice(list("abcdef"), 700),
    }
)
df["rent"] = (df.area * 11 + 300 * rng.normal(size=700)).round()
df = pd.concat([df, df.sample(250, random_state=0)]).sample(frac=1, random_state=0)
df.insert(0, "ad", np.arange(len(df)))
df.to_csv("ads.csv", index=False)
