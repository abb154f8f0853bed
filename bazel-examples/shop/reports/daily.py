"""Prints the report for a JSON list of sales on standard input."""

import json
import sys

from reports import sales, table

if __name__ == "__main__":
    print(table.render(sales.by_department(json.load(sys.stdin))))
