import numpy as np
import pandas as pd

rng = np.random.default_rng(206)
who = np.repeat(np.arange(50), 8)
df = pd.DataFrame(rng.normal(size=(50, 600))[who] + rng.normal(size=(400, 600))).round(2).add_prefix("g")
df.assign(donor=[f"D{each}" for each in who], status=rng.choice(["case", "control"], 50)[who]).to_csv(
    "cells.csv", index=False
)
