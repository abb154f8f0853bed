import unittest

from catalog import products


class ProductsTest(unittest.TestCase):
    def test_nothing_is_free(self):
        self.assertGreater(min(products.prices().values()), 0)

    def test_the_file_names_the_department(self):
        self.assertEqual(products.departments()["sencha"], "tea")


if __name__ == "__main__":
    unittest.main()
