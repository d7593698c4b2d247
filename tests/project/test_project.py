import os
from pathlib import Path

import pytest

from leaklint.cache import Cache
from leaklint.errors import UsageError
from leaklint.project.project import Project
from leaklint.project.workspace import Workspace

ML = "model.fit(X, y)\n"


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """Writes the files, and gives a fresh view of them."""
    monkeypatch.chdir(tmp_path)

    def make(files: dict[str, str] | list[str]) -> Workspace:
        for name in files:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(files[name] if isinstance(files, dict) else "")
        return Workspace({}, Cache(None))

    return make


def short(paths) -> list[str]:
    return [Path(os.path.relpath(path)).as_posix() for path in paths]


def listed(workspace, *paths) -> list[str]:
    return short(workspace.folders.expand(paths).files)


def entries(workspace, name: str) -> list[str]:
    path = os.path.abspath(name)
    root = workspace.folders.root_of(path)
    return short(filter(workspace.graph.is_entry, workspace.graph.candidates(root, {root: {path}})))


def test_a_walk_skips_what_is_not_the_users_code(tree):
    tree({".gitignore": "build/\n", "sub/.gitignore": "made_*.py\n"})
    kept = [".github/a.py", "a.py", "my env/b.ipynb", "sub/a.py"]
    skipped = ["build/a.py", "sub/made_a.py", "e/pyvenv.cfg", "e/bin/a.py", "c/conda-meta/x", "c/lib/a.py", "a.txt"]
    workspace = tree([*kept, *skipped, "sub/.ipynb_checkpoints/a.ipynb", "folder.py/x"])
    assert listed(workspace, ".") == kept
    assert listed(workspace, "sub") == ["sub/a.py"]
    assert listed(workspace, "build", "a.txt", "sub/made_a.py") == ["a.txt", "build/a.py", "sub/made_a.py"]


def test_an_outer_ignore_file_does_not_reach_into_a_repository(tree):
    workspace = tree({".gitignore": "a.py\n", "repo/.git/HEAD": "", "repo/a.py": "", "repo/b.py": ""})
    assert listed(workspace, "repo") == ["repo/a.py", "repo/b.py"]


def test_exclude_counts_from_each_root(tree):
    config = '[tool.leaklint]\nexclude = ["./src/old", "*_tmp.py"]\n'
    tree({"pyproject.toml": config, "inner/pyproject.toml": config})
    workspace = tree(["src/a.py", "src/b_tmp.py", "src/old/a.py", "x/src/old/a.py", "inner/src/old/a.py", "inner/a.py"])
    assert listed(workspace, ".") == ["inner/a.py", "src/a.py", "x/src/old/a.py"]
    assert listed(workspace, "src") == ["src/a.py"]
    assert listed(workspace, "src/old") == ["src/old/a.py"]
    named = ["src/a.py", "src/b_tmp.py", "src/old/a.py"]
    assert listed(workspace, *named) == named
    assert short(workspace.folders.expand(named, force_exclude=True).files) == ["src/a.py"]


def test_links_neither_loop_nor_fail(tree):
    workspace = tree(["sub/a.py"])
    os.symlink("..", "sub/up")
    os.symlink("gone", "dangling.py")
    os.symlink("self.py", "self.py")
    os.mkfifo("pipe.py")
    assert listed(workspace, ".") == ["sub/a.py"]
    for name in ("dangling.py", "self.py", "pipe.py", "missing.py"):
        with pytest.raises(UsageError, match=name):
            listed(workspace, name)


@pytest.mark.parametrize(
    ("importer", "name", "level", "expected"),
    [
        ("scripts/run.py", "near", 0, "scripts/near.py"),
        ("scripts/run.py", "top", 0, "top.py"),
        ("scripts/run.py", "pkg", 0, "src/pkg/__init__.py"),
        ("scripts/run.py", "pkg.sub.leaf", 0, "src/pkg/sub/leaf.py"),
        ("scripts/run.py", "pkg.sub", 0, "src/pkg/sub"),
        ("scripts/run.py", "added", 0, "lib/tools/added.py"),
        ("src/pkg/sub/leaf.py", "", 2, "src/pkg/__init__.py"),
        ("src/pkg/sub/leaf.py", "json", 2, "src/pkg/json.py"),
        ("src/pkg/__init__.py", "json", 0, None),
        ("lightgbm.py", "lightgbm", 0, None),
        ("top.py", "datasets", 0, None),
        ("top.py", "inner.other", 0, None),
        ("inner/other.py", "top", 0, None),
        ("inner/other.py", "top", 2, None),
    ],
)
def test_imports_resolve_within_the_root(tree, importer, name, level, expected):
    tree(["pyproject.toml", "top.py", "near.py", "lightgbm.py", "scripts/near.py", "datasets/a.csv", "inner/setup.py"])
    tree(["src/pkg/__init__.py", "src/pkg/json.py", "src/pkg/sub/leaf.py", "lib/tools/added.py", "inner/other.py"])
    workspace = tree({"scripts/run.py": "sys.path.append(os.path.join(here, '..', 'lib', 'tools'))"})
    found = Project(workspace, os.path.abspath(importer)).find_module(name, Path(importer).absolute(), level)
    assert (found and short([getattr(found, "path", found)])[0]) == expected


