"""An HTTPS gateway that wants a login and a header: gate.py PORT APP_PORT CERTIFICATE."""

import base64
import http.client
import http.server
import ssl
import sys

WANTED = {
    "Authorization": "Basic " + base64.b64encode(b"tester:open-sesame").decode(),
    "X-Stage-Key": "key-of-the-stage",
}


class Gate(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if any(self.headers[name] != value for name, value in WANTED.items()):
            return self.send_error(401)
        headers = {name: value for name, value in self.headers.items() if name not in WANTED}
        app = http.client.HTTPConnection("127.0.0.1", int(sys.argv[2]))
        app.request(self.command, self.path, body, {**headers, "X-Forwarded-Proto": "https"})
        answer = app.getresponse()
        content = answer.read()
        app.close()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in ("transfer-encoding", "content-length", "connection"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = forward  # noqa: N815


server = http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Gate)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[3])
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
server.serve_forever()
