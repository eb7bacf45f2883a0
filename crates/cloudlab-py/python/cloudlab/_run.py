"""Running one scenario."""

import os
from pathlib import Path
from typing import Any

from cloudlab import _native, _policies
from cloudlab._errors import InputError
from cloudlab._frames import Library, check_library
from cloudlab._outcome import Outcome
from cloudlab._progress import Display, Progress
from cloudlab._scenario import Scenario, Source


def run(
    scenario: Source,
    /,
    *,
    out: str | os.PathLike[str] | None = None,
    detail: bool = True,
    frames: Library | None = None,
    progress: Progress = None,
    **settings: Any,
) -> Outcome:
    """Runs a scenario under each of its policies.

    Other threads run meanwhile, and Ctrl-C stops it.

    Args:
        scenario: A kind such as `"jobs"`, a scenario file, a dictionary or a `Scenario`.
        out: A folder for the files that `--out` writes.
        detail: Whether to make charts and long tables. The metrics are the same without.
        frames: `"pandas"` or `"polars"`. By default the first of them that is installed.
        progress: Whether to show progress; by default, in a terminal or a notebook. A function is
            given the label of the run in hand, and the share of the scenario that is done.
        settings: Keys of the scenario, as `Scenario` takes them.

    Raises:
        InputError: A setting or a file is wrong.
        CloudlabError: The run failed. A policy's own exception is raised as it is.
    """
    check_library(frames)
    if settings or not isinstance(scenario, Scenario):
        scenario = Scenario(scenario, **settings)
    native = scenario.native
    if out is not None:
        _native.check_out(out)
        native = scenario._kept_in(Path(out))
    calls_python = bool(_policies.named_in(native.to_toml()))
    try:
        with Display(progress) as display:
            outcome = Outcome(_native.run(native, bool(detail), calls_python, display.show), frames)
    except InputError as error:
        if scenario._has_frames() and ".csv: line " in str(error):
            error.add_note("In a frame, line 1 is the headings, and line 2 the first row.")
        raise
    if out is not None:
        outcome.save(out)
    return outcome
