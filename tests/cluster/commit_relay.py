"""Stands between Weir and the test's broker, to interrupt a transaction at its commit."""

import contextlib
import socket
import struct
import threading

HOST = "127.0.0.1"
END_TXN = 26


def frames(connection):
    with connection.makefile("rb") as stream:
        while len(size := stream.read(4)) == 4:
            yield size + stream.read(struct.unpack(">i", size)[0])


class CommitRelay:
    """After `trap("request")` commits wait here, and after `trap("answer")` their answers, until `release`.

    `caught` is set once one is waiting.
    """

    def __init__(self, broker_port):
        self.broker_port = broker_port
        self.listener = socket.create_server((HOST, 0))
        self.port = self.listener.getsockname()[1]
        self.brokers = f"{HOST}:{self.port}"
        self.what = None
        self.forward = True
        self.caught = threading.Event()
        self.released = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release(forward=False)
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def trap(self, what):
        self.caught.clear()
        self.released.clear()
        self.what = what

    def await_commit(self):
        assert self.caught.wait(120), "no transaction was committed"

    def release(self, forward):
        """Passes on what waits, or closes its connection."""
        self.what, self.forward = None, forward
        self.released.set()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                broker = socket.create_connection((HOST, self.broker_port))
                commits = set()
                for way in [(client, broker, "request", commits), (broker, client, "answer", commits)]:
                    way[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.carry, args=way, daemon=True).start()

    def carry(self, source, target, what, commits):
        theirs, ours = (HOST.encode() + struct.pack(">i", port) for port in (self.broker_port, self.port))
        with contextlib.suppress(OSError):
            for frame in frames(source):
                if what == "request" and struct.unpack(">h", frame[4:6])[0] == END_TXN:
                    commits.add(frame[8:12])
                correlation = frame[8:12] if what == "request" else frame[4:8]
                if self.what == what and correlation in commits:
                    self.caught.set()
                    self.released.wait()
                    if not self.forward:
                        break
                # The broker names its own port, and clients would go round the relay.
                target.sendall(frame.replace(theirs, ours) if what == "answer" else frame)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
        source.close()
