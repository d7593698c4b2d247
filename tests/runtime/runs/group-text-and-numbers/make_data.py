import numpy as np
import pandas as pd

rng = np.random.default_rng(154)
words = np.array([f"w{i}" for i in range(3000)])
who = rng.integers(70, size=1000)
fav = rng.integers(3000, size=(70, 12))
pd.DataFrame(
    {
        "shop": who * 3 + 11,
        "body": [" ".join([*rng.choice(words, 10), *words[rng.choice(fav[w], 5)]]) for w in who],
        "n": rng.integers(50, size=1000),
        "fake": (rng.random(70) < 0.4)[who],
    }
).to_csv("r.csv", index=False)
