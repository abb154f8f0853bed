"""Reads the cart out of a request."""

from collections import Counter


def parse(items):
    """Returns the quantity of each product, with repeated lines merged."""
    cart = Counter()
    for item in items:
        if item["quantity"] < 1:
            raise ValueError(f"bad quantity for {item['sku']}")
        cart[item["sku"]] += item["quantity"]
    return dict(cart)
