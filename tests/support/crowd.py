"""Many connections to a test's own socket, which trickle bytes and come back when dropped."""

import contextlib
import resource
import select
import socket
import subprocess
import sys
import time

TRICKLE_SECONDS = 1


@contextlib.contextmanager
def crowd(path, count):
    """They come from a process of their own, and have all connected when the block begins."""
    command = [sys.executable, "-I", __file__, str(path), str(count)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield
            assert process.poll() is None
        finally:
            process.kill()


def _hold(path, count):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(2 * count + 64, most), most))
    held, watcher = {}, select.poll()

    def connect():
        client = socket.socket(socket.AF_UNIX)
        client.connect(path)
        held[client.fileno()] = client
        watcher.register(client, select.POLLHUP)

    for _ in range(count):
        connect()
    print("connected", flush=True)
    due = 0
    while True:
        for dropped, _ in watcher.poll(100):
            watcher.unregister(dropped)
            held.pop(dropped).close()
            connect()
        if time.monotonic() > due:
            due = time.monotonic() + TRICKLE_SECONDS
            for client in held.values():
                with contextlib.suppress(OSError):
                    client.send(b"x")


if __name__ == "__main__":
    _hold(sys.argv[1], int(sys.argv[2]))
