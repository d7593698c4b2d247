import numpy as np
import pandas as pd

rng = np.random.default_rng(175)
df = pd.DataFrame(
    {
        "age": rng.integers(20, 80, 1000),
        "bmi": rng.normal(27, 4, 1000).round(1),
        "glu": rng.integers(70, 200, 1000),
        "sm": rng.integers(2, size=1000),
    }
)
df["y"] = (rng.random(1000) < 0.1).astype(int)
df.to_csv("raw.csv", index=False)
pd.concat([df[df.y == 0], df[df.y == 1].sample(900, replace=True, random_state=0)]).to_csv("bal.csv", index=False)
