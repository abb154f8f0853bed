#include "money/money.h"

#include "testing/check.h"

int main() {
  CHECK(Share(2000, 2500) == 500);
  CHECK(Share(999, 5000) == 500);
}