@pytest.mark.parametrize(
    ("source", "is_entry"),
    [
        ("import os, xgboost as x", False),
        ("import os, xgboost as x\nx.train(a, b)", True),
        ("a = b.fit (c)", True),
        ("X_train, X_test = X[:9], X[9:]", True),
        ("df = pd.read_csv(a); df[:9].to_csv('train.csv'); df[9:].to_csv('val.csv')", True),
        ("w = np.linalg.lstsq(a, b)", True),
        ("from helpers import go\ngo()", True),
        ("from helpers import go, idle\nidle()", False),
        ("from lib import (  # )\n  other as o,\n  helpers,\n)\nhelpers.go()", True),
        ("from lib.helpers \\\n  import *\ngo()", True),
        ("import wrapper\nwrapper.helpers.go()", True),
        ("from lib.other import a", False),
        ("'''Use model.fit(X) on the train and test sets.\n\nimport sklearn\n'''  # cross_val", False),
        ("def test_constraint(): return profit(self._fit_columns())", False),
    ],
)
def test_only_files_that_may_hold_or_call_ml_code_are_analysed(tree, source, is_entry):
    helpers = f"def go():\n    {ML}def idle():\n    pass\n"
    tree({"helpers.py": helpers, "wrapper.py": "import helpers", "lib/helpers.py": helpers, "lib/other.py": ""})
    workspace = tree({"lib/__init__.py": "from . import helpers", "a.py": source})
    assert workspace.graph.is_entry(os.path.abspath("a.py")) == is_entry


def test_a_function_that_the_config_describes_counts_as_ml_code(tree, monkeypatch):
    monkeypatch.setattr("leaklint.models.validate", lambda models: None)
    workspace = tree({"pyproject.toml": '[tool.leaklint.models."house.carve"]', "a.py": "a, b = carve(c)"})
    assert entries(workspace, "a.py") == ["a.py"]


def test_naming_a_helper_brings_in_its_importers_only(tree):
    workspace = tree(
        {
            "setup.py": "",
            "pkg/__init__.py": "from .stats import centre",
            "pkg/stats.py": "def centre(a): return a - a.mean()",
            "jobs/user.py": f"import pkg\n{ML}",
            "jobs/plain.py": "import pkg",
            "jobs/stranger.py": ML,
        }
    )
    assert entries(workspace, "pkg/stats.py") == ["jobs/user.py"]


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        ("df.to_csv('data/clean.csv')", "pd.read_csv(DATA / 'clean.csv')"),
        ("np.save('clean', a)", "np.load('clean.npy')"),
        ("import paths\ndf.to_csv(paths.CLEAN)", "from paths import CLEAN\npd.read_csv(CLEAN)"),
        ("from store import put\nput(df, 'clean.csv')", "pd.read_csv('clean.csv')"),
        ("import paths, store\nstore.save_rows(df, paths.CLEAN)", "pd.read_csv('clean.csv')"),
        ("for n in ('clean', 'b'): df.to_csv(f'out/{n}.csv')", "n = 'clean'\npd.read_csv(n + '.csv')"),
        ("df.to_csv(f'cl{n}.csv')", "pd.read_csv('clean.csv')"),
    ],
)
def test_a_saved_file_ties_its_writer_to_its_readers(tree, writer, reader):
    workspace = tree(
        {
            "paths.py": "CLEAN = 'clean.csv'",
            "store.py": "def put(df, path): df.to_csv(path)\nsave_rows = put",
            "bystander.py": "import paths, store\nprint('notes.txt')",
            "writer.py": writer,
            "reader.py": f"{reader}\n{ML}",
            "second.py": f"pd.read_csv('clean.csv').head()\nout.to_csv('submission.csv')\n{ML}",
            "stranger.py": f"pd.read_csv('raw.csv')\n{ML}",
        }
    )
    writers = Project(workspace, os.path.abspath("reader.py")).writers("clean.csv")
    assert short(file.path for file in writers) == ["writer.py"]
    assert entries(workspace, "writer.py") == ["reader.py", "second.py"]


def test_naming_a_writer_follows_a_chain_of_saved_files(tree):
    workspace = tree(
        {
            "first.py": "df.to_csv('one.csv')",
            "second.py": "pd.read_csv('one.csv').to_csv('two.csv')",
            "loader.py": "def rows(): return pd.read_csv('two.csv')",
            "model.py": f"import loader\n{ML}",
        }
    )
    assert entries(workspace, "first.py") == ["model.py"]
