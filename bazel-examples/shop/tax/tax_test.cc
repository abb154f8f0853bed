#include "tax/tax.h"

#include "testing/check.h"

int main() {
  CHECK(Tax(1000, "DE") == 190);
  CHECK(Tax(1250, "DE") == 238);
  CHECK(Tax(1000, "NZ") == 0);
}
