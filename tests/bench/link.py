"""A loopback proxy that behaves like a distant link: a delay, and a rate that all connections share.

It moves large chunks and sleeps in between, so it costs well under a second of CPU for each gigabyte.
It does not imitate loss or slow start."""

import queue
import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

CHUNK_BYTES = 256 * 1024
CHUNKS_IN_FLIGHT = 512


class Direction:
    def __init__(self, delay: float, bits_per_second: float) -> None:
        self.delay = delay
        self.bytes_per_second = bits_per_second / 8
        self.free_at = 0.0
        self.lock = threading.Lock()

    def arrival(self, size: int) -> float:
        """Queue for the wire, and return when the last byte reaches the far end."""
        with self.lock:
            self.free_at = max(self.free_at, time.monotonic()) + size / self.bytes_per_second
            return self.free_at + self.delay

    def carry(self, sender: socket.socket, receiver: socket.socket) -> None:
        flight: queue.Queue[tuple[float, bytes]] = queue.Queue(CHUNKS_IN_FLIGHT)
        delivery = threading.Thread(target=deliver, args=(flight, receiver), daemon=True)
        delivery.start()
        with suppress(OSError):
            while chunk := sender.recv(CHUNK_BYTES):
                due = self.arrival(len(chunk))
                flight.put((due, chunk))
                # Reading a little ahead keeps the wire busy when this thread wakes late.
                sleep_until(due - 2 * self.delay)
        flight.put((0, b""))
        delivery.join()


def sleep_until(moment: float) -> None:
    if (remaining := moment - time.monotonic()) > 0:
        time.sleep(remaining)


def deliver(flight: "queue.Queue[tuple[float, bytes]]", receiver: socket.socket) -> None:
    for due, chunk in iter(flight.get, (0, b"")):
        sleep_until(due)
        with suppress(OSError):
            receiver.sendall(chunk)
    with suppress(OSError):
        receiver.shutdown(socket.SHUT_WR)


@contextmanager
def distant(url: str, round_trip: float, bits_per_second: float) -> Iterator[str]:
    """The URL at which the server at `url` seems far away."""
    target = urlsplit(url)
    outward, back = (Direction(round_trip / 2, bits_per_second) for _ in range(2))

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            time.sleep(round_trip)  # the handshake
            with socket.create_connection((target.hostname, target.port or 80)) as server:
                for end in (self.request, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                requests = threading.Thread(target=outward.carry, args=(self.request, server), daemon=True)
                requests.start()
                back.carry(server, self.request)
                requests.join()

    class Proxy(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128

    with Proxy(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()
