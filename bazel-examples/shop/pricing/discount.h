#pragma once

#include "money/money.h"

// What comes off the subtotal of an order line.
Cents Discount(Cents subtotal, int quantity);
