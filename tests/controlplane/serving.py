"""Loopback HTTP servers that run in a thread of the test process."""

import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def start_answer(self, status, headers):
        self.send_response_only(status)
        for key, value in headers.items():
            self.send_header(key, str(value))
        self.end_headers()

    def answer(self, status, body, headers):
        self.start_answer(status, headers | {"Content-Length": len(body)})
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Calls `respond(handler)` for every request. `tls` is a certificate and its key."""

    request_queue_size = 128

    def __init__(self, respond, tls=None):
        verbs = ("HEAD", "GET", "POST", "PUT", "PATCH", "DELETE")
        methods = {f"do_{verb}": lambda handler: respond(handler) for verb in verbs}
        super().__init__(("127.0.0.1", 0), type("Responder", (Handler,), methods))
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # Tests kill clients on purpose.
            super().handle_error(request, client_address)

    def close(self):
        self.shutdown()
        self.server_close()
