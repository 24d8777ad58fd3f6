#include "prefix_chart.h"

#include "translation.h"

namespace moses_ff {

// An edge whose target side has been read up to `position`.
struct PrefixChart::Item {
  const Edge* edge;
  Prediction* origin;
  uint32_t position;
  int gap;           // at that position, once it waits there
  float score;       // of the best whole translation through it
  float inside;      // of the edge with the fillers chosen so far, and the best for the rest
  const Item* next;  // that waits for the same word or hypothesis
  std::array<const Derivation*, kMaxGaps> fillers;
};

PrefixChart::Column PrefixChart::start(const Cell& whole, float floor) {
  const float best = best_of(whole);
  floor_ = floor;
  for (const Stack* stack : whole) {
    for (size_t i = 0; stack && i < stack->size; ++i) {
      const Prediction root{stack->scores[i] - best, nullptr, nullptr, 0, nullptr};
      if (root.score >= floor_) predict(stack->hypotheses[i], arena_.make(root));
    }
  }
  return close();
}

PrefixChart::Column PrefixChart::after(const NextWord& word, float floor) {
  floor_ = floor;
  for (const Item* item = word.items; item; item = item->next) advance(*item, nullptr);
  return close();
}

void PrefixChart::predict(const Hypothesis& hypothesis, Prediction* origin) {
  for (const Edge& edge : hypothesis) {
    const float score = origin->score + (edge.score - hypothesis[0].score);
    if (score >= floor_) queue({&edge, origin, 0, 0, 0, edge.score, nullptr, {}}, score);
  }
}

// Past a word, or past a gap with its filler. False if that would be below the floor.
bool PrefixChart::advance(const Item& item, const Derivation* filler) {
  const float loss = filler ? filler->score - item.edge->child(item.gap)[0].score : 0;
  if (item.score + loss < floor_) return false;
  Item& further = queue(item, item.score + loss);
  ++further.position;
  further.inside += loss;
  if (filler) further.fillers[item.gap] = filler;
  return true;
}

PrefixChart::Item& PrefixChart::queue(const Item& item, float score) {
  queue_.push(ranked(score, items_.size()));
  Item& queued = *items_.emplace_back(arena_.make(item));
  queued.score = score;
  return queued;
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
  auto [slot, is_new] = predictions_.insert(address_key(&wanted));
  if (is_new) slot = arena_.make(Prediction{item.score, &item, &item, 0, nullptr});
  std::exchange(slot->last, &item)->next = &item;
  item.next = nullptr;
  item.gap = gap;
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
  const Item* each = origin.waiting;
  while (each && advance(*each, origin.completion)) each = each->next;
}

}  // namespace moses_ff
