// The target-context network: how well a target word, and the jump to its source word, follow the
// words before it. moses_ff/models/trained/context_network.py has the equations.
//
// Its hidden layer is a sum of rows, each of which depends on one word, one position or one jump
// (Devlin et al. 2014). So rows are computed once, and kept as 16-bit whole numbers: they are then
// half as large, and sum alike everywhere.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>

#include "../../common/vectorized.h"
#include "sentence_encoder.h"

namespace moses_ff {

const int kHistory = 3;      // target words
const int kLongestJump = 8;  // with a class of its own

class ContextNetwork {
 public:
  static const uint16_t kNoSource = 0xffff;

  struct Query {
    uint32_t word, history[kHistory];  // the latest first
    uint16_t source, earlier_source;   // of the word, and of the latest in its history
  };

  struct Scores {
    float word, jump;
  };

  explicit ContextNetwork(const ModelFile& file)
      : encoder_(file),
        words_(file.section("context/words")),
        embedding_(file.width("context/target_embedding")),
        split_(file.width("context/context_width")),
        width_(split_ + file.width("context/jump_width")),
        word_size_(kHistory * width_ + split_),
        vectors_(file.array<float>("context/vectors", (words_.size() + 2) * embedding_)),
        roles_(file.layer("context/roles", embedding_, word_size_ + 1)),
        positions_(file.layer("context/positions", encoder_.state_size(), 2 * width_)),
        jumps_(fixed_rows(file, "context/jumps", kNoJump + 1, split_)),
        no_source_(fixed_rows(file, "context/no_source", 1, width_)),
        word_rows_(new int16_t[(words_.size() + 2) * word_size_]),
        word_biases_(words_.size() + 2),
        is_ready_(words_.size() + 2) {
    ready(no_word());
  }

  // For a history that is cut short.
  uint32_t no_word() const { return words_.size() + 1; }

  // The number by which a query names the word. All unknown words share one, and score 0.
  uint32_t number_of(Bytes word) const { return ready(std::min(words_.find(word), words_.size())); }

  class Sentence {
   public:
    Sentence(const ContextNetwork& network, const std::vector<std::string>& words)
        : network_(network), rows_(words.size() * 2 * network.width_) {
      const std::vector<float>& states = network.encoder_.states(words);
      const size_t width = network.width_;
      std::vector<float> row(network.positions_.padded());
      for (size_t i = 0; i < words.size(); ++i) {
        network.positions_.apply(&states[i * network.encoder_.state_size()], row.data());
        fix(&row[0], width, network.split_, &rows_[2 * i * width]);
        fix(&row[width], width, width, &rows_[(2 * i + 1) * width]);
      }
    }

    Scores score(const Query& query) {
      const ContextNetwork& network = network_;
      const size_t split = network.split_, width = network.width_;
      const bool jumps = query.earlier_source != kNoSource;
      const int16_t* here = &rows_[2 * query.source * width];
      const int16_t* left =
          jumps ? &rows_[(2 * query.earlier_source + 1) * width] : network.no_source_.data();
      const int distance = int(query.source) - query.earlier_source;
      const int16_t* jump = &network.jumps_[(jumps ? jump_class(distance) : kNoJump) * width];
      const int16_t* prediction = network.row_of(query.word) + kHistory * width;
      const int16_t* history[kHistory];
      for (int i = 0; i < kHistory; ++i) history[i] = network.row_of(query.history[i]) + i * width;

      uint32_t word_sum = 0, jump_sum = 0;  // unsigned, so that a damaged model can only wrap
      vectorized([&] {
        const auto past = [&](size_t k) -> int16_t {
          int16_t sum = left[k];
          for (int i = 0; i < kHistory; ++i) sum += history[i][k];
          return sum;
        };
        for (size_t k = 0; k < split; ++k) {
          word_sum += std::max<int16_t>(past(k) + here[k] + jump[k], 0) * prediction[k];
        }
        for (size_t k = split; k < width; ++k) {
          jump_sum += std::max<int16_t>(past(k), 0) * int16_t(here[k] + jump[k]);
        }
      });
      const float unit = 1.0f / (kHiddenScale * kOutputScale);
      return Scores{int32_t(word_sum) * unit + network.word_biases_[query.word],
                    jumps ? int32_t(jump_sum) * unit : 0};
    }

   private:
    const ContextNetwork& network_;
    std::vector<int16_t> rows_;  // for each position, as that of the word and of the word before
  };

 private:
  enum { kNoJump = 2 * kLongestJump + 1, kHiddenScale = 256, kOutputScale = 512 };

  static int jump_class(int distance) {
    return std::min(std::max(distance, -kLongestJump), +kLongestJump) + kLongestJump;
  }

  // The values before `split` are terms of the hidden layer, and the others multiply it. They are
  // cut so that the terms' sum fits.
  static void fix(const float* values, size_t size, size_t split, int16_t* fixed) {
    const float kLargest = 32767 / (kHistory + 3);
    for (size_t i = 0; i < size; ++i) {
      const float scaled = values[i] * (i < split ? kHiddenScale : kOutputScale);
      const float cut = std::min(kLargest, std::max(-kLargest, scaled));
      fixed[i] = static_cast<int16_t>(cut + std::copysign(0.5f, cut));
    }
  }

  std::vector<int16_t> fixed_rows(const ModelFile& file, const std::string& name, size_t count,
                                  size_t split) const {
    std::vector<int16_t> fixed(count * width_);
    for (size_t i = 0; i < count; ++i) {
      std::vector<float> row(width_);
      add_row(file.array<float>(name, fixed.size()), i, width_, row.data());
      fix(row.data(), width_, split, &fixed[i * width_]);
    }
    return fixed;
  }

  const int16_t* row_of(uint32_t word) const { return &word_rows_[word * word_size_]; }

  // Most words never come up, so a word's row is computed when it first does.
  uint32_t ready(uint32_t word) const {
    if (is_ready_[word].load(std::memory_order_acquire)) return word;
    std::vector<float> vector(embedding_), row(roles_.padded());
    add_row(vectors_, word, embedding_, vector.data());
    roles_.apply(vector.data(), row.data());
    const std::lock_guard<std::mutex> lock(mutex_);
    if (is_ready_[word]) return word;
    fix(row.data(), word_size_, kHistory * width_, &word_rows_[word * word_size_]);
    word_biases_[word] = row[word_size_];
    is_ready_[word].store(true, std::memory_order_release);
    return word;
  }

  SentenceEncoder encoder_;
  Vocabulary words_;
  size_t embedding_;
  size_t split_, width_;  // of the hidden layer, whose units from `split_` on are for the jump
  size_t word_size_;      // its terms in each place of a history, and then its prediction
  const char* vectors_;
  Layer roles_, positions_;
  std::vector<int16_t> jumps_, no_source_;
  std::unique_ptr<int16_t[]> word_rows_;
  mutable std::vector<float> word_biases_;
  mutable std::vector<std::atomic<bool>> is_ready_;
  mutable std::mutex mutex_;
};

}  // namespace moses_ff
