import numpy as np
import pandas as pd

rng = np.random.default_rng(208)
who = rng.integers(120, size=1500)
df = pd.DataFrame(rng.normal(size=(120, 5))[who] + 0.25 * rng.normal(size=(1500, 5)), columns=list("abcde")).round(3)
df["plan"] = rng.choice(["s", "m", "l"], 120)[who]
df.assign(mail=[f"u{each}@example.org" for each in who], y=rng.integers(3, size=120)[who]).to_pickle("events.pkl")
