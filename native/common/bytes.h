// Unaligned little-endian values and varints, as our binary files hold them.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file formats are little-endian");

namespace moses_ff {

// C++11, which Moses compiles these headers as, has no string_view.
struct Bytes {
  Bytes() : data(nullptr), size(0) {}
  Bytes(const char* data, size_t size) : data(data), size(size) {}
  template <class Text, class = decltype(std::declval<Text>().substr(0))>  // a string or a view
  Bytes(const Text& text) : data(text.data()), size(text.size()) {}

  const char* end() const { return data + size; }
  std::string str() const { return std::string(data, end()); }

  const char* data;
  size_t size;
};

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
char* store(char* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

template <class T>
void append(std::string& to, const T& value) {
  to.append(reinterpret_cast<const char*>(&value), sizeof value);
}

const size_t kMaxVarintSize = 5;

inline char* store_varint(char* to, uint32_t value) {
  for (; value >= 128; value >>= 7) *to++ = static_cast<char>(value | 128);
  *to++ = static_cast<char>(value);
  return to;
}

inline bool read_varint(const char*& at, const char* end, uint32_t& value) {
  value = 0;
  for (int shift = 0; at != end && shift < 32; shift += 7) {
    const uint8_t byte = *at++;
    value |= static_cast<uint32_t>(byte & 127) << shift;
    if (byte < 128) return true;
  }
  return false;
}

// These two read what is known to be there, and move past it.
template <class T>
T take(const char*& at) {
  return load<T>((at += sizeof(T)) - sizeof(T));
}

inline uint32_t take_varint(const char*& at) {
  uint32_t value = 0;
  read_varint(at, at + kMaxVarintSize, value);
  return value;
}

inline void append_sized(std::string& to, Bytes bytes) {
  append<uint64_t>(to, bytes.size);
  to.append(bytes.data, bytes.size);
}

}  // namespace moses_ff
