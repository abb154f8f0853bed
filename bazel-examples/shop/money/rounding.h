#pragma once

#include <cstdint>

// Divides by a positive denominator, rounding halves away from zero.
inline int64_t DivideRounded(int64_t numerator, int64_t denominator) {
  const int64_t half = denominator / 2;
  return (numerator < 0 ? numerator - half : numerator + half) / denominator;
}
