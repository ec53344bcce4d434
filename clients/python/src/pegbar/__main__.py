"""Makes `python -m pegbar` the pegbar command."""

import sys

from pegbar.cli import main

sys.exit(main())
