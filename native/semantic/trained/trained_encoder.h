// The vectors of a rule under the trained method. They follow from its words and links alone, so a
// rule that was seen once borrows from all others with the same words.
//
// A rule's bytes are, in source order:
//
//   for each word, a vector for its translation
//   for each gap, a vector for the target words beside it
//   for each symbol, a byte for its place on the target side, or 0 if it has no link
#pragma once

#include "../../common/hash_map.h"
#include "../core/quantization.h"
#include "../scorer.h"

namespace moses_ff {

class TrainedEncoder final : public RuleEncoder {
 public:
  explicit TrainedEncoder(const ModelFile& file)
      : file_(file),
        words_(file.section("words")),
        dimension_(file.width("dimension")),
        gap_dimension_(file.width("gap_dimension")),
        classes_(file.width("neighbour_classes")),
        target_count_(file.section("targets").size / sizeof(float) / dimension_),
        vector_count_(file.section("pairs/vectors").size / sizeof(float) / dimension_),
        targets_(file.section("targets").data),
        pair_vectors_(file.section("pairs/vectors").data),
        neighbours_(file.array<float>("neighbours", 2 * classes_ * gap_dimension_)) {
    file.require(target_count_ > 0 && dimension_ % kLanes == 0 && gap_dimension_ % kLanes == 0);
    const Bytes pairs = file.section("pairs");
    for (uint32_t i = 0; i < pairs.size / sizeof(uint64_t); ++i) {
      const char* pair = pairs.data + i * sizeof(uint64_t);
      pairs_.insert(pair_key(load<uint32_t>(pair), load<uint32_t>(pair + 4))).first = i + 1;
    }
  }

  const std::string& model_id() const { return file_.id(); }

  // Of both languages: first the target's, the most frequent first, and a blank for no word.
  const Vocabulary& words() const override { return words_; }

  size_t dimension() const { return dimension_; }
  size_t gap_dimension() const { return gap_dimension_; }

  size_t encoded_size(size_t symbols, size_t gaps) const {
    return (symbols - gaps) * quantized_size(dimension_) + gaps * quantized_size(gap_dimension_) +
           symbols;
  }

  // Glue rules get no bytes.
  void encode(const Rule& rule, const std::vector<Symbol>& symbols,
              std::string& bytes) const override {
    bytes.resize(rule.label == kLabelX ? encoded_size(rule.source.size(), rule.gaps()) : 0);
    if (bytes.empty()) return;
    const Layout layout(rule);
    const auto id_of = [&](Symbol word) { return symbols[word - kFirstWord] - kFirstWord; };
    char* out = &bytes[0];
    float sum[kMaxDimension];
    for (size_t i = 0; i < rule.source.size(); ++i) {
      if (is_gap(rule.source[i])) continue;
      const uint32_t word = id_of(rule.source[i]);
      std::fill_n(sum, dimension_, 0.0f);
      if (!layout.is_linked(i)) add_translation(word, target_count_ - 1, sum);
      for (const Link& link : rule.links) {
        if (link.source != i) continue;
        add_translation(word, id_of(rule.target[link.target]), sum);
        // Target words without links go with the next word that has one.
        if (layout.first_source[link.target] != int(i)) continue;
        for (int j = link.target - 1; j >= 0 && layout.first_source[j] == kNowhere; --j) {
          add_translation(word, id_of(rule.target[j]), sum);
        }
      }
      out = quantize(sum, dimension_, out);
    }
    for (size_t i = 0; i < rule.source.size(); ++i) {
      if (!is_gap(rule.source[i])) continue;
      std::fill_n(sum, gap_dimension_, 0.0f);
      for (size_t side = 0; side < 2; ++side) {
        const size_t j = layout.first[i] + (side ? 1 : -1);
        if (j >= rule.target.size() || is_gap(rule.target[j])) continue;
        const size_t rank = std::min<size_t>(id_of(rule.target[j]), classes_ - 1);
        add_row(neighbours_, side * classes_ + rank, gap_dimension_, sum);
      }
      out = quantize(sum, gap_dimension_, out);
    }
    for (size_t i = 0; i < rule.source.size(); ++i) {
      *out++ = static_cast<char>(layout.is_linked(i) ? 1 + layout.first[i] + layout.last[i] : 0);
    }
  }

  // Of two numbers among words().
  static uint64_t pair_key(uint32_t source, uint32_t target) {
    return finish_hash(mix(kHashSeed, uint64_t(source) << 32 | target));
  }

  bool has_pair(uint64_t key) const { return pairs_.find(key); }

 private:
  enum { kNowhere = kMaxSymbols };

  struct Layout {
    explicit Layout(const Rule& rule) {
      std::fill_n(first, rule.source.size(), int(kNowhere));
      std::fill_n(last, rule.source.size(), 0);
      std::fill_n(first_source, rule.target.size(), int(kNowhere));
      rule.for_each_link([this](int i, int j) {
        first[i] = std::min(first[i], j);
        last[i] = std::max(last[i], j);
        first_source[j] = std::min(first_source[j], i);
      });
    }

    bool is_linked(size_t source) const { return first[source] != kNowhere; }

    int first[kMaxSymbols], last[kMaxSymbols];  // of each source symbol's translation
    int first_source[kMaxSymbols];              // of each target symbol
  };

  // A pair that training never met adds nothing: no rival was ever weighed against it.
  void add_translation(uint32_t source, uint32_t target, float* sum) const {
    const uint32_t pair = pairs_.find(pair_key(source, target));
    if (!pair || target >= target_count_) return;
    add_row(targets_, target, dimension_, sum);
    if (pair <= vector_count_) add_row(pair_vectors_, pair - 1, dimension_, sum);
  }

  ModelFile file_;
  Vocabulary words_;
  size_t dimension_, gap_dimension_;
  size_t classes_;  // the most frequent target words, and one for all others
  size_t target_count_;
  size_t vector_count_;  // the first pairs are frequent enough to have their own
  const char *targets_, *pair_vectors_, *neighbours_;
  HashMap<uint32_t> pairs_;  // their numbers from 1
};

}  // namespace moses_ff
