"""Turns a CSV table of tax rates into a C++ header."""

import csv
from decimal import Decimal


def header(lines):
    rows = "".join(
        f'    {{"{row["country"]}", {int(Decimal(row["percent"]) * 100)}}},\n'
        for row in csv.DictReader(lines)
    )
    return (
        "#pragma once\n"
        "struct Rate { const char* country; int basis_points; };\n"
        f"constexpr Rate kRates[] = {{\n{rows}}};\n"
    )
