// Dependency parses in CoNLL-U, and the distribution of a span's head tags (Huang et al. 2013).
#pragma once

#include <map>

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

  const Parse& of(const std::string& sentence) const { return BySentence::of(unescaped(sentence)); }

 private:
  struct Multiword {
    std::string text;
    size_t end;
  };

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
    const std::string id = fields[kId].str();
    if (id.find('.') != id.npos) return;  // an empty node
    const size_t dash = id.find('-');
    if (dash != id.npos) {
      const size_t last = number(id.substr(dash + 1), "the end of the range");
      return void(multiwords_[words_.size()] = Multiword{fields[kForm].str(), last});
    }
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
    add(unescaped(joined_words(words_)), parse_);
    if (!multiwords_.empty()) add_as_written();
    multiwords_.clear();
    words_.clear();
    parse_.clear();
  }

  // With one token for "zum", where the tree has "zu" and "dem". It has the tag and the head of
  // its first word that is governed from outside it.
  void add_as_written() {
    std::vector<std::string> tokens;
    std::vector<int32_t> token_of_word;
    Parse parse;
    for (size_t begin = 0, end; begin < words_.size(); begin = end) {
      const auto found = multiwords_.find(begin);
      const Multiword token =
          found == multiwords_.end() ? Multiword{words_[begin], 0} : found->second;
      end = std::min(std::max(token.end, begin + 1), words_.size());
      size_t top = begin;
      while (top + 1 < end && size_t(parse_[top].head) - begin < end - begin) ++top;
      token_of_word.resize(end, tokens.size());
      tokens.push_back(token.text);
      parse.push_back(parse_[top]);
    }
    for (ParsedWord& word : parse) word.head = word.head < 0 ? -1 : token_of_word[word.head];
    add(unescaped(joined_words(tokens)), parse);
  }

  // Parsers write "'s" where Moses' text has "&apos;s".
  static std::string unescaped(std::string text) {
    const char* const escapes[] = {"|&#124;",  "<&lt;",  ">&gt;",  "'&apos;",
                                   "\"&quot;", "[&#91;", "]&#93;", "&&amp;"};
    for (const char* escape : escapes) {
      const std::string from = escape + 1;
      for (size_t at = 0; (at = text.find(from, at)) != text.npos; ++at)
        text.replace(at, from.size(), 1, escape[0]);
    }
    return text;
  }

  // Of the sentence being read.
  std::vector<std::string> words_;
  std::map<size_t, Multiword> multiwords_;  // by their first word
  Parse parse_;
};

}  // namespace moses_ff
