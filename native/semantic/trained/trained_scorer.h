// The trained method's scores: each a dot product of a rule's values with those of spans.
// docs/trained-vectors.md explains them.
#pragma once

#include "../core/span_vectors.h"
#include "span_network.h"
#include "trained_encoder.h"

namespace moses_ff {

class TrainedScorer : public Scorer {
 public:
  static ScorerType type() {
    ScorerType type;
    type.feature = "SemanticNonterminal";
    type.marker = "similarity=dot";
    type.model_kind = "trained";
    type.keys = {{"similarity", {"dot"}}, {"side", {"source"}}, {"glue", {}}};
    type.score_names = {"words", "gaps", "order"};
    type.usual_weights = {0.5, 0.3, 0.25};
    type.suits_phrases = true;
    type.check = [](const Settings& settings) {
      if (settings.number("glue")) throw InputError("a trained model has no glue constant");
    };
    return type;
  }

  TrainedScorer(const ModelFile& file, const Settings&)
      : Scorer(file), encoder_(file), network_(file) {}

  const RuleEncoder* encoder() const override { return &encoder_; }

  // The vectors as they are stored. Then, for each run of symbols that counts for the order score,
  // a byte each for its factor, its first symbol and its end. A factor of 0 ends them.
  void prepare(const RuleToScore& rule, std::string& prepared) const override {
    if (!rule.vectors.size) return;
    const size_t symbols = rule.source_size;
    VectorProperty::require(rule.vectors.size == encoder_.encoded_size(symbols, rule.gap_count));
    const char* places = rule.vectors.end() - symbols;
    prepared.append(rule.vectors.data, places - rule.vectors.data);
    add_order_runs(reinterpret_cast<const uint8_t*>(places), symbols, prepared);
    prepared.push_back(0);
  }

  std::unique_ptr<SentenceScorer> initialize_for_input(const Input& input) const override {
    return std::unique_ptr<SentenceScorer>(new Spans(*this, input.words));
  }

 private:
  enum { kWordScore, kGapScore, kOrderScore };

  // A span's order value sums over all pairs of words inside it. Adding and subtracting the values
  // of runs of symbols leaves just the pairs that the rule swaps.
  static void add_order_runs(const uint8_t* places, int symbols, std::string& prepared) {
    if (std::is_sorted(places, places + symbols)) return;
    const auto swaps = [&](int a, int b) {
      return a >= 0 && b < symbols && places[b] && places[a] > places[b];
    };
    for (int a = 0; a < symbols; ++a) {
      for (int b = a; b < symbols; ++b) {
        const int factor = swaps(a, b) - swaps(a - 1, b) - swaps(a, b + 1) + swaps(a - 1, b + 1);
        if (factor) prepared += {char(factor), char(a), char(b + 1)};
      }
    }
  }

  class Spans : public SentenceScorer {
   public:
    Spans(const TrainedScorer& scorer, const std::vector<std::string>& words)
        : dimension_(scorer.encoder_.dimension()),
          gap_dimension_(scorer.encoder_.gap_dimension()),
          network_(scorer.network_, words),
          words_(dimension_),
          fillers_(words.size(), gap_dimension_, false),
          orders_(words.size(), NAN),
          swaps_from_(words.size() * kWidestSpan) {
      for (uint32_t first = 0; first < words.size(); ++first) {
        words_.add(network_.word(first));
        float* sums = &swaps_from_[first * kWidestSpan];
        for (uint32_t far = 1; far < std::min(kWidestSpan, words.size() - first); ++far) {
          sums[far] = sums[far - 1] + network_.ends_swap(Span{first, first + far + 1}) / far;
        }
      }
    }

    void evaluate_with_source_context(const AppliedRule& rule, float* scores) override {
      const char* vector = static_cast<const char*>(rule.prepared);
      uint32_t starts[kMaxSymbols + 1];  // of the symbols, and then the rule's end
      uint32_t* start = starts;
      rule.for_each_symbol([&](uint32_t at, bool is_gap) {
        *start++ = at;
        if (!is_gap) scores[kWordScore] += product(vector, words_[at], dimension_);
      });
      *start = rule.span.end;
      for (const Span* gap = rule.gaps; gap != rule.gaps + rule.gap_count; ++gap) {
        const FixedVector filler =
            fillers_.find(*gap, [&](float* out) { network_.filler(*gap, out); });
        scores[kGapScore] += product(vector, filler, gap_dimension_);
      }
      for (const int8_t* run = reinterpret_cast<const int8_t*>(vector); run[0]; run += 3) {
        scores[kOrderScore] += run[0] * order(Span{starts[run[1]], starts[run[2]]});
      }
    }

    void evaluate_swap(Span first, Span second, float* scores) override {
      scores[kOrderScore] += order(Span{first.begin, second.end}) -
                             order(Span{first.begin, second.begin}) -
                             order(Span{first.end, second.end});
      if (first.end < second.begin) scores[kOrderScore] += order(Span{first.end, second.begin});
    }

   private:
    // Moves on past the rule's vector.
    static float product(const char*& quantized, const FixedVector& span, size_t dimension) {
      const char* own = quantized;
      quantized += quantized_size(dimension);
      return dot(own + 1, span.values, dimension) * (quantization_step(*own) * span.step);
    }

    float order(Span span) {
      float& sum = orders_[span];
      if (!std::isnan(sum)) return sum;
      sum = 0;
      for (uint32_t first = span.begin; first < span.end; ++first) {
        sum +=
            swaps_from_[first * kWidestSpan + std::min<size_t>(span.end - first, kWidestSpan) - 1];
      }
      return sum;
    }

    size_t dimension_, gap_dimension_;
    SpanNetwork::Sentence network_;
    FixedVectors words_;
    SpanVectors fillers_;
    BySpan<float> orders_;
    std::vector<float> swaps_from_;  // by word, the sum over the later words up to each distance
  };

  TrainedEncoder encoder_;
  SpanNetwork network_;
};

}  // namespace moses_ff
