#include "word_alignment.h"

#include "../grammar/decimal.h"

namespace moses_ff {
namespace {

bool same_link(Link a, Link b) { return a.source == b.source && a.target == b.target; }

// Compares the sets of source positions linked to each target position in turn.
bool loses_tie(const std::vector<Link>& a, const std::vector<Link>& b) {
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(), [](Link x, Link y) {
    return x.target != y.target ? x.target > y.target : x.source < y.source;
  });
}

void transpose(std::vector<Link>& links) {
  for (Link& link : links) std::swap(link.source, link.target);
  std::sort(links.begin(), links.end(), [](Link x, Link y) {
    return x.target != y.target ? x.target < y.target : x.source < y.source;
  });
}

}  // namespace

void read_links(const Corpus& corpus, const Placement& placement, std::vector<Link>& links) {
  uint8_t index_in_rule[kMaxSymbols], index = 0;
  placement.for_each_source(corpus, [&](Symbol, size_t position) {
    index_in_rule[position - placement.source_begin] = index++;
  });
  links.clear();
  index = 0;
  placement.for_each_target(corpus, [&](Symbol symbol, size_t position) {
    if (!is_gap(symbol)) {
      for (uint16_t source : corpus.links_of(placement.sentence, position)) {
        links.push_back({index_in_rule[source - placement.source_begin], index});
      }
    }
    ++index;
  });
}

void AlignmentVote::add(const Placement& placement, float count) {
  const uint32_t sentence = placement.sentence;
  read_links(corpus_, placement, links_);
  for (size_t i = 0; i < used_; ++i) {
    Candidate& known = candidates_[i];
    if (std::equal(links_.begin(), links_.end(), known.links.begin(), known.links.end(),
                   same_link)) {
      if (known.last_sentence != sentence) known.sentence_counts.push_back(0);
      known.last_sentence = sentence;
      known.sentence_counts.back() += count;
      return;
    }
  }
  if (used_ == candidates_.size()) candidates_.emplace_back();
  Candidate& fresh = candidates_[used_++];
  fresh.example = placement;
  fresh.links.swap(links_);
  fresh.last_sentence = sentence;
  fresh.sentence_counts.assign(1, count);
}

AlignmentVote::Winners AlignmentVote::decide() {
  Winners winners{candidates_[0].example, candidates_[0].example};
  if (used_ > 1) {
    // Rounding decides near-ties, so round as Moses' sorted text files of sentence counts do.
    for (size_t i = 0; i < used_; ++i) {
      Candidate& candidate = candidates_[i];
      std::sort(candidate.sentence_counts.begin(), candidate.sentence_counts.end());
      candidate.total = 0;
      for (float count : candidate.sentence_counts) {
        candidate.total += static_cast<float>(round_decimal(count));
      }
    }
    winners.direct = best().example;
    for (size_t i = 0; i < used_; ++i) transpose(candidates_[i].links);
    winners.inverse = best().example;
  }
  used_ = 0;
  return winners;
}

const AlignmentVote::Candidate& AlignmentVote::best() const {
  return *std::max_element(
      candidates_.begin(), candidates_.begin() + used_, [](const Candidate& a, const Candidate& b) {
        return a.total != b.total ? a.total < b.total : loses_tie(a.links, b.links);
      });
}

}  // namespace moses_ff
