import numpy as np
from sklearn.ensemble import BaggingClassifier

data = np.loadtxt("d.csv", delimiter=",", skiprows=1)
data = np.unique(data, axis=0)
np.random.default_rng(0).shuffle(data)
a, b = np.split(data, [int(0.8 * len(data))])
print((BaggingClassifier(random_state=0).fit(a[:, :-1], a[:, -1]).predict(b[:, :-1]) == b[:, -1]).mean())
