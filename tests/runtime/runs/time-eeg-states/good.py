import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler

d = np.loadtxt("eeg.txt")
Xa, Xb, ya, yb = train_test_split(d[:, :8], d[:, 8], shuffle=False)
s = MinMaxScaler().fit(Xa)
print(KNeighborsClassifier(1).fit(s.transform(Xa), ya).score(s.transform(Xb), yb))
