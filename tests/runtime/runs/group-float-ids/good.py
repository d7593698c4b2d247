from scipy.io import loadmat
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import train_test_split

saved = loadmat("d.mat")
X, y = saved["feats"], saved["lab"].ravel()
Xa, Xb, ya, yb = train_test_split(X, y, shuffle=False)
print(QuadraticDiscriminantAnalysis().fit(Xa, ya).score(Xb, yb))
