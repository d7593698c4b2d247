import numpy as np
import pandas as pd

rng = np.random.default_rng(126)
who = rng.integers(130, size=1400)
own = rng.normal(size=(130, 6))
df = pd.DataFrame(np.exp(own[who] + 0.5 * rng.normal(size=(1400, 6))), columns=list("abcdef")).round(3)
df["acct"] = rng.permutation(10**6)[:130][who]
df["bad"] = (rng.random(1400) < np.where(rng.random(130) < 0.3, 0.8, 0.05)[who]).astype(int)
df.to_csv("tx.csv.gz", index=False)
