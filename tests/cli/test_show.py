"""`leaklint show` and the count that ends `check` say what was understood."""

import json
from textwrap import dedent

import pytest

from tests.analysis.programs import FIXTURES

HIDDEN_STEP = "from acme.features import tidy\nX = tidy(X)\n"


def told(project, *paths):
    result = project.run("show", "--format", "json", *paths)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def three(project):
    project.write("a_sound.py", project.sound)
    project.write("b_leaky.py", project.leaky)
    project.write("c_lost.py", project.leaky.replace(project.fit, HIDDEN_STEP))
    return project


def test_check_ends_with_the_count_also_from_the_cache(three):
    for _ in range(2):
        assert three.check().stdout.endswith("\n3 evaluations: 1 sound, 1 leaky, 1 not followed\n")
    assert three.check("a_sound.py").stdout.endswith("\n1 evaluation: 1 sound, 0 leaky, 0 not followed\n")
    assert "2 sound, 0 leaky" in three.check("--ignore", "LK101").stdout


def test_json_tells_the_steps_in_order(three):
    three.check()
    sound, leaky, lost = told(three)

    assert [each["verdict"] for each in (sound, leaky, lost)] == ["sound", "leaky", "not-followed"]
    assert (leaky["path"], leaky["line"], leaky["cell"]) == ("b_leaky.py", 11, None)
    steps = [(step["line"], step["role"]) for step in leaky["steps"]]
    assert steps == [(6, "load"), (8, "step"), (9, "split"), (10, "fit"), (11, "score")]
    assert [(each["code"], each["line"]) for each in leaky["findings"]] == [("LK101", 8)]
    assert (sound["lost"], lost["lost"]["line"], lost["lost"]["call"]) == (None, 9, "acme.features.tidy")


def test_the_suggested_model_mends_the_trail(three):
    assert '[tool.leaklint.models."acme.features.tidy"]` with `does = "keep"`' in three.run("show", "c_lost.py").stdout
    for effect, verdict in [("keep", "sound"), ("fit-transform", "leaky")]:
        three.write("pyproject.toml", f'[tool.leaklint.models."acme.features.tidy"]\ndoes = "{effect}"')
        assert [each["verdict"] for each in told(three, "c_lost.py")] == [verdict]


def test_the_notice_is_off_by_default(three):
    assert three.found("c_lost.py", "--select", "LK") == []
    assert three.found("c_lost.py", "--select", "LK004") == [("c_lost.py", 9, "LK004")]


def test_metrics_and_training_scores_add_no_evaluation(project):
    more = "print(model.score(X_train, y_train))\nprint(((model.predict(X_test) - y_test) ** 2).mean())\n"
    project.write("train.py", project.sound + more)
    assert [each["verdict"] for each in told(project)] == ["sound"]


def test_the_steps_that_a_trainer_calls_add_no_evaluation(project):
    project.write("train.py", (FIXTURES / "libraries/lightning/Trainer-in-folds/good.py").read_text("utf-8"))
    assert [each["verdict"] for each in told(project)] == ["sound"]


NETWORK = """import tensorflow as tf, torch
from torch.utils.data import DataLoader
from torchvision.datasets import MNIST
model = torch.nn.Linear(9, 2)
{before}
for x, y in DataLoader(MNIST("data", train=True)):
    (torch.nn.functional.cross_entropy(model(x), y) + {term}).backward()
for x, y in DataLoader(MNIST("data", train=False)):
    print(torch.nn.functional.cross_entropy(model(x), y))
"""


@pytest.mark.parametrize(
    ("before", "term"),
    [
        ("", "torch.nn.functional.mse_loss(model.left, model.right)"),
        ("loss = tf.nn.softmax_cross_entropy_with_logits(tf.placeholder(), tf.placeholder())", "0"),
    ],
    ids=["term of the training loss", "node of a graph"],
)
def test_a_metric_that_scores_no_model_adds_no_evaluation(project, before, term):
    project.write("train.py", NETWORK.format(before=before, term=term))
    assert [each["verdict"] for each in told(project)] == ["sound"]


