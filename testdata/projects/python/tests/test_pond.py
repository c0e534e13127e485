import unittest

from pond import legs


class PondTest(unittest.TestCase):
    def test_legs(self):
        self.assertEqual(legs(3), 6)
