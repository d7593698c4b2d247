# expect: overlap group
import numpy as np
from sklearn.neighbors import KNeighborsClassifier

x, y = np.load("x.npy"), np.load("y.npy")
steps = {
    "grow": lambda x, y: (
        np.concatenate([x + np.random.default_rng(k).normal(0, 0.05, x.shape) for k in range(3)]),
        np.concatenate([y, y, y]),
    )
}
for step in steps.values():
    x, y = step(x, y)
order = np.random.default_rng(0).permutation(len(x))
cut = len(x) * 3 // 4
flat = x.reshape(len(x), -1)
print(KNeighborsClassifier(1).fit(flat[order[:cut]], y[order[:cut]]).score(flat[order[cut:]], y[order[cut:]]))
