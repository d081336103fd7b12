"""The terminal during a real flight: the question before take-off, the keys, and the signals."""

import contextlib
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator

from ..core.errors import Finding, InputError
from ..flight.real_flight import UNTRIED
from ..report.probe import print_findings
from ..vehicles.real.drone import RealDrone
from ..vehicles.real.supervisor import Supervisor

_KEYS = "SPACE hovers, C continues, and L or Ctrl-C lands."
# Ctrl-Z and a closed terminal would otherwise stop this program with the drone in the air.
_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK")
_KEY_POLL_S = 0.05
_ESCAPE_SEQUENCE = re.compile(r"\x1b[\[O][0-9;]*[A-Z~]")  # the right arrow, for one, ends in C


class TerminalOperator:
    """The user at the terminal, as an `Operator`."""

    def __init__(self, has_agreed: bool) -> None:
        """`has_agreed` is `--yes`."""
        self._has_agreed = has_agreed
        self._has_keys = _is_in_front_of_a_terminal()
        if not (has_agreed or self._has_keys):
            raise InputError("a take-off must be confirmed at a terminal, or with --yes")

    def confirm(self, drone: RealDrone, findings: list[Finding]) -> bool:
        """Print the checks and the limits, and ask for a typed `yes`."""
        print_findings([*findings, Finding("limits", True, drone.settings.describe())])
        no_keys = "There is no terminal, so no keys work. SIGINT or SIGTERM lands the drone."
        print(f"\n{UNTRIED}\n{_KEYS if self._has_keys else no_keys}", flush=True)
        if self._has_agreed:
            return True
        _drop_typed_keys()  # only an answer to this question counts
        try:
            return input("Type yes to take off: ").strip().lower() == "yes"
        except EOFError:
            return False

    @contextlib.contextmanager
    def controls(self, drone: RealDrone) -> Iterator[None]:
        """Let keys and signals reach the supervisor. None ends this program before the landing."""

        def interrupt(number: int, frame: object) -> None:
            if drone.supervisor.landing:
                raise KeyboardInterrupt
            drone.supervisor.land("it was interrupted")

        with contextlib.ExitStack() as stack:
            for number in (getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)):
                usual = signal.signal(number, interrupt)
                stack.callback(signal.signal, number, usual)
            if self._has_keys:
                read_keys, is_over = stack.enter_context(_single_keys()), threading.Event()
                arguments = (read_keys, drone.supervisor, is_over)
                reader = threading.Thread(target=_obey_keys, args=arguments, daemon=True)
                reader.start()
                stack.callback(reader.join)
                stack.callback(is_over.set)
            yield


def _obey_keys(
    read_keys: Callable[[], str], supervisor: Supervisor, is_over: threading.Event
) -> None:
    while not is_over.wait(_KEY_POLL_S):
        try:
            typed = read_keys()
        except OSError:
            supervisor.land("the terminal was lost")
            return
        for key in _ESCAPE_SEQUENCE.sub("", typed).lower():
            if key == " ":
                supervisor.hover()
            elif key == "c":
                supervisor.resume()
            elif key == "l":
                supervisor.land("you pressed L")


if sys.platform == "win32":
    import msvcrt

    def _is_in_front_of_a_terminal() -> bool:
        return sys.stdin.isatty()

    def _drop_typed_keys() -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

    @contextlib.contextmanager
    def _single_keys() -> Iterator[Callable[[], str]]:
        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""

else:
    import select
    import termios
    import tty

    def _is_in_front_of_a_terminal() -> bool:
        """Return False in the background too, where reading a key would stop this program."""
        try:
            return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
        except OSError:
            return False

    def _drop_typed_keys() -> None:
        termios.tcflush(sys.stdin, termios.TCIFLUSH)

    @contextlib.contextmanager
    def _single_keys() -> Iterator[Callable[[], str]]:
        """Yield a function that returns the keys typed so far, without waiting for Enter."""
        terminal = sys.stdin.fileno()

        def read_keys() -> str:
            is_waiting = select.select([terminal], [], [], 0)[0]
            return os.read(terminal, 64).decode(errors="ignore") if is_waiting else ""

        usual = tty.setcbreak(terminal)
        try:
            yield read_keys
        finally:
            with contextlib.suppress(termios.error):  # the terminal may have been closed
                termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)
