// Dependency parses in CoNLL-U, and the distribution of a span's head tags (Huang et al. 2013).
#pragma once

#include "../core/by_sentence.h"

namespace moses_ff {

const size_t kTagCount = 17;
const char* const kTags[kTagCount] = {"ADJ",   "ADP",   "ADV", "AUX",  "CCONJ", "DET",
                                      "INTJ",  "NOUN",  "NUM", "PART", "PRON",  "PROPN",
                                      "PUNCT", "SCONJ", "SYM", "VERB", "X"};

struct ParsedWord {
  uint32_t tag;
  int32_t head;  // counted from 0, or -1 for a root
};

typedef std::vector<ParsedWord> Parse;

// Adds to the zeros at `shares`. Heads are the words governed from outside, and they share equally.
inline void head_tags(const Parse& parse, int begin, int end, float* shares) {
  const auto is_head = [&](const ParsedWord& word) {
    return word.head < begin || word.head >= end;
  };
  const float share = 1.0f / std::count_if(&parse[begin], &parse[begin] + (end - begin), is_head);
  for (int i = begin; i < end; ++i) {
    if (is_head(parse[i])) shares[parse[i].tag] += share;
  }
}

class Parses : public BySentence<Parse> {
 public:
  Parses(const std::string& name, Bytes text)
      : BySentence(name, "its words must be our tokens, as moses-ff parse writes them") {
    read(text.str() + "\n\n", [this](Bytes line) {
      if (line.str().find_first_not_of(" \t") == std::string::npos) return end_sentence();
      if (line.data[0] != '#') add_word(split(line, '\t'));
    });
  }

 private:
  enum Column { kId = 0, kForm = 1, kTag = 3, kHead = 6, kColumns = 10 };

  static int number(Bytes field, const char* column) {
    const std::string text = field.str();
    if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != text.npos) {
      throw InputError(std::string(column) + " is \"" + text + "\", not a number");
    }
    return std::stoi(text);
  }

  void add_word(const std::vector<Bytes>& fields) {
    if (fields.size() < kColumns) throw InputError("expected CoNLL-U's ten columns between tabs");
    // Ranges and decimals number what is not a word of the tree.
    if (fields[kId].str().find_first_of("-.") != std::string::npos) return;
    if (number(fields[kId], "ID") != static_cast<int>(words_.size()) + 1) {
      throw InputError("words must be numbered from 1, with a blank line after each sentence");
    }
    const std::string name = fields[kTag].str();
    const uint32_t tag = std::find(kTags, kTags + kTagCount, name) - kTags;
    if (tag == kTagCount) throw InputError("\"" + name + "\" is not a universal part of speech");
    words_.push_back(fields[kForm].str());
    parse_.push_back(ParsedWord{tag, number(fields[kHead], "HEAD") - 1});
  }

  void end_sentence() {
    for (const ParsedWord& word : parse_) {
      if (word.head >= static_cast<int>(parse_.size())) {
        throw InputError("the sentence that ends here has a HEAD past its last word");
      }
    }
    add(joined_words(words_), parse_);
    words_.clear();
    parse_.clear();
  }

  std::vector<std::string> words_;  // of the sentence being read
  Parse parse_;
};

}  // namespace moses_ff
