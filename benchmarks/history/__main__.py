"""python -m benchmarks.history [speed] [pictures] [figures]"""

import sys

from . import figures, pictures, speed

PARTS = {"speed": speed, "pictures": pictures, "figures": figures}
for name in sys.argv[1:] or PARTS:
    PARTS[name].main()
