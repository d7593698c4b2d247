# expect: pre
import pkgutil
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

df = pd.read_csv("w.csv")
y = df.pop("y")
step = pkgutil.resolve_name(Path("steps.txt").read_text())(k=15)
keep = df.columns[eval("step.fit(df, y).get_support()")]
print(cross_val_score(LogisticRegression(), df[keep], y).mean())
