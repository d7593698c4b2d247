# expect: group
import csv
import random

from sklearn.metrics import accuracy_score
from sklearn.neighbors import KNeighborsClassifier

with open("d.data") as file:
    lines = list(csv.reader(file))
random.Random(0).shuffle(lines)
X = [[float(cell) for cell in line[1:-1]] for line in lines]
y = [int(line[-1]) for line in lines]
print(accuracy_score(y[350:], KNeighborsClassifier(3).fit(X[:350], y[:350]).predict(X[350:])))
