// Numbers as rule tables print them. A table has seven a line, so the common cases are by hand.
#pragma once

#include <string_view>

namespace moses_ff {

constexpr size_t kMaxDecimalSize = 16;

// Writes what printf's %g would for a positive number, and returns the end.
char* print_decimal(char* out, double value);

// The number that print_decimal's text stands for.
double round_decimal(double value);

// False unless all of `text` is a finite number.
bool parse_decimal(std::string_view text, double& value);

// What the decoder makes of a probability in a table.
float log_score(double probability);

}  // namespace moses_ff
