#include "prefix_chart.h"

#include "translation.h"

namespace moses_ff {

// An edge whose target side has been read up to `position`.
struct PrefixChart::Item {
  const Edge* edge;
  Prediction* origin;
  uint32_t position;
  float score;       // of the best whole translation through it
  float inside;      // of the edge with the fillers chosen so far, and the best for the rest
  const Item* next;  // that waits for the same word or hypothesis
  std::array<const Derivation*, kMaxGaps> fillers;
};

PrefixChart::Column PrefixChart::start(const Cell& whole) {
  const float best = best_of(whole);
  floor_ = -margin_;
  for (const Stack* stack : whole) {
    for (size_t i = 0; stack && i < stack->size; ++i) {
      const Prediction root{stack->scores[i] - best, nullptr, 0, nullptr};
      if (root.score >= floor_) predict(stack->hypotheses[i], arena_.make(root));
    }
  }
  return close();
}

PrefixChart::Column PrefixChart::after(const NextWord& word) {
  floor_ = word.score - margin_;
  for (const Item* item = word.items; item; item = item->next) advance(*item, nullptr);
  return close();
}

void PrefixChart::predict(const Hypothesis& hypothesis, Prediction* origin) {
  for (const Edge& edge : hypothesis) {
    const float score = origin->score + (edge.score - hypothesis[0].score);
    queue({&edge, origin, 0, score, edge.score, nullptr, {}});
  }
}

// Past a word, or past a gap with its filler.
void PrefixChart::advance(Item item, const Derivation* filler) {
  const int gap = item.edge->rule->view.target[item.position++]->gap;
  if (filler) {
    const float loss = filler->score - item.edge->child(gap)[0].score;
    item.fillers[gap] = filler;
    item.score += loss;
    item.inside += loss;
  }
  queue(item);
}

void PrefixChart::queue(const Item& item) {
  if (item.score < floor_) return;
  queue_.push(ranked(item.score, items_.size()));
  items_.push_back(arena_.make(item));
}

PrefixChart::Column PrefixChart::close() {
  ++column_;
  while (!queue_.empty()) {
    Item& item = *items_[index_of(queue_.pop())];
    const Slice<const Word*> target = item.edge->rule->view.target;
    while (item.position < target.size() && is_marker(target[item.position]->text)) ++item.position;
    if (item.position == target.size()) {
      complete(item);
    } else if (const Word* word = target[item.position]; word->is_gap()) {
      expect_gap(item, word->gap);
    } else {
      expect_word(item, word->text);
    }
  }
  const Column column{arena_.copy<NextWord>(words_), std::exchange(finished_, nullptr),
                      finished_score_};
  items_.clear();
  predictions_.clear();
  index_of_word_.clear();
  words_.clear();
  return column;
}

void PrefixChart::expect_gap(Item& item, int gap) {
  const Hypothesis& wanted = item.edge->child(gap);
  auto [slot, is_new] = predictions_.insert(finish_hash(reinterpret_cast<uintptr_t>(&wanted)));
  if (is_new) slot = arena_.make(Prediction{item.score, nullptr, 0, nullptr});
  item.next = std::exchange(slot->waiting, &item);
  if (is_new) predict(wanted, slot);
  if (slot->completed_in == column_) advance(item, slot->completion);  // one without words
}

void PrefixChart::expect_word(Item& item, std::string_view word) {
  auto [index, is_new] = index_of_word_.insert(hash_bytes(word));
  if (is_new) {
    index = words_.size();
    words_.push_back({word, item.score, nullptr});
  }
  item.next = std::exchange(words_[index].items, &item);
}

void PrefixChart::complete(const Item& item) {
  Prediction& origin = *item.origin;
  if (std::exchange(origin.completed_in, column_) == column_) return;
  origin.completion = arena_.make(Derivation{item.edge, item.inside, item.fillers, {}});
  if (!origin.waiting && !finished_) {
    finished_ = origin.completion;
    finished_score_ = item.score;
  }
  for (const Item* each = origin.waiting; each; each = each->next) {
    advance(*each, origin.completion);
  }
}

}  // namespace moses_ff
