import numpy as np
import pandas as pd

rng = np.random.default_rng(206)
who = np.repeat(np.arange(45), 10)
df = pd.DataFrame(rng.normal(size=(45, 6))[who] + 0.3 * rng.normal(size=(450, 6))).round(3)
df.insert(0, "n", [f"voice_S{each:02}_{at % 10}" for at, each in enumerate(who)])
df.assign(y=rng.integers(2, size=45)[who]).to_csv("d.data", index=False, header=False)
