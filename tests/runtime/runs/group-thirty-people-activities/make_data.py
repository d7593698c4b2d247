import numpy as np
import pandas as pd

rng = np.random.default_rng(210)
who = np.repeat(np.arange(30), 80)
act = rng.integers(4, size=2400)
df = (
    pd.DataFrame(
        0.5 * rng.normal(size=(4, 9))[act] + rng.normal(size=(120, 9))[who * 4 + act] + 0.5 * rng.normal(size=(2400, 9))
    )
    .add_prefix("c")
    .round(3)
)
df["who"] = rng.permutation(30)[who]
df["act"] = act
df.sample(frac=1, random_state=0).to_csv("h.csv", index=False)
