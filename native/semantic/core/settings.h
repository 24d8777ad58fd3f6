// The keys and values of a scorer's line in moses.ini, which both decoders read alike.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "../../common/error.h"

namespace moses_ff {

struct Key {
  std::string name;
  std::vector<std::string> choices;  // none for a number
};

struct Settings {
  // Empty for a key that the line leaves out.
  std::string operator[](const std::string& key) const {
    return given.count(key) ? given.at(key) : "";
  }

  // 0 for such a key.
  float number(const std::string& key) const {
    const std::string text = given.count(key) ? given.at(key) : "0";
    char* end;
    const float value = std::strtof(text.c_str(), &end);
    if (!text.empty() && !*end && std::isfinite(value)) return value;
    throw InputError(key + "=" + text + " is not supported; use a number");
  }

  // See ScorerType::marker.
  bool bears(const std::string& marker) const {
    for (const auto& each : given) {
      if (marker == each.first + "=" || marker == each.first + "=" + each.second) return true;
    }
    return marker.empty();
  }

  void check(const Key& key, const std::string& refusal) const {
    if (!given.count(key.name)) return;
    if (key.choices.empty()) return void(number(key.name));
    const std::string value = (*this)[key.name];
    if (std::count(key.choices.begin(), key.choices.end(), value)) return;
    std::string listed;
    for (const std::string& choice : key.choices) listed += (listed.empty() ? "" : " or ") + choice;
    throw InputError(key.name + "=" + value + refusal + "; use " + listed);
  }

  std::map<std::string, std::string> given;
  // Each decoder has its own way to find and decompress a file.
  std::function<std::string(const std::string& path)> read_file;
};

}  // namespace moses_ff
