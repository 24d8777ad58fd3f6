#pragma once

#include <cstdlib>
#include <iostream>

#include "../common/error.h"

namespace moses_ff {

// Moses catches nothing on its decoding threads, where an exception would dump core.
template <class Work>
void stop_on_error(const std::string& feature, Work work) {
  try {
    work();
  } catch (const InputError& error) {
    std::cerr << "ERROR: " << feature << ": " << error.what() << std::endl;
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace moses_ff
