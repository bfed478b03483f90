"""The ``stentor`` command, and ``python -m stentor``."""

import signal
import sys


def main() -> None:
    """Run a command. Ctrl-C ends it quietly with status 130, even while it is still importing."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # not ignored, as by nohup
        signal.signal(signal.SIGINT, interrupt)
    try:
        from stentor.cli import app

        app.main()
    except BaseException:  # an interrupted extension module raises ImportError
        if not interrupted:
            raise
        sys.exit(130)


if __name__ == "__main__":
    main()
