#include "shard_scorer.h"

#include "word_alignment.h"

namespace moses_ff {
namespace {

constexpr double kCountSlack = 0.00001;  // as in Moses
constexpr size_t kAhead = 8;

// A tallied rule is these flags; its source side's count if that differs from the last rule's; and
// then its only placement, or its joint count and the placements that stand for each direction.
constexpr uint8_t kHasSourceCount = 1, kRepeats = 2;

// The occurrences of one slice of a shard's rules, rule by rule.
class Grouped {
 public:
  struct Group {
    Count joint;
    uint32_t begin, size;  // among the members; the size is 0 but for a rule's first occurrence
  };

  Grouped(const Corpus& corpus, Bytes occurrences, size_t slice, size_t slices) {
    constexpr size_t kBatch = 4096;
    for (const char* at = occurrences.data; at != occurrences.end();) {
      size_t kept = placements.size();
      while (at != occurrences.end() && placements.size() < kept + kBatch) {
        placements.push_back(Placement::read(at));
      }
      for (size_t i = kept; i < placements.size(); ++i) {
        prefetch_words(corpus, i);
        const RuleHash hash = placements[i].hash(corpus);
        const uint64_t source = finish_hash(hash.source);
        shares_.emplace_back(source, share_of(placements[i].siblings));
        if (slices > 1 && hash.key() % slices != slice) continue;
        members_.push_back({hash.key(), uint32_t(kept), placements[i].siblings});
        sources_.push_back(source);
        placements[kept++] = placements[i];
      }
      placements.resize(kept);
      count_sources();
    }
    sort_by_hash(members_, 0);
    groups.resize(placements.size());
    for (uint32_t begin = 0, end; begin < members_.size(); begin = end) {
      Count joint = 0;
      for (end = begin; end < members_.size() && members_[end].hash == members_[begin].hash;
           ++end) {
        joint += share_of(members_[end].siblings);
      }
      groups[members_[begin].index] = {joint, begin, end - begin};
    }
  }

  void prefetch_words(const Corpus& corpus, size_t i) const {
    const Placement& later = placements[std::min(i + kAhead, placements.size() - 1)];
    __builtin_prefetch(corpus.source.sentence(later.sentence).begin() + later.source_begin);
    __builtin_prefetch(corpus.target.sentence(later.sentence).begin() + later.target_begin);
  }

  Count source_count(size_t occurrence) const { return source_counts_.find(sources_[occurrence]); }

  // Of a rule's first occurrence.
  void write_rule(size_t occurrence, AlignmentVote& vote, Buffer& out) const {
    const Group& group = groups[occurrence];
    if (group.size == 1) return placements[occurrence].write(out);
    for (size_t i = group.begin; i < group.begin + group.size; ++i) {
      vote.add(placements[members_[i].index], share_of(members_[i].siblings) * kCountUnit);
    }
    const AlignmentVote::Winners winners = vote.decide();
    out.put(group.joint);
    winners.direct.write(out);
    winners.inverse.write(out);
  }

  std::vector<Placement> placements;
  std::vector<Group> groups;  // by occurrence

 private:
  struct Member {
    uint64_t hash;
    uint32_t index, siblings;
  };

  void count_sources() {
    for (size_t i = 0; i < shares_.size(); ++i) {
      source_counts_.prefetch(shares_[std::min(i + kAhead, shares_.size() - 1)].first);
      source_counts_.insert(shares_[i].first).first += shares_[i].second;
    }
    shares_.clear();
  }

  std::vector<std::pair<uint64_t, Count>> shares_;  // of sources, in all slices
  std::vector<Member> members_;
  std::vector<uint64_t> sources_;
  HashMap<Count> source_counts_;
};

// Sorts rules by the keys of TextOrder.
class RuleSorter {
 public:
  void add(const TextOrder& order, const Placement& placement) {
    uint64_t key[TextOrder::kMaxKeyWords];
    uint64_t* end = order.write_key(placement, key);
    keys_.push_back(
        {key[0], key[1], uint32_t(keys_.size()), uint32_t(end - key - 2), tails_.size()});
    tails_.insert(tails_.end(), key + 2, end);
  }

  void sort() {
    std::sort(keys_.begin(), keys_.end(), [this](const Key& a, const Key& b) {
      if (a.head() != b.head()) return a.head() < b.head();
      const uint64_t *x = tails_.data() + a.tail, *y = tails_.data() + b.tail;
      return std::lexicographical_compare(x, x + a.tail_size, y, y + b.tail_size);
    });
  }

  // In the order of add().
  uint32_t number(size_t place) const { return keys_[place].number; }

 private:
  struct Key {
    __uint128_t head() const { return static_cast<__uint128_t>(first) << 64 | second; }

    uint64_t first, second;
    uint32_t number, tail_size;
    size_t tail;
  };

