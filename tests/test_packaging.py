"""What is published: an sdist, the wheel built from it, and the dependencies that they declare."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def tracked():
    if not (ROOT / ".git").exists():
        pytest.skip("not a git clone")
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    return [name for name in names if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def wheel(tracked, tmp_path_factory):
    # From a copy, since an earlier build's egg-info would supply what the manifest forgets.
    source, dist = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("dist")
    for name in tracked:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    # `build` makes the sdist and then the wheel from that, so the wheel vouches for both.
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, source]
    subprocess.run(command, check=True)
    (path,) = dist.glob("*.whl")
    return path


def test_the_wheel_holds_the_whole_package_and_the_notebooks_and_nothing_else(tracked, wheel):
    expected = {name for name in tracked if name.startswith("lfsgg_core/")}
    expected |= {f"lfsgg_core/{name}" for name in tracked if name.startswith("notebooks/")}
    expected.add("lfsgg_core/matching/_hts.abi3.so")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_one_wheel_serves_every_supported_python(wheel):
    assert "-cp311-abi3-" in wheel.name


def test_the_unpacked_wheel_matches_graphs_and_finds_its_notebooks(wheel, tmp_path):
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    program = """
from lfsgg_core import SceneGraph, match
from lfsgg_core.matching import _hts
from lfsgg_core.suite.catalogue import NOTEBOOKS

graph = SceneGraph.from_triplets([("man", "riding", "horse")])
assert match(graph, graph).hits == 1
print(_hts.__file__, *(notebook.path for notebook in NOTEBOOKS), sep="\\n")
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    said = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True
    )
    paths = list(map(Path, said.splitlines()))
    assert len(paths) == 1 + 9
    assert all(path.is_file() and path.is_relative_to(tmp_path) for path in paths)


def test_the_declared_dependencies_are_those_that_the_package_uses():
    modules = {"cffi", "ipykernel", "jupyterlab"}  # for the C extension, and run with `python -m`
    for path in (ROOT / "lfsgg_core").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    providers = packages_distributions()
    used = {providers[name][0] for name in modules - sys.stdlib_module_names - {"lfsgg_core"}}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {Requirement(line).name for line in project["dependencies"]}
    assert set(map(canonicalize_name, declared)) == set(map(canonicalize_name, used))
