import numpy as np
import pandas as pd

rng = np.random.default_rng(215)
df = pd.DataFrame(rng.integers(0, 200, size=(500, 8))).add_prefix("v").assign(y=rng.integers(2, size=500))
pd.concat([df, df[:200]]).to_csv("d.csv", index=False)
