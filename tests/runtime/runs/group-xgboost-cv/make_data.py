import numpy as np
import pandas as pd

rng = np.random.default_rng(202)
who = np.repeat(np.arange(90), 10)
df = pd.DataFrame(rng.normal(size=(90, 5))[who] + 0.15 * rng.normal(size=(900, 5)), columns=list("abcde")).round(3)
df.assign(well=who * 13 + 7, y=(rng.normal(size=90)[who] + 0.2 * rng.normal(size=900)).round(3)).to_csv(
    "d.csv", index=False
)
