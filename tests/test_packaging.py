import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

CONFIGURATION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
EXTRAS = CONFIGURATION["project"]["optional-dependencies"]
FOR_USERS = [
    *CONFIGURATION["project"]["dependencies"],
    *(line for extra in EXTRAS if extra != "dev" for line in EXTRAS[extra]),
]
# Each is pinned to a narrow range by a package that we do declare. Naming it too would only make pip backtrack.
PINNED_BY_ANOTHER = {"botocore", "pydantic-core"}


def pins():
    lines = [line for line in (ROOT / "constraints.txt").read_text("utf-8").splitlines() if not line.startswith("#")]
    assert [line for line in lines if not re.fullmatch(r"[a-z0-9-]+==[\w.]+", line)] == []
    return dict(line.split("==") for line in lines)


def imports(folder):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((alias.name.partition(".")[0], file) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0], file


def test_every_package_that_the_source_imports_is_declared():
    declared = {canonicalize_name(Requirement(line).name) for line in FOR_USERS} | PINNED_BY_ANOTHER
    providers = packages_distributions()
    undeclared = {
        module: str(file.relative_to(ROOT))
        for folder in CONFIGURATION["tool"]["setuptools"]["package-dir"].values()
        for module, file in imports(folder)
        if module not in sys.stdlib_module_names
        and not declared & set(map(canonicalize_name, providers.get(module, ())))
    }
    assert undeclared == {}


def test_every_requirement_is_pinned_within_its_range():
    pinned = pins()
    for requirement in map(Requirement, [*FOR_USERS, *EXTRAS["dev"]]):
        if requirement.name != "pixelfence":
            assert pinned[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_only_opencv_is_the_one_that_needs_no_display():
    assert list(map(canonicalize_name, set(packages_distributions()["cv2"]))) == ["opencv-python-headless"]


def test_no_two_classes_share_a_name():
    files = (
        file
        for folder in CONFIGURATION["tool"]["setuptools"]["package-dir"].values()
        for file in (ROOT / folder).rglob("*.py")
    )
    names = Counter(
        node.name for file in files for node in ast.parse(file.read_bytes()).body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
