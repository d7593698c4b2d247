import numpy as np
import pandas as pd

rng = np.random.default_rng(140)
who = np.repeat(np.arange(60), 10)
own = rng.normal(size=(60, 12))
df = pd.DataFrame(own[who] + 0.6 * rng.normal(size=(600, 12))).round(3).add_prefix("e")
df.insert(0, "file", [f"case{x:03d}_{i % 10}.png" for i, x in enumerate(who)])
df["y"] = rng.integers(2, size=60)[who]
df.sample(frac=1, random_state=0).to_csv("emb.csv", index=False)
