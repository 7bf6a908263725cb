"""What a helper process owes the process that started it."""

import multiprocessing
import os
import signal
import threading


def follow_parent() -> None:
    """Exit when the parent does, and not before: Ctrl-C reaches every process."""
    parent = multiprocessing.parent_process()
    assert parent

    def exit_with_parent() -> None:
        parent.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
