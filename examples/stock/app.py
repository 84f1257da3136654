#!/usr/bin/env python3
"""The stock application: it confirms an order if the warehouse holds enough of the product.

    app.py DATABASE PORT [--bug]

With --bug it refuses an order for exactly the quantity in stock. Port 0 picks a free one.
"""

import sqlite3
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

DATABASE, PORT, BUG = sys.argv[1], int(sys.argv[2]), "--bug" in sys.argv
STOCK = """
    SELECT s.quantity, p.price FROM stock s JOIN product p ON p.name = s.product
    WHERE s.warehouse = ? AND s.product = ?"""


def confirm(form: dict[str, str]) -> tuple[int, str]:
    quantity = int(form.get("quantity") or 0)
    with closing(sqlite3.connect(DATABASE)) as database:
        row = database.execute(STOCK, (form.get("warehouse"), form.get("product"))).fetchone()
    held, price = row or (0, 0)
    enough = held > quantity if BUG else held >= quantity
    if quantity > 0 and enough:
        return 200, f"<p>Result CN001. Total: {price * quantity}</p>"
    return 409, "<p>Result ER001. The order cannot be met.</p>"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        found = self.path == "/orders/confirm"
        status, page = confirm(dict(parse_qsl(form))) if found else (404, "")
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page.encode())


if not Path(DATABASE).exists():
    with closing(sqlite3.connect(DATABASE)) as new:
        new.executescript(Path(__file__).with_name("stock.sql").read_text())
server = HTTPServer(("127.0.0.1", PORT), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
