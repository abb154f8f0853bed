#include "pricing/discount.h"

Cents Discount(Cents subtotal, int quantity) {
  return quantity >= 10 ? Share(subtotal, 1000) : 0;
}
