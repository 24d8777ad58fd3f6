#include "rescoring.h"

#include "translation.h"

namespace moses_ff {
namespace {

using rescorer::kBackward;
using rescorer::kForward;
using rescorer::kWords;

// How far behind the best a word of the chart, a prefix and a whole translation may be, in units
// of the rescorer's log probability. They are wide, as the best prefix may be putting off a bad
// word.
constexpr float kWordMargin = 10, kPrefixMargin = 15, kFinishedMargin = 8;

rescorer::Words words_of(const Derivation& derivation) {
  rescorer::Words words;
  for_each_word(derivation, [&](std::string_view word, const RuleView&) { words.push_back(word); });
  return words;
}

uint64_t text_key(const Derivation& derivation) {
  Yield yield;
  for (std::string_view word : words_of(derivation)) yield.append(Yield(word));
  return yield.key();
}

template <class Item, class Score>
void keep_best(std::vector<Item>& items, size_t count, float floor, Score score) {
  const auto is_poor = [&](const Item& item) { return !(score(item) >= floor); };
  items.erase(std::remove_if(items.begin(), items.end(), is_poor), items.end());
  std::stable_sort(items.begin(), items.end(),
                   [&](const Item& a, const Item& b) { return score(a) > score(b); });
  items.resize(std::min(count, items.size()));
}

}  // namespace

Rescoring::Rescoring(const rescorer::Transformer& model, const rescorer::Scores& weights,
                     const rescorer::Sentence& source, Arena& arena, const Interrupt& interrupt)
    : model_(model),
      weights_(weights),
      unit_(weights[kForward] + weights[kBackward]),
      reading_(model, source),
      arena_(arena),
      interrupt_(interrupt) {}

std::vector<Rescored> Rescoring::best(const Cell& whole,
                                      const std::vector<const Derivation*>& listed, size_t count,
                                      size_t beam_size) {
  std::vector<const Derivation*> found{listed[0]}, others;
  HashMap<bool> is_found;
  const uint64_t first = text_key(*listed[0]);
  for (const Derivation* each : search(whole, unit_ > 0 ? beam_size : 0)) {
    const uint64_t key = text_key(*each);
    if (key != first && !std::exchange(is_found.insert(key).first, true)) found.push_back(each);
  }
  // The search has the best derivation of each text, so a text's first in the list is a repeat.
  for (size_t i = 1; i < listed.size(); ++i) {
    const bool is_repeat = std::exchange(is_found.insert(text_key(*listed[i])).first, false);
    if (!is_repeat) others.push_back(listed[i]);
  }

  const auto total = [](const Rescored& each) { return each.total; };
  std::vector<Rescored> best = scored(found);
  keep_best(best, count, -INFINITY, total);
  for (const Rescored& each : scored(others)) {
    if (!best.empty() && each.total <= best[0].total) best.push_back(each);
  }
  keep_best(best, count, -INFINITY, total);
  return best;
}

std::vector<const Derivation*> Rescoring::search(const Cell& whole, size_t beam_size) {
  if (!beam_size) return {};
  PrefixChart chart(arena_);
  std::vector<std::pair<float, const Derivation*>> finished;
  float best_finished = -INFINITY;
  const auto go_on = [&](State state, float rescored, const PrefixChart::Column& column) {
    add_words(state, rescored, column);
    if (!column.finished) return;
    const float end = unit_ * reading_.log_probability(state, rescorer::kEnd);
    finished.emplace_back(column.finished_score + rescored + end, column.finished);
    best_finished = std::max(best_finished, finished.back().first);
  };

  const State start = reading_.start(rescorer::kForwardStart);
  reading_.run();
  go_on(start, 0, chart.start(whole, -kWordMargin * unit_));
  for (std::vector<Prefix> beam; !longer_.empty();) {
    interrupt_();
    float best = best_finished;
    for (const Prefix& each : longer_) best = std::max(best, each.total());
    const float floor = best - kPrefixMargin * unit_;
    keep_best(longer_, beam_size, floor, std::mem_fn(&Prefix::total));
    beam.swap(longer_);
    longer_.clear();
    for (Prefix& each : beam) each.state = reading_.extend(each.state, each.unread[0]);
    reading_.run();
    for (Prefix each : beam) {
      each.unread = {each.unread.begin() + 1, each.unread.size() - 1};
      if (each.unread.empty()) {
        const float least = std::max(each.word->score - kWordMargin * unit_, floor - each.rescored);
        go_on(each.state, each.rescored, chart.after(*each.word, least));
      } else {
        add_piece(each);
      }
    }
  }

  const auto score = [](const auto& each) { return each.first; };
  keep_best(finished, beam_size, best_finished - kFinishedMargin * unit_, score);
  std::vector<const Derivation*> derivations;
  for (const auto& each : finished) derivations.push_back(each.second);
  return derivations;
}

void Rescoring::add_words(State state, float rescored, const PrefixChart::Column& column) {
  for (const PrefixChart::NextWord& word : column.words) {
    add_piece({state, &word, pieces_of(word.text), rescored + weights_[kWords]});
  }
}

void Rescoring::add_piece(Prefix prefix) {
  prefix.rescored += unit_ * reading_.log_probability(prefix.state, prefix.unread[0]);
  longer_.push_back(prefix);
}

Slice<rescorer::Piece> Rescoring::pieces_of(std::string_view word) {
  auto [pieces, is_new] = pieces_.insert(finish_hash(hash_bytes(word)));
  if (is_new) pieces = arena_.copy<rescorer::Piece>(model_.pieces.split(rescorer::Words{word}));
  return pieces;
}

std::vector<Rescored> Rescoring::scored(const std::vector<const Derivation*>& derivations) {
  std::vector<rescorer::Words> texts;
  for (const Derivation* each : derivations) texts.push_back(words_of(*each));
  std::vector<Rescored> result;
  for (const rescorer::Scores& scores : scores_of(texts, model_, reading_, interrupt_)) {
    const Derivation* derivation = derivations[result.size()];
    float total = derivation->score;
    for (size_t i = 0; i < scores.size(); ++i) total += weights_[i] * scores[i];
    result.push_back({derivation, scores, total});
  }
  return result;
}

}  // namespace moses_ff
