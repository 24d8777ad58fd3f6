// The part of the trained network that all its scores share: it reads the source sentence.
#pragma once

#include "../../common/vocabulary.h"
#include "../core/model_file.h"

namespace moses_ff {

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

class SentenceEncoder {
 public:
  explicit SentenceEncoder(const ModelFile& file)
      : model_(file.checksum()),
        spellings_(file.section("spellings")),
        embedding_(file.width("embedding")),
        width_(file.width("width")),
        spelling_vectors_(file.array<float>("spellings/vectors", spellings_.size() * embedding_)) {
    file.require(width_ % kLanes == 0);
    for (size_t i = 0; i < 2 * file.width("layers"); ++i) {
      const size_t inputs = (i < 2 ? embedding_ : 2 * width_) + width_;
      lstms_.push_back(file.layer("lstm" + std::to_string(i), inputs, 4 * width_));
    }
  }

  size_t state_size() const { return 2 * width_; }

  // A row a word, valid until this thread's next call. Two features of one model ask for the same
  // sentence in turn, so the last is remembered.
  const std::vector<float>& states(const std::vector<std::string>& words) const {
    static thread_local struct {
      uint64_t model;
      std::vector<std::string> words;
      std::vector<float> states;
    } last;
    if (last.model != model_ || last.words != words) last = {model_, words, read(words)};
    return last.states;
  }

 private:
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

  uint64_t model_;
  Vocabulary spellings_;
  size_t embedding_, width_;
  const char* spelling_vectors_;
  std::vector<Layer> lstms_;  // by layer, then direction
};

}  // namespace moses_ff
