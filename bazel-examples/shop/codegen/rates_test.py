import unittest

from codegen import rates


class RatesTest(unittest.TestCase):
    def test_percent_becomes_basis_points(self):
        self.assertIn('{"CH", 810}', rates.header(["country,percent", "CH,8.1"]))


if __name__ == "__main__":
    unittest.main()
