# expect: group
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import classification_report
from sklearn.neural_network import MLPClassifier


@dataclass
class Part:
    X: np.ndarray
    y: np.ndarray


df = pd.read_pickle("events.pkl")
X = pd.get_dummies(df.drop(columns=["mail", "y"]), dtype=float).to_numpy()
side = np.random.default_rng(0).choice(3, len(df), p=[0.6, 0.2, 0.2])
first, _, last = (Part(X[side == each], df.y.to_numpy()[side == each]) for each in range(3))
mean, spread = first.X.mean(axis=0), first.X.std(axis=0)
model = MLPClassifier(30, solver="lbfgs", max_iter=3000, tol=0.01, random_state=0).fit(
    (first.X - mean) / spread, first.y
)
print(classification_report(last.y, model.predict((last.X - mean) / spread)))
