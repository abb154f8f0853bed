#include "pricing/quote.h"

#include "testing/check.h"

int main() {
  CHECK(Quote(500, 2, "FR") == 1200);
  CHECK(Quote(500, 10, "FR") == 5400);
}
