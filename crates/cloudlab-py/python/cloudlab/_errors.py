"""The exceptions. Their messages are the command's."""

import traceback
from pathlib import Path


class CloudlabError(Exception):
    """A scenario or study could not be run."""

    __module__ = "cloudlab"


class InputError(CloudlabError, ValueError):
    """A file, a setting or an argument is wrong. The command would end with status 2."""

    __module__ = "cloudlab"


class PolicyError(CloudlabError):
    """A policy gave an answer that means nothing, such as NaN."""

    __module__ = "cloudlab"


class Refusal(CloudlabError):
    """A VM cannot go where a controller has sent it. Nothing has changed."""

    __module__ = "cloudlab"


class WorkerTraceback(Exception):
    """The traceback of an exception that was raised in another process."""


def describe(error: BaseException) -> str:
    """A policy's exception in one line, with the place where it was raised."""
    if isinstance(error, PolicyError):
        return str(error)
    line = ": ".join(filter(None, [type(error).__name__, str(error)]))
    frames = traceback.extract_tb(error.__traceback__)
    if not frames:
        return line
    return f"{line} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
