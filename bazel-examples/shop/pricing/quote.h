#pragma once

#include "money/money.h"

// The price of an order line, after discount and with tax.
Cents Quote(Cents unit_price, int quantity, const char* country);