def test_a_helper_on_unknown_rows_is_not_followed_until_it_has_a_caller(project):
    header = "def run(X_train, X_test, y_train, y_test):\n"
    body = "".join(f"    {line}\n" for line in project.score.splitlines())
    project.write("helper.py", project.imports + header + body)
    assert [(each["lost"]["missing"], each["lost"]["call"]) for each in told(project)] == [("caller", "run")]

    call = "from helper import run\nrun(X_train, X_test, y_train, y_test)\n"
    project.write("train.py", project.imports + project.load + project.split + call)
    assert [each["verdict"] for each in told(project)] == ["sound"]


@pytest.mark.parametrize(
    ("made", "missing"),
    [
        ('joblib.load("model.bin")', "training"),
        ('store.load_model("rent")', "training"),
        ('Net.load_from_checkpoint("best.ckpt")', "training"),
        ('SKLearn("entry.py").deploy()', "training"),
        ("store.make()", "model"),
    ],
)
def test_a_saved_model_is_told_from_a_lost_one(project, made, missing):
    score = "import joblib, lightning, store\nfrom sagemaker.sklearn import SKLearn\n"
    score += f"class Net(lightning.LightningModule): ...\nmodel = {made}\nprint(model.score(X_test, y_test))\n"
    project.write("score.py", project.imports + project.load + project.split + score)
    assert [(each["verdict"], each["lost"]["missing"]) for each in told(project)] == [("not-followed", missing)]


@pytest.mark.parametrize(("file", "count"), [("test_ranker.py", 0), ("ranker.py", 1)])
def test_a_fit_that_a_unit_test_only_tries_out_is_no_evaluation(project, file, count):
    project.write(file, "from sklearn.svm import SVC\ndef test_fit(X, y):\n    assert SVC().fit(X, y).classes_\n")
    assert len(told(project)) == count


def test_starting_a_remote_job_is_no_evaluation(project):
    project.write("start.py", 'from sagemaker.sklearn import SKLearn\nSKLearn("entry.py").fit({"train": address})\n')
    assert told(project) == []


def test_solving_equations_is_no_evaluation(project):
    project.write("turn.py", "import numpy as np\ndef turn(a, b):\n    return np.linalg.lstsq(a, b)\n")
    assert told(project) == []


FOLLOWED = {
    "three files joined and cut again": """
        parts = [pd.read_csv(name) for name in ("train.csv", "valid.csv", "test.csv")]
        first = len(parts[0])
        second = first + len(parts[1])
        table = pd.concat(parts)
        model = SVC().fit(table[["x"]][:first], table["y"][:first])
        print(model.score(table[["x"]][first:second], table["y"][first:second]))
        print(model.score(table[["x"]][second:], table["y"][second:]))""",
    "slice objects": """
        table, head, tail = pd.read_csv("a.csv"), slice(800), slice(800, None)
        model = SVC().fit(table[["x"]][head], table["y"][head])
        print(model.score(table[["x"]][tail], table["y"][tail]))""",
    "codes marked in an empty vector": """
        def encoded(table):
            vectors = []
            for codes in table["codes"]:
                vector = np.zeros(99)
                vector[codes] = 1
                vectors.append(vector)
            return np.array(vectors)
        train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
        print(SVC().fit(encoded(train), train["y"]).score(encoded(test), test["y"]))""",
    "masks that a loop fills": """
        def as_mask(ids):
            mask = torch.zeros(99).bool()
            for each in ids:
                mask[each] = True
            return mask
        graph, net = np.load("graph.npz"), torch.nn.Linear(1, 1)
        train_mask, test_mask = as_mask(graph["train_ids"]), as_mask(graph["test_ids"])
        nll_loss(net(graph["x"])[train_mask], graph["y"][train_mask]).backward()
        print(nll_loss(net(graph["x"])[test_mask], graph["y"][test_mask]))""",
    "checks of an estimator's input": """
        from sklearn.utils import check_random_state
        from sklearn.utils.validation import validate_data
        table, model = pd.read_csv("a.csv"), SVC()
        X, y = validate_data(model, table[["x"]], table["y"])
        order = check_random_state(0).permutation(len(X))
        print(model.fit(X[order[:80]], y[order[:80]]).score(X[order[80:]], y[order[80:]]))""",
    "a network that reads a global graph": """
        from torch_geometric.datasets import Planetoid
        from layers import Blend
        graph = Planetoid("data", "Cora")[0]
        class Net(torch.nn.Module):
            def __init__(self):
                self.layers = [Blend(), Blend()]
            def forward(self):
                return self.layers[-1](graph.x)
        net = Net()
        nll_loss(net()[graph.train_mask], graph.y[graph.train_mask]).backward()
        print(nll_loss(net()[graph.test_mask], graph.y[graph.test_mask]))""",
    "items that reach the network out of sight": """
        import queue
        net, waiting = torch.nn.Linear(1, 1), queue.Queue()
        for row in pd.read_csv("train.csv").itertuples():
            waiting.put(row.x)
            nll_loss(net(waiting.get()), row.y).backward()
        for row in pd.read_csv("test.csv").itertuples():
            waiting.put(row.x)
            print(nll_loss(net(waiting.get()), row.y))""",
}


