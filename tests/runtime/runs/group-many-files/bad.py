# expect: group
import glob

import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

parts = [pd.read_csv(f) for f in sorted(glob.glob("raw/*.csv"))]
tr, te = train_test_split(pd.concat(parts, ignore_index=True), random_state=0)
m = KNeighborsClassifier().fit(tr.drop(columns="cls"), tr.cls)
print(m.score(te.drop(columns="cls"), te.cls))
