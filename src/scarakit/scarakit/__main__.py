"""`python -m scarakit` is the `scarakit` command."""

import sys

from scarakit._cli.main import main

sys.exit(main())
