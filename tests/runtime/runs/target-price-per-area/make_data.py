import numpy as np
import pandas as pd

rng = np.random.default_rng(147)
n = 900
df = pd.DataFrame(
    {
        "area": rng.integers(30, 200, n),
        "age": rng.integers(80, size=n),
        "km": rng.uniform(0, 30, n).round(1),
        "rooms": rng.integers(1, 6, n),
    }
)
df["price"] = (df.area * rng.lognormal(8, 0.4, n)).round(-2)
df["pps"] = (df.price / df.area).round(1)
df.to_csv("d.csv", index=False)
