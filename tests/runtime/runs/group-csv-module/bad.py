# expect: group
import csv

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor

with open("plots.csv") as file:
    records = list(csv.DictReader(file))
X = np.array([[float(row[name]) for name in "abcde"] for row in records])
y = np.array([float(row["crop"]) for row in records])
Xa, Xb, ya, yb = train_test_split(X, y, random_state=0)
print(KNeighborsRegressor(3).fit(Xa, ya).score(Xb, yb))
