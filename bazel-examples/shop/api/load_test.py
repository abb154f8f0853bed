import unittest
from concurrent.futures import ThreadPoolExecutor

from api import checkout


class LoadTest(unittest.TestCase):
    def test_concurrent_checkouts_agree(self):
        request = {"country": "FR", "items": [{"sku": "assam", "quantity": 2}]}
        with ThreadPoolExecutor(8) as pool:
            totals = {reply["total"] for reply in pool.map(checkout.handle, [request] * 500)}
        self.assertEqual(totals, {1200})


if __name__ == "__main__":
    unittest.main()
