"""Starts a child process for one call, and follows it to its end.

A thread would share the interpreter with the embedded site and could not be stopped, and a prefork worker
may not use multiprocessing. So it is a plain subprocess in both modes.
"""

import io
import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO, Any

from leaderboard.processes import Progress, child

Calculation = Callable[[Any, Progress], object]

_SPARING = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"),
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own reserves more than a cap on memory allows
}


def run(
    function: Calculation,
    argument: object,
    *,
    seconds: float,
    progress: Progress = lambda share: None,
    memory: int = 0,
    urgent: bool = False,
    attachment: IO[bytes] | None = None,
    take: Callable[[bytes], object] | None = None,
) -> bytes:
    """What `function(argument, progress)` returns, as JSON; or, of a generator, the bytes that it yields.

    The child may take `memory` bytes, if that is given, and has a low priority unless it is `urgent`.
    What is too large to hold here goes in as an `attachment`, and comes out piece by piece to `take`.
    Raises TimeoutError, or ChildProcessError with what the child wrote.
    """
    # Files without a name: the argument may hold labels, and a crash must leave none behind.
    with TemporaryFile() as call, TemporaryFile() as errors:
        pickle.dump((function, argument), call)
        if attachment is not None:
            shutil.copyfileobj(attachment, call)
        call.seek(0)
        deadline = time.monotonic() + seconds
        with _start(call, errors, memory, 0 if urgent else child.NICENESS) as process:
            timer = threading.Timer(seconds, process.kill)
            timer.daemon = True
            timer.start()
            try:
                result = _follow(process, progress, take)
            finally:
                timer.cancel()
                process.kill()
        if result is not None:
            return result
        if time.monotonic() >= deadline:
            raise TimeoutError
        errors.seek(0)
        raise ChildProcessError(errors.read()[-4000:].decode(errors="replace"))


def environment() -> dict[str, str]:
    return os.environ | _SPARING | {"PYTHONPATH": os.pathsep.join(sys.path)}


def _start(call: IO[bytes], errors: IO[bytes], memory: int, niceness: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", child.__name__, str(memory), str(niceness)],
        stdin=call,
        stdout=subprocess.PIPE,
        stderr=errors,
        env=environment(),
        # Windows has no nice.
        creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) if niceness else 0,
    )


def _follow(
    process: subprocess.Popen[bytes], progress: Progress, take: Callable[[bytes], object] | None
) -> bytes | None:
    assert process.stdout is not None
    result = io.BytesIO()
    for line in process.stdout:
        if not line.endswith(b"\n"):
            break  # killed in mid-line
        if line == child.END:
            return result.getvalue()
        if line.startswith(child.PIECE):
            size = int(line.removeprefix(child.PIECE))
            if len(piece := process.stdout.read(size)) == size:
                (take or result.write)(piece)
        else:
            progress(float(line))
    return None
