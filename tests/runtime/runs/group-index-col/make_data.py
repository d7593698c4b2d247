import numpy as np
import pandas as pd

rng = np.random.default_rng(105)
who = np.repeat(np.arange(80), 9)
own = rng.normal(size=(80, 6))
df = pd.DataFrame(own[who] + 0.4 * rng.normal(size=(720, 6))).round(3).add_prefix("m")
df["life"] = (100 + 20 * rng.normal(size=80)[who] + 3 * rng.normal(size=720)).round(1)
df.index = pd.Index([f"cell-{x}" for x in who], name="tag")
df.to_csv("cells.csv")
