"""`python -m cloudlab` is the command."""

import sys

from cloudlab._command import main

sys.exit(main())