  std::vector<Key> keys_;
  std::vector<uint64_t> tails_;
};

struct Survivor {
  size_t record;  // the offset of its counts and placements
  uint32_t size;
  bool repeats;
  Count source;
  uint64_t target_hash;
};

}  // namespace

bool ShardScorer::may_stay(Count joint, Count source, bool has_gaps) const {
  const double least = std::max(cutoffs_.min_count, has_gaps ? cutoffs_.min_count_hierarchical : 0);
  return joint * kCountUnit >= least - kCountSlack &&
         joint >= cutoffs_.min_direct_score * (1 - 1e-9) * source;  // smoothing only lowers it
}

ShardScorer::Tally ShardScorer::tally(Bytes occurrences, size_t parts, size_t slices) const {
  Tally tally{{}, Parts(parts), {}, 0};
  std::vector<Survivor> survivors;
  Buffer records;
  RuleSorter sorter;
  AlignmentVote vote(*corpus_);
  for (size_t slice = 0; slice < slices; ++slice) {
    const Grouped shard(*corpus_, occurrences, slice, slices);
    for (uint32_t i = 0; i < shard.groups.size(); ++i) {
      const Grouped::Group& group = shard.groups[i];
      if (!group.size) continue;
      tally.bins.add(group.joint);
      const Placement& placement = shard.placements[i];
      const Count source = shard.source_count(i);
      if (!may_stay(group.joint, source, placement.gap_count)) continue;
      shard.prefetch_words(*corpus_, i);
      const size_t record = records.size();
      shard.write_rule(i, vote, records);
      survivors.push_back({record, uint32_t(records.size() - record), group.size > 1, source,
                           placement.target_text_hash(*corpus_)});
      sorter.add(order_, placement);
    }
  }
  sorter.sort();

  Count last_source = 0;
  tally.rule_count = survivors.size();
  for (size_t place = 0; place < survivors.size(); ++place) {
    if (place + 2 * kAhead < survivors.size()) {
      __builtin_prefetch(&survivors[sorter.number(place + 2 * kAhead)]);
      __builtin_prefetch(records.bytes().data + survivors[sorter.number(place + kAhead)].record);
    }
    const Survivor& rule = survivors[sorter.number(place)];
    const bool has_source = std::exchange(last_source, rule.source) != rule.source;
    tally.rules.put<uint8_t>(has_source * kHasSourceCount | rule.repeats * kRepeats);
    if (has_source) tally.rules.put(rule.source);
    tally.rules.append({records.bytes().data + rule.record, rule.size});
    tally.targets[part_of(rule.target_hash, parts)].put(rule.target_hash);
  }
  return tally;
}

// Fills in what comes from the corpus: the sides, the links and the lexical weights.
void ShardScorer::spell(const Placement& direct, const Placement& inverse,
                        ScoredRule& scored) const {
  const Corpus& corpus = *corpus_;
  const auto reader = [](std::vector<Symbol>& side, const double* factors, double& weight) {
    side.clear();
    weight = 1;
    return [&side, factors, &weight](Symbol symbol, size_t position) {
      side.push_back(symbol);
      if (!is_gap(symbol)) weight *= factors[position];
    };
  };
  const double* source_factors = &lexical_.source[corpus.source.starts[inverse.sentence]];
  const double* target_factors = &lexical_.target[corpus.target.starts[direct.sentence]];
  Rule& rule = scored.rule;
  inverse.for_each_source(corpus, reader(rule.source, source_factors, scored.probabilities[1]));
  direct.for_each_target(corpus, reader(rule.target, target_factors, scored.probabilities[3]));
  read_links(corpus, direct, rule.links);
}

template <class Sink>
void ShardScorer::score(Bytes rules, std::vector<Bytes> target_counts,
                        const std::vector<double>& discounts, Sink& sink) const {
  ScoredRule scored{};
  for (const char* at = rules.data; at != rules.end();) {
    const uint8_t flags = *at++;
    if (flags & kHasSourceCount) scored.source_count = take<Count>(at) * kCountUnit;
    const Count joint = flags & kRepeats ? take<Count>(at) : 0;
    const Placement direct = Placement::read(at);
    const Placement inverse = flags & kRepeats ? Placement::read(at) : direct;
    scored.joint_count = (joint ? joint : share_of(direct.siblings)) * kCountUnit;
    const size_t part = part_of(direct.target_text_hash(*corpus_), target_counts.size());
    scored.target_count = take<Count>(target_counts[part].data) * kCountUnit;

    const size_t bin = count_bin(scored.joint_count);
    const double smoothed = scored.joint_count * (bin < discounts.size() ? discounts[bin] : 1);
    scored.probabilities[0] = smoothed / scored.target_count;
    scored.probabilities[2] = smoothed / scored.source_count;
    if (scored.probabilities[0] < cutoffs_.min_inverse_score ||
        scored.probabilities[2] < cutoffs_.min_direct_score) {
      continue;
    }
    spell(direct, inverse, scored);
    sink.add(scored);
  }
}

Buffer ShardScorer::text(Bytes rules, const std::vector<Bytes>& target_counts,
                         const std::vector<double>& discounts) const {
  LineFormatter formatter(corpus_->words);
  score(rules, target_counts, discounts, formatter);
  return formatter.finish();
}

PackPiece ShardScorer::pack(Bytes rules, const std::vector<Bytes>& target_counts,
                            const std::vector<double>& discounts) const {
  RulePacker packer;
  score(rules, target_counts, discounts, packer);
  return packer.finish();
}

}  // namespace moses_ff
