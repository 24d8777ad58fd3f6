// The network of the trained method, which gives each word and span of a sentence its vector.
#pragma once

#include "../../common/span.h"
#include "../../common/vocabulary.h"
#include "../core/model_file.h"

namespace moses_ff {

const size_t kWidestSpan = 20;  // with a vector for its width; wider ones share the last

// The word itself, then its prefixes, each followed by a space, and its suffixes, each after one.
inline std::vector<std::string> spellings(const std::string& word) {
  std::vector<size_t> starts;  // of characters
  for (size_t i = 0; i < word.size(); ++i) {
    if ((word[i] & 0xc0) != 0x80) starts.push_back(i);
  }
  std::vector<std::string> found(1, word);
  for (size_t length : {1, 2, 4}) {
    if (length < starts.size()) found.push_back(word.substr(0, starts[length]) + ' ');
  }
  for (size_t length : {1, 2, 3, 5}) {
    if (length < starts.size()) found.push_back(' ' + word.substr(starts[starts.size() - length]));
  }
  return found;
}

class SpanNetwork {
 public:
  explicit SpanNetwork(const ModelFile& file)
      : spellings_(file.section("spellings")),
        embedding_(file.width("embedding")),
        width_(file.width("width")),
        hidden_(file.width("span_width")),
        spelling_vectors_(file.array<float>("spellings/vectors", spellings_.size() * embedding_)),
        width_vectors_(kWidestSpan * hidden_),
        swap_(1 + hidden_),
        word_(file.layer("word", 2 * width_, file.width("dimension"))),
        ends_(file.layer("ends", 2 * width_, 2 * hidden_)),
        filler_(file.layer("filler", hidden_, file.width("gap_dimension"))) {
    file.require(width_ % kLanes == 0 && hidden_ % kLanes == 0);
    for (size_t i = 0; i < 2 * file.width("layers"); ++i) {
      const size_t inputs = (i < 2 ? embedding_ : 2 * width_) + width_;
      lstms_.push_back(file.layer("lstm" + std::to_string(i), inputs, 4 * width_));
    }
    read(file, "widths", width_vectors_);
    read(file, "swap", swap_);
  }

  class Sentence {
   public:
    Sentence(const SpanNetwork& network, const std::vector<std::string>& words)
        : network_(network),
          words_(words.size() * network.word_.padded()),
          ends_(words.size() * network.ends_.padded()) {
      const std::vector<float> states = network.read(words);
      for (size_t i = 0; i < words.size(); ++i) {
        const float* state = &states[i * 2 * network.width_];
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

  // Each word's state: that of the LSTM from the left, and then that of the one from the right.
  std::vector<float> read(const std::vector<std::string>& words) const {
    std::vector<float> rows(words.size() * embedding_);
    for (size_t i = 0; i < words.size(); ++i) {
      for (const std::string& spelling : spellings(words[i])) {
        const uint32_t id = spellings_.find(spelling);
        if (id != kNoWord) add_row(spelling_vectors_, id, embedding_, &rows[i * embedding_]);
      }
    }
    for (size_t layer = 0; layer < lstms_.size(); layer += 2) {
      std::vector<float> states(words.size() * 2 * width_);
      for (size_t direction = 0; direction < 2; ++direction) {
        const Layer& lstm = lstms_[layer + direction];
        const size_t size = lstm.inputs() - width_;
        std::vector<float> input(lstm.inputs()), gates(lstm.padded()), cell(width_);
        for (size_t step = 0; step < words.size(); ++step) {
          const size_t i = direction ? words.size() - 1 - step : step;
          std::copy(&rows[i * size], &rows[i * size] + size, input.begin());
          lstm.squash(input.data(), gates.data());
          lstm_step(gates.data(), width_, cell.data(), &input[size]);
          std::copy(&input[size], &input[size] + width_, &states[(2 * i + direction) * width_]);
        }
      }
      rows.swap(states);
    }
    return rows;
  }

  Vocabulary spellings_;
  size_t embedding_, width_, hidden_;
  const char* spelling_vectors_;
  std::vector<float> width_vectors_;
  std::vector<float> swap_;  // a bias and then weights
  Layer word_, ends_, filler_;
  std::vector<Layer> lstms_;  // by layer, then direction
};

}  // namespace moses_ff
