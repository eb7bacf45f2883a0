"""What can be run."""

from cloudlab import _native
from cloudlab._frames import Frame, Library, check_library, from_columns


def kinds() -> dict[str, str]:
    """What each kind of experiment answers, by its name."""
    return dict(_native.kinds())


def policies(kind: str | None = None, *, frames: Library | None = None) -> Frame:
    """The policies that can be named, with your own: all of them, or those of one kind."""
    rows = _native.policies()
    if kind is not None:
        kind = _native.Scenario.of_kind(kind).kind
        rows = [row for row in rows if kind in row[2]]
    columns = {
        "name": [name for name, _, _, _ in rows],
        "role": [role for _, role, _, _ in rows],
        "kinds": [", ".join(used_by) for _, _, used_by, _ in rows],
        "about": [about for _, _, _, about in rows],
    }
    return from_columns(columns, check_library(frames))
