import unittest

from reports import table


class TableTest(unittest.TestCase):
    def test_largest_comes_first(self):
        text = table.render({"tea": 500, "coffee": 1250})
        self.assertEqual(text.split(), ["coffee", "12.50", "tea", "5.00"])


if __name__ == "__main__":
    unittest.main()
