import numpy as np
import pandas as pd

rng = np.random.default_rng(161)
df = pd.DataFrame(rng.normal(size=(500, 5)).round(3), columns=list("abcde"))
df["y"] = rng.integers(2, size=500)
df.assign(no=np.arange(500)).to_csv("one.csv", index=False)
d = pd.concat([df, df[:250]]).sample(frac=1, random_state=0)
d.assign(no=np.arange(750)).to_csv("two.csv", index=False)
