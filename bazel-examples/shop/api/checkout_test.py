import unittest

from api import checkout


def buy(sku):
    return checkout.handle({"country": "DE", "items": [{"sku": sku, "quantity": 1}]})


class CheckoutTest(unittest.TestCase):
    def test_total_includes_tax(self):
        self.assertEqual(buy("espresso"), {"status": 200, "total": 1488})

    def test_unknown_product(self):
        self.assertEqual(buy("cocoa")["status"], 404)


if __name__ == "__main__":
    unittest.main()
