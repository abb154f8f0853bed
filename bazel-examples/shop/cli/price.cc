#include <cstdio>
#include <cstdlib>

#include "pricing/quote.h"

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: price UNIT_CENTS QUANTITY COUNTRY\n", stderr);
    return 2;
  }
  const long long total = Quote(std::atoll(argv[1]), std::atoi(argv[2]), argv[3]);
  std::printf("%lld\n", total);
}
