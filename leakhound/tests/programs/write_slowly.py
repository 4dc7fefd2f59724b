"""Serves a folder, and takes longer over a POST than a page is otherwise given to come to rest."""

import sys
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self):
        time.sleep(4)
        self.do_GET()


port, folder = sys.argv[1:]
ThreadingHTTPServer(("127.0.0.1", int(port)), partial(Handler, directory=folder)).serve_forever()
