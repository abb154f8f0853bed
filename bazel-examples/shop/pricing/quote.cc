#include "pricing/quote.h"

#include "pricing/discount.h"
#include "tax/tax.h"

Cents Quote(Cents unit_price, int quantity, const char* country) {
  const Cents subtotal = unit_price * quantity;
  const Cents net = subtotal - Discount(subtotal, quantity);
  return net + Tax(net, country);
}
