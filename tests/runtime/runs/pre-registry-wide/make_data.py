from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(119)
df = pd.DataFrame(rng.normal(size=(120, 1500)).round(3)).add_prefix("g")
df["y"] = rng.integers(2, size=120)
df.to_csv("w.csv", index=False)
Path("steps.txt").write_text("sklearn.feature_selection:SelectKBest")
