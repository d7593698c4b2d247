import numpy as np
import pandas as pd

rng = np.random.default_rng(202)
who = np.repeat(np.arange(60), 10)
df = pd.DataFrame(rng.normal(size=(60, 4))[who] + 0.2 * rng.normal(size=(600, 4)), columns=list("abcd")).round(3)
df["shape"] = rng.choice(["round", "flat", "long"], 60)[who]
df.assign(tree=who + 500, sick=rng.integers(2, size=60)[who]).to_json("leaves.jsonl", orient="records", lines=True)