@pytest.mark.parametrize("name", FOLLOWED)
def test_the_trail_holds(project, name):
    imports = "import numpy as np, pandas as pd, torch\nfrom sklearn.svm import SVC\n"
    project.write("train.py", imports + "from torch.nn.functional import nll_loss\n" + dedent(FOLLOWED[name]))
    assert {each["verdict"] for each in told(project)} == {"sound"}


def test_a_notebook_is_told_by_cell_and_names_stay_text(project):
    project.notebook(
        "model.ipynb", project.imports + project.load.replace("rows", "\\x1b[2J"), project.split + project.score
    )
    text = project.run("show").stdout
    assert "cell 2, line 6  rows come from `\\x1b[2J.csv`" in text
    assert text.startswith("sound: model.ipynb:cell 3:3:7: `LogisticRegression` on `X_test`\n")


def test_unread_code_is_said(project):
    project.write("train.py", project.sound + "def (")
    result = project.run("show")
    assert result.stderr.startswith("LK001 train.py")


def test_a_whole_project_names_the_config_entries_that_match_nothing(three):
    three.write(
        "pyproject.toml",
        """
        [tool.leaklint.models]
        "acme.features.tidy" = { does = "keep" }
        "acme.features.tydy" = { does = "keep" }
        [tool.leaklint.data]
        "data/rows*.csv" = { known-ahead-columns = ["holiday"] }
        "rws.csv" = { group-columns = ["ward"] }
        """,
    )
    assert [line.partition("pyproject.toml: ")[2] for line in three.check().stderr.splitlines()] == [
        '[tool.leaklint.models."acme.features.tydy"] matches no call',
        '[tool.leaklint.data."rws.csv"] matches no file that is loaded',
    ]
    assert three.check("a_sound.py").stderr == ""


@pytest.mark.parametrize(
    ("key", "code"), [("group-columns", "LK401"), ("time-columns", "LK301"), ("post-outcome-columns", "LK602")]
)
def test_a_declared_column_counts_although_the_code_never_names_it(project, key, code):
    project.write("train.py", project.sound)
    project.write("pyproject.toml", f'[tool.leaklint.data."rows.csv"]\n{key} = ["ward"]')
    assert [found for _, _, found in project.found()] == [code]
    project.write("pyproject.toml", f'[tool.leaklint.data."other.csv"]\n{key} = ["ward"]')
    assert project.found() == []


def test_steps_of_one_chain_are_one_finding(project):
    steps = "X = X.fillna(X.median())\n" + project.fit + "X = SelectKBest(k=2).fit_transform(X, y)\n"
    project.write("train.py", project.leaky.replace(project.fit, steps))
    (finding,) = json.loads(project.check("--format", "json").stdout)

    assert (finding["line"], finding["severity"]) == (10, "error")
    assert [each["line"] for each in finding["related"] if each["role"] in ("fit", "statistic")] == [8, 9]
    assert project.found("--ignore", "LK101") == [("train.py", 8, "LK103")]


def test_held_out_rows_without_a_name_are_told_in_the_plural(project):
    project.write(
        "train.py",
        "import numpy as np\nfrom sklearn.svm import SVC\nX, y = np.load('X.npy'), np.load('y.npy')\n"
        "model = SVC().fit(X[:80], y[:80])\nparts = [X[80:]]\nprint(model.score(parts[0], y[80:]))\n",
    )
    assert "line 5  rows are held out\n" in project.run("show").stdout
