#pragma once

#include <cstdint>

using Cents = int64_t;

// A share of an amount, in hundredths of a percent.
Cents Share(Cents amount, int basis_points);
