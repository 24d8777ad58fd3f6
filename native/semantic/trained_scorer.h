// The trained method's scores: each a dot product of a rule's values with those of spans.
// docs/trained-vectors.md explains them.
#pragma once

#include "rule_encoder.h"
#include "rule_scorer.h"
#include "span_network.h"

namespace moses_ff {

enum TrainedScore { kWordScore, kGapScore, kOrderScore, kTrainedScores };

class TrainedScorer : public RuleScorer {
 public:
  explicit TrainedScorer(const ModelFile& file)
      : RuleScorer(file), encoder_(file), network_(file) {}

  const RuleEncoder* encoder() const override { return &encoder_; }

  // The vectors as they are stored. Then the number of runs of symbols that count for the order
  // score, and for each its first symbol, its end and its factor.
  void unpack(Bytes vectors, size_t symbols, size_t gaps,
              std::vector<float>& unpacked) const override {
    VectorProperty::require(vectors.size == encoder_.encoded_size(symbols, gaps));
    unpacked.resize((symbols - gaps) * encoder_.dimension() + gaps * encoder_.gap_dimension() + 1);
    const char* at = vectors.data;
    for (size_t i = 0, filled = 0; i < symbols; ++i) {
      const size_t size = i < symbols - gaps ? encoder_.dimension() : encoder_.gap_dimension();
      at = dequantize(at, size, &unpacked[filled]);
      filled += size;
    }
    const size_t count = unpacked.size() - 1;
    add_order_runs(reinterpret_cast<const uint8_t*>(at), symbols, unpacked);
    unpacked[count] = (unpacked.size() - count) / 3;
  }

  std::unique_ptr<Sentence> start_sentence(const std::vector<std::string>& words) const override {
    return std::unique_ptr<Sentence>(new Spans(*this, words));
  }

 private:
  // A span's order value sums over all pairs of words inside it. Adding and subtracting the values
  // of runs of symbols leaves just the pairs that the rule swaps.
  static void add_order_runs(const uint8_t* places, int symbols, std::vector<float>& unpacked) {
    const auto swaps = [&](int a, int b) {
      return a >= 0 && b < symbols && places[b] && places[a] > places[b];
    };
    for (int a = 0; a < symbols; ++a) {
      for (int b = a; b < symbols; ++b) {
        const int factor = swaps(a, b) - swaps(a - 1, b) - swaps(a, b + 1) + swaps(a - 1, b + 1);
        if (factor) unpacked.insert(unpacked.end(), {float(a), float(b + 1), float(factor)});
      }
    }
  }

  class Spans : public Sentence {
   public:
    Spans(const TrainedScorer& scorer, const std::vector<std::string>& words)
        : dimension_(scorer.encoder_.dimension()),
          gap_dimension_(scorer.encoder_.gap_dimension()),
          network_(scorer.network_, words),
          fillers_(words.size(), padded_size(gap_dimension_)),
          orders_(words.size(), 1),
          swaps_from_(words.size() * kWidestSpan) {
      for (uint32_t first = 0; first < words.size(); ++first) {
        float* sums = &swaps_from_[first * kWidestSpan];
        for (uint32_t far = 1; far < std::min(kWidestSpan, words.size() - first); ++far) {
          sums[far] = sums[far - 1] + network_.ends_swap(Span{first, first + far + 1}) / far;
        }
      }
    }

    void score(const AppliedRule& rule, float* scores) override {
      if (!rule.vectors) return;
      const float* vector = rule.vectors;
      uint32_t starts[kMaxSymbols + 1];  // of the symbols, and then the rule's end
      uint32_t* start = starts;
      for (uint32_t at = rule.span.begin, gap = 0; (*start++ = at) < rule.span.end;) {
        if (gap < rule.gap_count && rule.gaps[gap].begin == at) {
          at = rule.gaps[gap++].end;
        } else {
          scores[kWordScore] += dot(vector, network_.word(at++), dimension_);
          vector += dimension_;
        }
      }
      for (size_t gap = 0; gap < rule.gap_count; ++gap, vector += gap_dimension_) {
        scores[kGapScore] += dot(vector, filler(rule.gaps[gap]), gap_dimension_);
      }
      for (int runs = *vector++; runs > 0; --runs, vector += 3) {
        scores[kOrderScore] +=
            vector[2] * order(Span{starts[int(vector[0])], starts[int(vector[1])]});
      }
    }

   private:
    const float* filler(Span span) {
      return fillers_.find(span, [&](float* vector) { network_.filler(span, vector); });
    }

    float order(Span span) {
      return *orders_.find(span, [&](float* sum) {
        for (uint32_t first = span.begin; first < span.end; ++first) {
          *sum += swaps_from_[first * kWidestSpan +
                              std::min<size_t>(span.end - first, kWidestSpan) - 1];
        }
      });
    }

    size_t dimension_, gap_dimension_;
    SpanNetwork::Sentence network_;
    SpanCache fillers_, orders_;
    std::vector<float> swaps_from_;  // by word, the sum over the later words up to each distance
  };

  RuleEncoder encoder_;
  SpanNetwork network_;
};

}  // namespace moses_ff
