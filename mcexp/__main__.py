import sys

from mcexp.cli import main

sys.exit(main())
