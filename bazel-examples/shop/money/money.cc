#include "money/money.h"

#include "money/rounding.h"

Cents Share(Cents amount, int basis_points) {
  return DivideRounded(amount * basis_points, 10000);
}
