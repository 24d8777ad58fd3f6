#pragma once

#include <stdexcept>

namespace moses_ff {

// Something the user can put right. Python sees it as moses_ff.errors.InputError.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace moses_ff
