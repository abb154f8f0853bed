import unittest

from reports import sales


class SalesTest(unittest.TestCase):
    def test_sums_a_department(self):
        sold = [{"sku": "assam", "cents": 500}, {"sku": "sencha", "cents": 750}]
        self.assertEqual(sales.by_department(sold), {"tea": 1250})


if __name__ == "__main__":
    unittest.main()
