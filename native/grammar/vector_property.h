// A packed table holds the bytes of a rule's vectors as they are, and a text table as
//
//   {{SemanticVectors MODEL_ID BASE64}}    or    {{SemanticVectors MODEL_ID BASE64 N}}
//
// where N empty fields were added to the line to reach the field of the properties.
#pragma once

#include <algorithm>

#include "../common/bytes.h"
#include "../common/error.h"

namespace moses_ff {

const char kPropertyKey[] = "SemanticVectors";

// Base64 without padding.
class Base64 {
 public:
  static const Base64& get() {
    static const Base64 instance;
    return instance;
  }

  static size_t encoded_size(size_t bytes) { return (bytes * 4 + 2) / 3; }

  char* encode(Bytes bytes, char* out) const {
    const uint8_t* in = reinterpret_cast<const uint8_t*>(bytes.data);
    size_t left = bytes.size;
    for (; left >= 3; left -= 3, in += 3) {
      const uint32_t bits = in[0] << 16 | in[1] << 8 | in[2];
      out = store(store(out, digit_pairs_[bits >> 12]), digit_pairs_[bits & 4095]);
    }
    if (left == 0) return out;
    const uint32_t bits = in[0] << 16 | (left == 2 ? in[1] << 8 : 0);
    out = store(out, digit_pairs_[bits >> 12]);
    if (left == 2) *out++ = static_cast<char>(digit_pairs_[bits & 4095]);
    return out;
  }

  bool decode(Bytes text, std::string& bytes) const {
    bytes.resize(text.size * 3 / 4 + 3);
    char* out = &bytes[0];
    int invalid = 0;
    const auto digit = [&](size_t i) -> uint32_t {
      const int value = i < text.size ? values_[static_cast<uint8_t>(text.data[i])] : 0;
      invalid |= value;
      return value & 63;
    };
    for (size_t i = 0; i < text.size; i += 4) {
      const uint32_t bits = digit(i) << 18 | digit(i + 1) << 12 | digit(i + 2) << 6 | digit(i + 3);
      for (int shift : {16, 8, 0}) *out++ = static_cast<char>(bits >> shift);
    }
    bytes.resize(text.size * 3 / 4);
    return invalid >= 0 && text.size % 4 != 1;
  }

 private:
  Base64() {
    const char* digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::fill(values_, values_ + 256, -1);
    for (int i = 0; i < 64; ++i) values_[static_cast<uint8_t>(digits[i])] = i;
    for (int i = 0; i < 4096; ++i) digit_pairs_[i] = digits[i >> 6] | digits[i & 63] << 8;
  }

  uint16_t digit_pairs_[4096];
  int8_t values_[256];
};

// The value of the property, in its parts.
struct VectorProperty {
  explicit VectorProperty(Bytes value) : added_fields(0) {
    const char* id_end = std::find(value.data, value.end(), ' ');
    require(id_end != value.data && id_end != value.end());
    model_id = Bytes(value.data, id_end - value.data);
    encoded = Bytes(id_end + 1, value.end() - id_end - 1);
    if (encoded.size > 2 && encoded.end()[-2] == ' ') {
      added_fields = encoded.end()[-1] - '0';
      encoded.size -= 2;
    }
    require(encoded.size > 0 && added_fields >= 0 && added_fields <= 9);
  }

  void decode(std::string& vectors) const { require(Base64::get().decode(encoded, vectors)); }

  static void require(bool intact) {
    if (!intact) {
      throw InputError("the SemanticVectors property is damaged; decorate the table again");
    }
  }

  Bytes model_id;
  Bytes encoded;
  int added_fields;
};

}  // namespace moses_ff
