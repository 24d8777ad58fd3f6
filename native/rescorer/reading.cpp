#include "reading.h"

namespace moses_ff::rescorer {
namespace {

constexpr size_t kRowsTogether = 64;
constexpr size_t kMostStates = 16384;  // to keep between the translations of a long list
constexpr int kElsewhere = -1;
constexpr float kNever = -1e9;

}  // namespace

Reading::Reading(const Transformer& model, Sentence source)
    : model_(model), width_(model.width), prefixes_(model.decoder.size()) {
  source.push_back(kEnd);
  for (size_t head = 0; head < width_; head += kHeadWidth) {
    slopes_.push_back(std::pow(256.0, -double(head) / width_));
  }
  for (size_t i = 0; i < source.size(); ++i) {
    add_input(source[i], i);
    add_neighbour(i ? source[i - 1] : kPadding);
    add_neighbour(i + 1 < source.size() ? source[i + 1] : kPadding);
  }
  model.source_neighbours.add(neighbours_, rows_);
  for (const Transformer::Layer& layer : model.encoder) {
    normalize(rows_, width_, normal_);
    layer.attention_in.apply(normal_, projected_);
    visible_.clear();
    for (size_t at = width_; at < projected_.size(); at += 3 * width_) {
      visible_.push_back(&projected_[at]);
    }
    attended_.resize(rows_.size());
    for (size_t at = 0; at < rows_.size(); at += width_) {
      attend(&projected_[3 * at], at / width_, &attended_[at]);
    }
    layer.attention_out.add(attended_, rows_);
    feed_forward(layer);
  }
  normalize(rows_, width_, normal_);
  for (const Transformer::SourceAttention& attention : model.source_attention) {
    attention.keys_and_values.apply(normal_, sources_.emplace_back());
  }
}

Reading::State Reading::extend(State state, Piece piece) {
  auto [child, is_new] = children_.insert(finish_hash(uint64_t{state} << 32 | piece));
  if (is_new) {
    child = nodes_.size();
    nodes_.push_back(state == kNoState ? Node{state, piece, piece, 0, 0}
                                       : Node{state, piece, nodes_[state].direction,
                                              nodes_[state].position + 1, 0});
  }
  return child;
}

void Reading::run() {
  while (finished_ < nodes_.size()) {
    const State last = std::min<size_t>(finished_ + kRowsTogether, nodes_.size());
    run(std::exchange(finished_, last), last);
  }
}

// A state comes after its parent, so each layer has all the keys that it needs.
void Reading::run(State first, State last) {
  rows_.clear();
  neighbours_.clear();
  for (State state = first; state < last; ++state) {
    add_input(nodes_[state].piece, nodes_[state].position);
    add_neighbour(nodes_[state].position ? nodes_[nodes_[state].parent].piece : kPadding);
    const float* direction = &model_.embeddings[nodes_[state].direction * width_];
    for (size_t i = 0; i < width_; ++i) rows_[rows_.size() - width_ + i] += direction[i];
  }
  model_.target_neighbour.add(neighbours_, rows_);
  attended_.resize(rows_.size());
  for (size_t depth = 0; depth < model_.decoder.size(); ++depth) {
    const Transformer::Layer& layer = model_.decoder[depth];
    Floats& prefixes = prefixes_[depth];
    normalize(rows_, width_, normal_);
    layer.attention_in.apply(normal_, projected_);
    for (State state = first; state < last; ++state) {
      const float* query = &projected_[(state - first) * 3 * width_];
      prefixes.insert(prefixes.end(), query + width_, query + 3 * width_);
      visible_.clear();
      for (State each = state; each != kNoState; each = nodes_[each].parent) {
        visible_.push_back(&prefixes[each * 2 * width_]);
      }
      attend(query, 0, &attended_[(state - first) * width_]);
    }
    layer.attention_out.add(attended_, rows_);
    attend_to_source(depth);
    feed_forward(layer);
  }
  normalize(rows_, width_, normal_);
  outputs_.insert(outputs_.end(), normal_.begin(), normal_.end());
  model_.output.apply(normal_, projected_);
  const size_t size = projected_.size() / (last - first);
  vectorized([&] {
    for (State state = first; state < last; ++state) {
      float* scores = &projected_[(state - first) * size];
      for (size_t i = 0; i < model_.bias.size(); ++i) scores[i] += model_.bias[i];
      std::fill(scores + model_.bias.size(), scores + size, kNever);
      const float most = exponentiate(scores, size);
      nodes_[state].log_total = most + std::log(sum(scores, size));
    }
  });
}

float Reading::log_probability(State state, Piece next) const {
  if (next >= model_.bias.size()) next = kUnknown;
  const float score = dot(&outputs_[state * width_], &model_.embeddings[next * width_], width_);
  return score + model_.bias[next] - nodes_[state].log_total;
}

Floats Reading::log_probabilities(const std::vector<Sentence>& targets, Piece direction,
                                  const Interrupt& interrupt) {
  Floats sums(targets.size());
  const auto follow = [&](Sentence target, auto visit) {
    if (direction == kBackwardStart) std::reverse(target.begin(), target.end());
    State state = start(direction);
    for (Piece piece : target) visit(std::exchange(state, extend(state, piece)), piece);
    visit(state, kEnd);
  };
  for (size_t first = 0, last = 0; first < targets.size(); first = last) {
    interrupt();
    if (nodes_.size() > kMostStates) forget_states();
    while (last < targets.size() && nodes_.size() < finished_ + 8 * kRowsTogether) {
      follow(targets[last++], [](State, Piece) {});
    }
    run();
    for (size_t i = first; i < last; ++i) {
      follow(targets[i], [&](State state, Piece next) { sums[i] += log_probability(state, next); });
    }
  }
  return sums;
}

void Reading::add_input(Piece piece, size_t position) {
  const size_t half = width_ / 2;
  while (positions_.size() <= position * width_) {
    const double next = positions_.size() / width_;
    for (size_t i = 0; i < width_; ++i) {
      const double angle = next * std::pow(1000.0, -double(i % half) / half);
      positions_.push_back(i < half ? std::sin(angle) : std::cos(angle));
    }
  }
  const float scale = std::sqrt(float(width_));
  for (size_t i = 0; i < width_; ++i) {
    rows_.push_back(scale * model_.embeddings[piece * width_ + i] +
                    positions_[position * width_ + i]);
  }
}

void Reading::add_neighbour(Piece piece) {
  const float scale = piece == kPadding ? 0 : std::sqrt(float(width_));
  for (size_t i = 0; i < width_; ++i) {
    neighbours_.push_back(scale * model_.embeddings[piece * width_ + i]);
  }
}

void Reading::attend_to_source(size_t depth) {
  const Transformer::SourceAttention& attention = model_.source_attention[depth];
  normalize(rows_, width_, normal_);
  attention.query.apply(normal_, projected_);
  visible_.clear();
  for (size_t at = 0; at < sources_[depth].size(); at += 2 * width_) {
    visible_.push_back(&sources_[depth][at]);
  }
  for (size_t at = 0; at < rows_.size(); at += width_) {
    attend(&projected_[at], kElsewhere, &attended_[at]);
  }
  attention.out.add(attended_, rows_);
}

// `own_place` is that of the query among what it sees.
void Reading::attend(const float* query, int own_place, float* result) {
  const size_t count = visible_.size();
  const float scale = 1 / std::sqrt(float(kHeadWidth));
  shares_.resize(padded(count, 8));
  vectorized([&] {
    for (size_t head = 0; head < width_; head += kHeadWidth) {
      const float slope = own_place == kElsewhere ? 0 : slopes_[head / kHeadWidth];
      for (size_t i = 0; i < count; ++i) {
        shares_[i] = scale * dot(query + head, visible_[i] + head, kHeadWidth) -
                     slope * std::abs(int(i) - own_place);
      }
      std::fill(shares_.begin() + count, shares_.end(), kNever);
      exponentiate(shares_.data(), shares_.size());
      const float total = sum(shares_.data(), shares_.size());
      float mixed[kHeadWidth] = {};
      for (size_t i = 0; i < count; ++i) {
        const float* value = visible_[i] + width_ + head;
        for (size_t j = 0; j < kHeadWidth; ++j) mixed[j] += shares_[i] * value[j];
      }
      for (size_t j = 0; j < kHeadWidth; ++j) result[head + j] = mixed[j] / total;
    }
  });
}

// Half of the hidden units are gates for the other half.
void Reading::feed_forward(const Transformer::Layer& layer) {
  normalize(rows_, width_, normal_);
  layer.expand.apply(normal_, projected_);
  const size_t hidden = layer.contract.inputs();
  normal_.resize(projected_.size() / 2);
  vectorized([&] {
    for (size_t at = 0; at < normal_.size(); at += hidden) {
      const float* gates = &projected_[2 * at];
      for (size_t i = 0; i < hidden; ++i) {
        normal_[at + i] = std::max(gates[i], 0.0f) * gates[hidden + i];
      }
    }
  });
  layer.contract.add(normal_, rows_);
}

void Reading::forget_states() {
  nodes_.clear();
  children_.clear();
  outputs_.clear();
  for (Floats& each : prefixes_) each.clear();
  finished_ = 0;
}

}  // namespace moses_ff::rescorer
