// Lines and fields of text that is in memory.
#pragma once

#include <algorithm>
#include <vector>

#include "bytes.h"
#include "error.h"

namespace moses_ff {

inline std::vector<Bytes> split(Bytes text, char separator) {
  std::vector<Bytes> parts;
  for (const char* at = text.data;; ++at) {
    const char* end = std::find(at, text.end(), separator);
    parts.push_back(Bytes(at, end - at));
    if ((at = end) == text.end()) return parts;
  }
}

template <class Words>
std::string joined_words(const Words& words) {
  std::string text;
  for (Bytes word : words) text.append(" ").append(word.data, word.size);
  return text.erase(0, 1);
}

// Calls visit(line) for each line, without its end or a byte-order mark. An InputError gets the
// line's number in front.
template <class Visit>
void for_each_line(Bytes text, uint64_t first_line_number, Visit visit) {
  uint64_t number = first_line_number;
  try {
    for (const char* at = text.data; at < text.end(); ++number) {
      const void* found = std::memchr(at, '\n', text.end() - at);
      Bytes line(at, (found ? static_cast<const char*>(found) : text.end()) - at);
      at = found ? line.end() + 1 : line.end();
      if (line.size >= 3 && !std::memcmp(line.data, "\xef\xbb\xbf", 3)) {
        line = Bytes(line.data + 3, line.size - 3);
      }
      if (line.size && line.end()[-1] == '\r') --line.size;
      visit(line);
    }
  } catch (const InputError& error) {
    throw InputError("line " + std::to_string(number) + ": " + error.what());
  }
}

}  // namespace moses_ff
