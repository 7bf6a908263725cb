"""A proxy on loopback that serves a test's own server under a path prefix."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PREFIX = "/tools/edgecut"


@contextmanager
def relay(server, headers=None, refuse=lambda: None):
    """Yield the proxy's URL. `refuse` may return a status and headers to answer with instead."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            refusal = refuse() if self.path.startswith(PREFIX) else (404, {})
            if refusal:
                return self.answer(*refusal, b"")
            path, sent = self.path.removeprefix(PREFIX), {**self.headers, **(headers or {})}
            got = server.client.request(self.command, path, content=body, headers=sent)
            return self.answer(got.status_code, got.headers, got.content)

        def answer(self, status, headers, content):
            with suppress(ConnectionError):
                self.send_response_only(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_DELETE = forward  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.socket.listen(64)  # a browser opens more connections at once than the usual five
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}{PREFIX}"
        finally:
            proxy.shutdown()


def printed_key(server):
    """The key that a server asks of calls that say they came through a proxy."""
    return server.events("API key")[0]["key"]


THROUGH_A_PROXY = {"X-Forwarded-For": "127.0.0.1"}
