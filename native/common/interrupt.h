#pragma once

#include <functional>

namespace moses_ff {

// Long loops call this often. It throws when the work should stop.
using Interrupt = std::function<void()>;

}  // namespace moses_ff
