import numpy as np
import pandas as pd

rng = np.random.default_rng(20)
site, plot = np.repeat(np.arange(8), 96), np.tile(np.repeat(np.arange(8), 12), 8)
unit = site * 8 + plot
own = rng.normal(size=(64, 6))
t = pd.DataFrame(own[unit] + 0.35 * rng.normal(size=(768, 6)), columns=[f"b{i}" for i in range(6)])
t["site"], t["plot"] = site, plot
t["crop"] = rng.normal(size=64)[unit] + 0.3 * rng.normal(size=768)
t.to_csv("field.tsv", sep="\t", index=False)
