"""`mix.py SESSION PROCEDURE CALLS` streams the calls that `scale/streams.rs` describes, and prints its seconds."""

import sys
import time

from stillframe.runtime import Stream
from stillframe.v1.runtime_pb2 import Hello

STEPS = list(enumerate(["count", "total", "index"] * 3))


def main(session: str, procedure: int, calls: int) -> None:
    stream, start = Stream(Hello(session=session)).start(), time.perf_counter()
    for call in range(1, calls + 1):
        with stream.lock:
            frame = stream.push_held(procedure, 0)
            for line, name in STEPS:
                stream.advance_held(frame, line + 1, 0)
                stream.store_held(frame, name, call + line)
            if call < calls:
                stream.pop_held(frame)
    stream.sync()
    print(time.perf_counter() - start)
    stream.close()


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
