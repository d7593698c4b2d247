import numpy as np
import pandas as pd

rng = np.random.default_rng(175)
who = np.repeat(np.arange(40), 20)
own = rng.normal(size=(40, 20))
o = rng.permutation(800)
np.save("emb.npy", (own[who] + 0.8 * rng.normal(size=(800, 20)))[o])
pd.DataFrame({"voice": [f"v{x}" for x in who[o]], "mood": rng.choice(["sad", "glad", "mad"], 40)[who[o]]}).to_csv(
    "meta.csv", index=False
)
