import pkgutil
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

df = pd.read_csv("w.csv")
y = df.pop("y")
step = pkgutil.resolve_name(Path("steps.txt").read_text())(k=15)
print(cross_val_score(make_pipeline(step, LogisticRegression()), df, y).mean())
