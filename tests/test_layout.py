import ast
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = ("daemon", "refresh", "mpi")
MOST_MODULES = 22
PACKAGES = sorted({path.parent for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")})


def test_each_folder_says_its_job():
    inits = [package / "__init__.py" for package in PACKAGES]
    assert [path for path in inits if not ast.get_docstring(ast.parse(path.read_text()))] == []


def test_no_folder_is_crowded_but_that_of_the_commands():
    crowded = [package for package in PACKAGES if len(list(package.glob("*.py"))) > MOST_MODULES]
    assert crowded == [ROOT / "daemon/cli/commands"]


def test_only_the_store_runs_its_sql():
    """import-linter holds the layers, but cannot see a statement. A sink has a database too."""
    allowed = (ROOT / "daemon/store", ROOT / "daemon/sinks/postgres")
    statement = re.compile(r"\.execute(many|script)?\(|\bdb\.connection\b|\b(SELECT|WHERE) ")
    sources = [path for package in PACKAGES for path in package.glob("*.py")]
    running = {path for path in sources if statement.search(path.read_text())}
    assert running
    assert [path for path in running if not any(map(path.is_relative_to, allowed))] == []


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("daemon.cli.main", "numpy requests mpi4py sqlite3"),
        ("daemon.crawl.coordinator", "trafilatura datasketch scipy mpi4py flask apscheduler"),
    ],
)
def test_heavy_libraries_stay_out_of_processes_that_do_not_need_them(module, heavy):
    code = f"import sys, refreshd.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(heavy.split()) & set(loaded) == set()


def test_the_wheel_holds_every_module_and_data_file(tmp_path):
    sources = [
        path.relative_to(ROOT)
        for folder in FOLDERS
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    ]
    for path in (*sources, Path("pyproject.toml"), Path("README.md")):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes((ROOT / path).read_bytes())
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check"]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {f"refreshd/{path}" for path in sources}
