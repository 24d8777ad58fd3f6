#pragma once

#include <cstdint>

namespace moses_ff {

// Words [begin, end) of the input, in which <s> is word 0.
struct Span {
  uint32_t begin, end;
};

}  // namespace moses_ff
