import numpy as np
import pandas as pd

rng = np.random.default_rng(212)
words = [f"v{each}" for each in range(700)]
df = pd.DataFrame(
    {
        "text": [" ".join(rng.choice(words, 15)) for _ in range(600)],
        "topic": rng.choice(list("pqr"), 600),
        "y": rng.integers(2, size=600),
    }
)
pd.concat([df, df.sample(150, random_state=0)]).sample(frac=1, random_state=0).to_csv("d.csv", index=False)
