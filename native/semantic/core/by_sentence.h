#pragma once

#include <unordered_map>

#include "../../common/slice.h"
#include "../../common/text.h"

namespace moses_ff {

// What a file gives for each input sentence. It is found by the sentence's text, so the file may
// hold other sentences too, in any order.
template <class Entry>
class BySentence {
 public:
  // `remedy` tells how to make a missing entry.
  BySentence(const std::string& file, const std::string& remedy) : file_(file), remedy_(remedy) {}

  void add(const std::string& sentence, const Entry& entry) { entries_.emplace(sentence, entry); }

  const Entry& of(const std::string& sentence) const {
    const auto found = entries_.find(sentence);
    if (found != entries_.end()) return found->second;
    throw InputError(file_ + " has no entry for the sentence \"" + sentence + "\"; " + remedy_);
  }

  template <class Visit>
  void read(Bytes text, Visit visit_line) const {
    try {
      for_each_line(text, 1, visit_line);
    } catch (const InputError& error) {
      throw InputError(file_ + ", " + error.what());
    }
  }

 private:
  std::string file_, remedy_;
  std::unordered_map<std::string, Entry> entries_;
};

// The text of a decoder's input, which has <s> and </s>.
inline std::string sentence_text(const std::vector<std::string>& words) {
  return joined_words(Slice<std::string>(&words[1], words.size() - 2));
}

}  // namespace moses_ff
