// The network of the trained method, which gives each word and span of a sentence its vector.
#pragma once

#include "../../common/span.h"
#include "sentence_encoder.h"

namespace moses_ff {

const size_t kWidestSpan = 20;  // with a vector for its width; wider ones share the last

class SpanNetwork {
 public:
  explicit SpanNetwork(const ModelFile& file)
      : encoder_(file),
        hidden_(file.width("span_width")),
        width_vectors_(kWidestSpan * hidden_),
        swap_(1 + hidden_),
        word_(file.layer("word", encoder_.state_size(), file.width("dimension"))),
        ends_(file.layer("ends", encoder_.state_size(), 2 * hidden_)),
        filler_(file.layer("filler", hidden_, file.width("gap_dimension"))) {
    file.require(hidden_ % kLanes == 0);
    read(file, "widths", width_vectors_);
    read(file, "swap", swap_);
  }

  class Sentence {
   public:
    Sentence(const SpanNetwork& network, const std::vector<std::string>& words)
        : network_(network),
          words_(words.size() * network.word_.padded()),
          ends_(words.size() * network.ends_.padded()) {
      const std::vector<float>& states = network.encoder_.states(words);
      for (size_t i = 0; i < words.size(); ++i) {
        const float* state = &states[i * network.encoder_.state_size()];
        network.word_.apply(state, &words_[i * network.word_.padded()]);
        network.ends_.apply(state, &ends_[i * network.ends_.padded()]);
      }
    }

    const float* word(size_t position) const { return &words_[position * network_.word_.padded()]; }

    // The log odds that the span's last word is translated before its first.
    float ends_swap(Span span) const {
      float hidden[kMaxDimension];
      activate(span, hidden);
      return network_.swap_[0] + dot(&network_.swap_[1], hidden, network_.hidden_);
    }

    // Writes the span's padded vector.
    void filler(Span span, float* vector) const {
      float hidden[kMaxDimension];
      activate(span, hidden);
      network_.filler_.apply(hidden, vector);
    }

   private:
    void activate(Span span, float* hidden) const {
      const size_t size = network_.hidden_, stride = network_.ends_.padded();
      const float* first = &ends_[span.begin * stride];
      const float* last = &ends_[(span.end - 1) * stride + size];
      const size_t width = std::min<size_t>(span.end - span.begin, kWidestSpan);
      const float* by_width = &network_.width_vectors_[(width - 1) * size];
      for (size_t i = 0; i < size; ++i)
        hidden[i] = std::max(first[i] + last[i] + by_width[i], 0.0f);
    }

    const SpanNetwork& network_;
    std::vector<float> words_, ends_;  // a row a word
  };

 private:
  static void read(const ModelFile& file, const std::string& name, std::vector<float>& values) {
    std::memcpy(values.data(), file.array<float>(name, values.size()),
                values.size() * sizeof(float));
  }

  SentenceEncoder encoder_;
  size_t hidden_;
  std::vector<float> width_vectors_;
  std::vector<float> swap_;  // a bias and then weights
  Layer word_, ends_, filler_;
};

}  // namespace moses_ff
