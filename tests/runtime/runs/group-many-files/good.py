import glob

import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

parts = [pd.read_csv(f) for f in sorted(glob.glob("raw/*.csv"))]
tr, te = pd.concat(parts[:22]), pd.concat(parts[22:])
m = KNeighborsClassifier().fit(tr.drop(columns="cls"), tr.cls)
print(m.score(te.drop(columns="cls"), te.cls))
