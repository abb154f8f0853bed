import unittest

from api import cart


class CartTest(unittest.TestCase):
    def test_merges_repeated_lines(self):
        self.assertEqual(cart.parse([{"sku": "assam", "quantity": 2}] * 2), {"assam": 4})

    def test_rejects_an_empty_line(self):
        with self.assertRaises(ValueError):
            cart.parse([{"sku": "assam", "quantity": 0}])


if __name__ == "__main__":
    unittest.main()
