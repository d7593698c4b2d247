import csv

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

with open("plots.csv") as file:
    records = list(csv.DictReader(file))
X = np.array([[float(row[name]) for name in "abcde"] for row in records])
y = np.array([float(row["crop"]) for row in records])
held = np.array([int(row["farm"][1:]) < 20 for row in records])
print(KNeighborsRegressor(3).fit(X[~held], y[~held]).score(X[held], y[held]))
