"""`moses-ff-decode --server`: XML-RPC over HTTP, within bounds."""

import socket
import threading
from contextlib import ExitStack, suppress
from http import HTTPStatus
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any, TextIO
from xmlrpc.server import SimpleXMLRPCRequestHandler, SimpleXMLRPCServer

from moses_ff.decoding import sections
from moses_ff.decoding.decoder import Decoder
from moses_ff.decoding.ini import Ini
from moses_ff.decoding.server_methods import Methods
from moses_ff.errors import InputError
from moses_ff.files import require_output
from moses_ff.machine.parallel import thread_count
from moses_ff.progress import log

MAX_REQUEST_BYTES = 1 << 20

_DRAINED_BYTES = 64 << 20  # of a request that is too large, so that its sender can read the refusal


class _Handler(SimpleXMLRPCRequestHandler):
    server: "_Server"

    def handle(self) -> None:
        """The time limit is for the whole request, so that a trickle cannot hold a connection."""
        self._deadline = threading.Timer(self.server.seconds, self._stop_reading)
        self._deadline.daemon = True
        self._deadline.start()
        self.connection.settimeout(self.server.seconds)
        with suppress(OSError):  # the client has gone
            super().handle()
        self._deadline.cancel()

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and len(length) < 20):
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif int(length) > MAX_REQUEST_BYTES:
            self.rfile.read(min(int(length), _DRAINED_BYTES))
            self.send_error(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"Over {MAX_REQUEST_BYTES:,} bytes"
            )
        else:
            super().do_POST()

    def decode_request_content(self, data: bytes) -> bytes | None:
        self._deadline.cancel()
        if "Origin" in self.headers:  # browsers add it, and no web page should reach us
            self.send_error(HTTPStatus.FORBIDDEN, "Requests from web pages are not accepted")
            return None
        content = super().decode_request_content(data)
        if content and (
            len(content) > MAX_REQUEST_BYTES or b"<!ENTITY" in content.replace(b"\0", b"")
        ):
            self.send_error(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "It unpacks to too much, or declares entities"
            )
            return None
        return content

    def log_message(self, format: str, *arguments: Any) -> None:
        if self.server.log_file:
            event = (format % arguments).encode("unicode_escape").decode()
            line = f"{self.address_string()} [{self.log_date_time_string()}] {event}\n"
            self.server.log_file.write(line)

    def _stop_reading(self) -> None:
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RD)


class _Server(ThreadingMixIn, SimpleXMLRPCServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, ini: Ini) -> None:
        host = sections.text_of(ini, "server-host", "127.0.0.1")
        port = sections.count_of(ini, "server-port", 8080)
        self.seconds = sections.count_of(ini, "server-timeout", 15, least=1)
        self.log_file: TextIO | None = None
        self._connections = threading.Semaphore(
            sections.count_of(ini, "server-maxconn", 15, least=1)
        )
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except (OSError, OverflowError, TypeError) as error:
            raise InputError(f"cannot listen on {host}, port {port}: {error}") from None

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.acquire()
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        super().shutdown_request(request)
        self._connections.release()


def serve(ini: Ini, threads: int | None) -> None:
    """Answer requests until interrupted."""
    with ExitStack() as stack:
        server = stack.enter_context(_Server(ini))  # first, so that a port in use shows at once
        if path := sections.text_of(ini, "server-log", ""):
            require_output(path, [ini.name, *ini.model_files()])
            server.log_file = stack.enter_context(Path(path).open("a", 1, "utf-8"))
        methods = Methods(Decoder(ini, threads=threads), thread_count(threads))
        server.register_introspection_functions()
        server.register_function(methods.translate, "translate")  # type: ignore[arg-type]
        server.register_function(methods.close_session, "close_session")
        log.info("Listening on %s, port %d", *server.server_address[:2])
        server.serve_forever()
