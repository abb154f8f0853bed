"""Sums up what was sold."""

from collections import Counter

from catalog import products


def by_department(sales):
    departments = products.departments()
    totals = Counter()
    for sale in sales:
        totals[departments[sale["sku"]]] += sale["cents"]
    return dict(totals)
