"""What all the test servers share: a free port, a process, and waiting for a condition."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time

import pytest

HOST = "127.0.0.1"

_ports_given = set()


def free_port():
    """A port below the ephemeral range, so that no client takes it while its server restarts."""
    while True:
        port = 15000 + secrets.randbelow(15000)
        if port in _ports_given:
            continue
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        _ports_given.add(port)
        return port


def in_ci():
    return os.environ.get("CI", "").lower() == "true"


def unavailable(reason):
    """Skip the test. In CI fail it, because there a skip would hide a broken installation."""
    if in_ci():
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def require(*names, package, path=None):
    """The path of the first of these programs that is installed."""
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return unavailable(f"{names[0]} is not installed (on Debian: apt-get install {package})")


def wait_for(condition, what, timeout=120, interval=0.1):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}")
        time.sleep(interval)
    return value


class Server:
    """A process that can be stopped, and started again on the same data and port."""

    stop_signal = signal.SIGTERM

    def __init__(self, directory):
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        self.port = free_port()
        self.address = f"{HOST}:{self.port}"
        self._log_path = directory / "server.log"
        self._process = None

    def command(self):
        raise NotImplementedError

    def is_ready(self):
        raise NotImplementedError

    def process_options(self):
        return {}

    def launch(self):
        """Start the process and return at once, so that several servers can come up together."""
        if self._process is None:
            with self._log_path.open("ab") as log:
                self._process = subprocess.Popen(
                    self.command(),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    cwd=self.directory,
                    **self.process_options(),
                )

    def start(self):
        """Return once the server answers. Does nothing more if it is running."""
        self.launch()
        try:
            wait_for(self._is_up, f"{type(self).__name__} to start; see {self._log_path}")
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def stop(self, how=None):
        """Shut down in good order, or with another signal such as SIGKILL."""
        if self._process is None:
            return
        self._process.send_signal(how or self.stop_signal)
        try:
            self._process.wait(timeout=60)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._process = None

    def log(self):
        return self._log_path.read_text(errors="replace")

    def prepare(self, command):
        """Run a set-up step to its end, as the user that the server will run as."""
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=self.directory, **self.process_options()
        )
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")

    def _is_up(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"{type(self).__name__} exited:\n{self.log()[-4000:]}")
        return self.is_ready()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
