import numpy as np
import pandas as pd

rng = np.random.default_rng(147)
df = pd.DataFrame(rng.normal(size=(600, 8)).round(3)).add_prefix("f")
df["y"] = (df.f0 + rng.normal(size=600) > 0).astype(int)
df.to_csv("d.csv", index=False)
