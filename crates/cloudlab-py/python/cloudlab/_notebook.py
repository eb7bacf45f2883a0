"""Reports in notebooks."""

import html

# Where a notebook strips scripts, the frame keeps its first height and scrolls.
FIT = "this.style.height = this.contentDocument.documentElement.scrollHeight + 'px'"


def embed(page: str) -> str:
    """A whole page as a cell's output, in a frame so that its styles stay its own."""
    style = "width: 100%; height: 40em; border: 0"
    return (
        f'<iframe title="cloudlab report" style="{style}" onload="{FIT}" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )
