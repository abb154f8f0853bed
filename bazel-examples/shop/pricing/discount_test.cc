#include "pricing/discount.h"

#include "testing/check.h"

int main() {
  CHECK(Discount(500, 1) == 0);
  CHECK(Discount(5000, 10) == 500);
}
