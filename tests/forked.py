"""The `refreshd` command in a process forked from one that has its imports, which saves seconds."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.preloaded"])


def run(argv, cwd, env, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        out, err = Path(scratch, "out"), Path(scratch, "err")
        process = _CONTEXT.Process(target=_main, args=(argv, cwd, env, out, err))
        process.start()
        try:
            process.join(timeout)
            if process.exitcode is None:
                raise TimeoutExpired(argv, timeout)
        finally:
            process.kill()
            process.join()
        return CompletedProcess(argv, process.exitcode, out.read_text(), err.read_text())


def _main(argv, cwd, env, out, err):
    from refreshd.daemon.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, path, mode in ((0, os.devnull, "r"), (1, out, "w"), (2, err, "w")):
        with open(path, mode) as file:
            os.dup2(file.fileno(), descriptor)
    sys.argv = argv
    main()
