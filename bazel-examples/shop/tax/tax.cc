#include "tax/tax.h"

#include <cstring>

#include "tax/rates.h"

Cents Tax(Cents net, const char* country) {
  for (const Rate& rate : kRates) {
    if (std::strcmp(rate.country, country) == 0) return Share(net, rate.basis_points);
  }
  return 0;
}
