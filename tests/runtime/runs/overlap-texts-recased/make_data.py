import numpy as np
import pandas as pd

rng = np.random.default_rng(213)
words = [f"w{each}x" for each in range(900)]
texts = [" ".join(rng.choice(words, 12)) for _ in range(500)]
df = pd.DataFrame({"body": texts, "y": rng.integers(2, size=500)})
again = df.sample(250, random_state=0).assign(body=lambda t: t.body.str.upper() + "!")
pd.concat([df, again]).sample(frac=1, random_state=1).to_csv("posts.csv", index=False)
