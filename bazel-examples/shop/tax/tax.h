#pragma once

#include "money/money.h"

// The tax on a net amount. Exports to countries without a rate are untaxed.
Cents Tax(Cents net, const char* country);
