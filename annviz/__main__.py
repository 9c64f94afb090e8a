import sys

from annviz.cli import main

sys.exit(main())
