#include "money/rounding.h"

#include "testing/check.h"

int main() {
  CHECK(DivideRounded(14, 10) == 1);
  CHECK(DivideRounded(15, 10) == 2);
  CHECK(DivideRounded(-15, 10) == -2);
}
