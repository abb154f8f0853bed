"""The checkout endpoint. Prices come from the C++ core."""

import subprocess
from pathlib import Path

from api import cart
from catalog import products

_PRICE = Path(__file__).parent.parent / "cli" / "price"


def handle(request):
    prices = products.prices()
    total = 0
    for sku, quantity in cart.parse(request["items"]).items():
        if sku not in prices:
            return {"status": 404, "sku": sku}
        command = [_PRICE, str(prices[sku]), str(quantity), request["country"]]
        total += int(subprocess.check_output(command))
    return {"status": 200, "total": total}
