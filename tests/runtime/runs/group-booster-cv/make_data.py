import numpy as np
import pandas as pd

rng = np.random.default_rng(205)
who = rng.integers(100, size=1200)
df = pd.DataFrame(rng.normal(size=(100, 6))[who] + 0.2 * rng.normal(size=(1200, 6)), columns=list("abcdef")).round(3)
df.assign(card=rng.permutation(10**5)[:100][who], y=rng.integers(2, size=100)[who]).to_csv("pay.csv", index=False)
