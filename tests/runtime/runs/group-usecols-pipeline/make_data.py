import numpy as np
import pandas as pd

rng = np.random.default_rng(154)
who = np.repeat(np.arange(70), 10)
own = rng.normal(size=(70, 4))
df = pd.DataFrame(own[who] + 0.3 * rng.normal(size=(700, 4)), columns=list("abcd")).round(3)
df["kind"] = rng.choice(list("xyz"), 700)
df["serial"] = (rng.permutation(70) * 13 + 5000)[who]
df["wear"] = np.exp(rng.normal(size=70)[who] + 0.2 * rng.normal(size=700)).round(3)
df.sample(frac=1, random_state=0).to_json("units.jsonl", orient="records", lines=True)
