#include "decimal.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <string>

#include "../common/bytes.h"

namespace moses_ff {
namespace {

constexpr int kDigits = 6;
constexpr int kMaxExponent = 300;

const auto kPowers = [] {
  std::array<double, kMaxExponent + 1> powers;
  for (int i = 0; i <= kMaxExponent; ++i) {
    powers[i] = std::strtod(("1e" + std::to_string(i)).c_str(), nullptr);
  }
  return powers;
}();

double times_power_of_ten(double value, int exponent) {
  return exponent >= 0 ? value * kPowers[exponent] : value / kPowers[-exponent];
}

// digits × 10^(exponent − 5), with exactly six digits
struct Rounded {
  explicit Rounded(double value) {
    value = std::clamp(value, 1e-290, 1e290);
    const int binary_exponent = static_cast<int>(load<uint64_t>(&value) >> 52) - 1023;
    exponent = (binary_exponent * 78913) >> 18;  // × log10(2): right, or one too low
    for (;; ++exponent) {
      const double kRoundToEven = 0x1p52;
      const double scaled = times_power_of_ten(value, kDigits - 1 - exponent);
      digits = static_cast<uint32_t>(scaled + kRoundToEven - kRoundToEven);
      if (digits < 1000000) break;
    }
  }

  uint32_t digits;
  int exponent;
};

}  // namespace

char* print_decimal(char* out, double value) {
  const Rounded rounded(value);
  const int exponent = rounded.exponent;
  const uint32_t high = rounded.digits / 1000, low = rounded.digits % 1000;
  const uint32_t digits[kDigits] = {high / 100, high / 10 % 10, high % 10,
                                    low / 100,  low / 10 % 10,  low % 10};
  const bool scientific = exponent < -4 || exponent >= kDigits;
  const int before_point = scientific ? 1 : exponent + 1;
  if (before_point <= 0) {
    std::memcpy(out, "0.000", 5);
    out += 2 - before_point;
    for (uint32_t digit : digits) *out++ = '0' + digit;
  } else {
    for (int i = 0; i < kDigits; ++i) {
      *out++ = '0' + digits[i];
      if (i + 1 == before_point) *out++ = '.';
    }
  }
  while (out[-1] == '0') --out;
  if (out[-1] == '.') --out;
  if (!scientific) return out;
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  const int size = std::abs(exponent);
  if (size >= 100) *out++ = '0' + size / 100;
  *out++ = '0' + size / 10 % 10;
  *out++ = '0' + size % 10;
  return out;
}

double round_decimal(double value) {
  const Rounded rounded(value);
  return times_power_of_ten(rounded.digits, rounded.exponent - (kDigits - 1));
}

bool parse_decimal(std::string_view text, double& value) {
  const char* at = text.data();
  const char* const end = at + text.size();
  uint64_t digits = 0;
  const auto read_digits = [&] {
    const char* start = at;
    for (; at != end && *at >= '0' && *at <= '9'; ++at) digits = digits * 10 + (*at - '0');
    return static_cast<int>(at - start);
  };
  const int whole_digits = read_digits();
  const int decimals = at != end && *at == '.' ? (++at, read_digits()) : 0;
  const double mantissa = static_cast<int64_t>(digits);
  digits = 0;
  if (end - at == 4 && at[0] == 'e' && at[1] == '-') at += 2, read_digits();
  if (at == end && whole_digits > 0 && whole_digits + decimals <= 15) {
    value = times_power_of_ten(mantissa, -decimals - static_cast<int>(digits));
    return true;
  }
  const std::string terminated(text);
  char* stop;
  value = std::strtod(terminated.c_str(), &stop);
  return !text.empty() && stop == terminated.c_str() + text.size() && std::isfinite(value);
}

float log_score(double probability) {
  return std::clamp(std::log(static_cast<float>(probability)), -100.0f, 100.0f);
}

}  // namespace moses_ff
