"""The `xllc` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would wait for the compilation to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return 0 if _native.run(sys.argv[1:]) else 1


if __name__ == "__main__":
    sys.exit(main())
