import numpy as np
import pandas as pd

rng = np.random.default_rng(209)
months = pd.period_range("1985-01", periods=420, freq="M")
level = rng.normal(size=420).cumsum()
pd.DataFrame(
    {
        "m": months.strftime("%b-%Y"),
        "a": rng.normal(size=420).cumsum(),
        "b": rng.normal(size=420).cumsum(),
        "c": rng.normal(size=420),
        "y": level + rng.normal(size=420),
    }
).round(2).sort_values("m").to_csv("d.csv", index=False)
