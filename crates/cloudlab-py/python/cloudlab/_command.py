"""The `cloudlab` command, which here also takes `--python FILE`."""

import contextlib
import signal
import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from cloudlab import _native
from cloudlab._bundle import SourceLoader
from cloudlab._errors import CloudlabError, InputError
from cloudlab._maker import BUNDLE_FLAG, Maker

PYTHON_FLAG = "--python"
HELP = f"\nWith any command, {PYTHON_FLAG} FILE adds the policies that a Python file defines."


def main() -> int:
    """Runs the command line, and gives its status."""
    # Ctrl-C ends the command at once, as it does the executable. Workers end with their parent.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        arguments, files = _take(sys.argv[1:], PYTHON_FLAG)
        if arguments[-3:-2] == [_native.TASK_COMMAND]:
            return _run_task(arguments)
        for file in files:
            _load(file)
    except CloudlabError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return _run(arguments)


def _run(arguments: list[str]) -> int:
    makers: list[Maker] = []

    def find_maker(design: str, out: Path, slurm: bool) -> Maker:
        makers.append(Maker.for_study(design, out, slurm))
        return makers[-1]

    # What a policy prints must not get into --json.
    with contextlib.redirect_stdout(sys.stderr):
        status, raised = _native.command(["cloudlab", *arguments], find_maker)
    if raised and raised.__traceback__:
        traceback.print_exception(raised)
    for maker in makers:
        maker.close()
        if status and (remote := maker.traceback()):
            print(remote, file=sys.stderr)
    if arguments in (["--help"], ["-h"], ["help"]):
        print(HELP)
    return status


def _run_task(arguments: list[str]) -> int:
    (*_, batch, task), bundles = _take(arguments, BUNDLE_FLAG)
    with contextlib.closing(Maker.for_task(bundles[0] if bundles else None)) as maker:
        _native.run_task(maker, batch, int(task))
    return 0


def _take(arguments: list[str], flag: str) -> tuple[list[str], list[Path]]:
    """The other arguments, and the file of each `flag`."""
    others, files, words = [], [], iter(arguments)
    for word in words:
        name, has_value, value = word.partition("=")
        if name != flag:
            others.append(word)
        elif file := (value if has_value else next(words, "")):
            files.append(Path(file))
        else:
            raise InputError(f"{flag} needs a file")
    return others, files


def _load(file: Path) -> None:
    """Imports a file, with its folder on the path as a script's would be."""
    path, name = file.absolute(), file.stem.replace(".", "_")
    try:
        loader = SourceLoader(name, str(path), path.read_bytes())
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    spec = spec_from_file_location(name, path, loader=loader)
    if spec is None or name in sys.modules or name in sys.stdlib_module_names:
        raise InputError(f"{file}: another module is called `{name}`; rename the file")
    sys.path.insert(0, str(path.parent))
    sys.modules[name] = module = module_from_spec(spec)
    with contextlib.redirect_stdout(sys.stderr):
        loader.exec_module(module)
