"""A process that makes one run. It reads its order as a line of JSON, and reports in lines of JSON."""

import json
import os
import sys
import threading

from cisgraph import progress
from cisgraph.errors import CisgraphError


def _exit_with_the_server() -> None:
    while os.read(0, 1):
        pass
    os._exit(1)


def main() -> None:
    order = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_the_server, daemon=True).start()
    reports = os.dup(1)
    os.dup2(2, 1)  # Whatever a library prints goes to the log.

    def report(**facts: object) -> None:
        os.write(reports, json.dumps(facts).encode() + b"\n")

    from cisgraph.pipeline.run import run_study

    try:
        with progress.listening(lambda name, done: report(step=name, done=done)):
            run_study(None, order["workspace"], order["name"], order["settings"])
    except CisgraphError as error:
        report(error=str(error)[:2000])
    except MemoryError:
        report(error="There is not enough memory for this run.")


if __name__ == "__main__":
    main()
