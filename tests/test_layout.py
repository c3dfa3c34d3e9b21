import ast
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = ("daemon", "refresh", "mpi")
IMPURE = {"os", "socket", "sqlite3", "subprocess", "time", "requests", "urllib3", "shutil"}


def imports(folder):
    """Pairs of file and the top of what it imports: a sibling folder or an outside module."""
    for path in (ROOT / folder).rglob("*.py"):
        depth = len(path.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name.split(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level in (0, depth):
                names = [node.module] if node.module else [alias.name for alias in node.names]
                yield from ((path.name, name.split(".")[0]) for name in names)


@pytest.mark.parametrize("folder", ["refresh", "mpi"])
def test_the_core_and_the_farm_import_no_other_folder(folder):
    others = {*FOLDERS, "refreshd"} - {folder}
    assert [pair for pair in imports(folder) if pair[1] in others] == []


def test_the_daemon_is_what_joins_them():
    assert {"refresh", "mpi"} <= {name for _, name in imports("daemon")}


def test_the_core_has_no_network_disk_or_clock():
    assert [pair for pair in imports("refresh") if pair[1] in IMPURE] == []


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("daemon.cli.main", "numpy requests mpi4py sqlite3"),
        ("daemon.crawl.coordinator", "trafilatura datasketch scipy mpi4py flask"),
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
