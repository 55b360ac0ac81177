"""A TCP relay on loopback that can fall silent, as a network or a proxy does."""

import select
import socket
import threading
from contextlib import suppress

from tests.servers.process import HOST


class Relay:
    """While `is_silent`, it keeps every connection open and passes nothing on."""

    def __init__(self, port):
        self.is_silent = False
        self._target = (HOST, port)
        self._listener = socket.create_server((HOST, 0))
        self.address = f"{HOST}:{self._listener.getsockname()[1]}"
        self._closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._pass_on, args=[client], daemon=True).start()

    def _pass_on(self, client):
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            other = {client: server, server: client}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not self._closed.is_set():
                readable, _, _ = select.select(list(other), [], [], 0.2)
                if self.is_silent:
                    self._closed.wait(0.05)
                    continue
                for end in readable:
                    if not (data := end.recv(2**16)):
                        return
                    other[end].sendall(data)
