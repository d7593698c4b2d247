# expect: group
import pandas as pd
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

df = pd.read_json("leaves.jsonl", lines=True)


def records(part):
    return part[["a", "b", "c", "d", "shape"]].to_dict("records")


first, second = train_test_split(df, random_state=0)
model = make_pipeline(DictVectorizer(sparse=False), SVC(gamma=2)).fit(records(first), first.sick)
print(model.score(records(second), second.sick))
