#include "extractor.h"

#include <cmath>

#include "../common/hash_sort.h"
#include "word_alignment.h"

namespace moses_ff {
namespace {

constexpr size_t kOccurrencesPerShard = 1 << 14;  // so that a shard is sorted in cache
constexpr size_t kMaxShards = 1 << 14;
constexpr size_t kPrefetchDistance = 8;

struct HashedCount {
  uint64_t hash, count;
};

// Of the target side's text, which does not tell one gap from another.
uint64_t target_hash(const Placement& placement) {
  uint64_t hash = kHashSeed;
  placement.for_each_target(
      [&](Symbol symbol, size_t) { hash = mix(hash, is_gap(symbol) ? 0 : symbol); });
  return finish_hash(hash);
}

uint64_t source_hash(const Placement& placement) {
  uint64_t hash = kHashSeed;
  placement.for_each_source([&](Symbol symbol, size_t) { hash = mix(hash, symbol); });
  return hash;
}

// Rounds up, with Moses' slack.
size_t count_bin(double count) { return static_cast<size_t>(count + 0.99999); }

}  // namespace

// A shard's occurrences in the order of the table, and so rule by rule.
class Extractor::SortedShard {
 public:
  struct Item {
    Occurrence occurrence;
    Count count;
    uint64_t source_hash, target_hash;
  };

  SortedShard(const Extractor& extractor, size_t shard) {
    const Occurrences& all = *extractor.all_;
    const std::vector<Occurrence> occurrences = extractor.occurrences_of(shard);
    items_.reserve(occurrences.size());
    keys_.reserve(occurrences.size());
    uint64_t key[TextOrder::kMaxKeyWords];
    for (size_t i = 0; i < occurrences.size(); ++i) {
      if (i + kPrefetchDistance < occurrences.size()) {
        const uint32_t parent = occurrences[i + kPrefetchDistance].parent;
        __builtin_prefetch(&all.pairs()[parent]);
        __builtin_prefetch(&extractor.count_by_parent_[parent]);
      }
      const Placement placement(all, occurrences[i]);
      uint64_t* end = extractor.order_.write_key(placement, key);
      keys_.push_back({key[0], key[1], uint32_t(i), uint32_t(end - key - 2), tails_.size()});
      tails_.insert(tails_.end(), key + 2, end);
      items_.push_back({occurrences[i], extractor.count_by_parent_[occurrences[i].parent],
                        source_hash(placement), target_hash(placement)});
    }
    std::sort(keys_.begin(), keys_.end(), [this](const Key& a, const Key& b) {
      if (a.head() != b.head()) return a.head() < b.head();
      const int order = compare_tails(a, b);
      return order ? order < 0 : a.item < b.item;
    });
  }

  size_t size() const { return keys_.size(); }
  const Item& operator[](size_t i) const { return items_[keys_[i].item]; }

  bool same_rule(size_t i, size_t j) const {
    return keys_[i].head() == keys_[j].head() && compare_tails(keys_[i], keys_[j]) == 0;
  }

 private:
  struct Key {
    __uint128_t head() const { return static_cast<__uint128_t>(first) << 64 | second; }

    uint64_t first, second;
    uint32_t item, tail_size;
    size_t tail;
  };

  // No key is a proper prefix of another.
  int compare_tails(const Key& a, const Key& b) const {
    for (size_t i = 0; i < a.tail_size; ++i) {
      const uint64_t x = tails_[a.tail + i], y = tails_[b.tail + i];
      if (x != y) return x < y ? -1 : 1;
    }
    return 0;
  }

  std::vector<Item> items_;
  std::vector<Key> keys_;
  std::vector<uint64_t> tails_;
};

Extractor::Extractor(std::shared_ptr<const Occurrences> all, LexicalFactors lexical)
    : all_(std::move(all)),
      lexical_(std::move(lexical)),
      order_(all_->corpus().words),
      count_by_parent_(all_->pairs().size()),
      blocks_(all_->block_count()) {
  choose_shards();
}

// Cuts a sample of the source sides into equal ranges.
void Extractor::choose_shards() {
  const size_t stride = std::max<size_t>(101, all_->pairs().size() / 100'000);
  std::vector<uint64_t> sample;
  std::vector<Occurrence> found;
  for (size_t parent = 0; parent < all_->pairs().size(); parent += stride) {
    all_->enumerate(parent, found);
    for (const Occurrence& each : found) sample.push_back(order_.source_prefix({*all_, each}));
  }
  std::sort(sample.begin(), sample.end());
  const size_t step = std::max(kOccurrencesPerShard / stride, sample.size() / kMaxShards) + 1;
  shard_starts_ = {0};
  for (size_t i = step; i < sample.size(); i += step) {
    if (sample[i] != shard_starts_.back()) shard_starts_.push_back(sample[i]);
  }
}

// A binary search without the branches that the processor could not predict.
uint32_t Extractor::shard_of(const Placement& placement) const {
  const uint64_t prefix = order_.source_prefix(placement);
  size_t shard = 0;
  for (size_t left = shard_count(); left > 1; left -= left / 2) {
    shard += shard_starts_[shard + left / 2] <= prefix ? left / 2 : 0;
  }
  return shard;
}

void Extractor::collect(size_t block) {
  std::vector<Occurrence> found;
  std::vector<Partitioned<Occurrence>::Assigned> by_shard;
  std::vector<Partitioned<HashedCount>::Assigned> targets;
  for (uint32_t parent = all_->block_begin(block); parent < all_->block_begin(block + 1);
       ++parent) {
    all_->enumerate(parent, found);
    if (found.empty()) continue;
    const Count count = count_by_parent_[parent] = std::llround(1 / kCountUnit / found.size());
    for (const Occurrence& occurrence : found) {
      const Placement placement(*all_, occurrence);
      const uint64_t hash = target_hash(placement);
      by_shard.push_back({shard_of(placement), occurrence});
      targets.push_back({static_cast<uint32_t>(hash >> (64 - kTotalsBits)), {hash, count}});
    }
  }
  blocks_[block] = Partitioned<Occurrence>(by_shard, shard_count());

  const Partitioned<HashedCount> by_table(targets, target_totals_.size());
  for (size_t turn = 0; turn < target_totals_.size(); ++turn) {
    const size_t table = (turn + 97 * block) % target_totals_.size();  // threads start apart
    const Slice<HashedCount> counts = by_table[table];
    TargetTotals& totals = target_totals_[table];
    const std::lock_guard<std::mutex> lock(totals.mutex);
    for (size_t i = 0; i < counts.size(); ++i) {
      totals.counts.prefetch(counts[std::min(i + 2 * kPrefetchDistance, counts.size() - 1)].hash);
      totals.counts.insert(counts[i].hash).first += counts[i].count;
    }
  }
}

std::vector<Occurrence> Extractor::occurrences_of(size_t shard) const {
  std::vector<Occurrence> occurrences;
  for (const Partitioned<Occurrence>& block : blocks_) {
    occurrences.insert(occurrences.end(), block[shard].begin(), block[shard].end());
  }
  return occurrences;
}

std::array<uint64_t, Extractor::kCountBins> Extractor::counts_of_counts(size_t shard) const {
  std::vector<HashedCount> rules;
  for (const Occurrence& occurrence : occurrences_of(shard)) {
    rules.push_back({Placement(*all_, occurrence).key(), count_by_parent_[occurrence.parent]});
  }
  sort_by_hash(rules, 0);
  std::array<uint64_t, kCountBins> bins{};
  Count joint = 0;
  for (size_t i = 0; i < rules.size(); ++i) {
    joint += rules[i].count;
    if (i + 1 < rules.size() && rules[i + 1].hash == rules[i].hash) continue;
    if (const size_t bin = count_bin(joint * kCountUnit); bin < kCountBins) ++bins[bin];
    joint = 0;
  }
  return bins;
}

// Fills in what comes from the corpus: the sides, the links and the lexical weights.
void Extractor::spell(const Occurrence& direct, const Occurrence& inverse,
                      ScoredRule& scored) const {
  const Corpus& corpus = all_->corpus();
  const auto reader = [](std::vector<Symbol>& side, const double* factors, double& weight) {
    side.clear();
    weight = 1;
    return [&side, factors, &weight](Symbol symbol, size_t position) {
      side.push_back(symbol);
      if (!is_gap(symbol)) weight *= factors[position];
    };
  };
  const Placement for_source(*all_, inverse), for_target(*all_, direct);
  for_source.for_each_source(reader(
      scored.rule.source, &lexical_.source[corpus.source.starts[for_source.parent().sentence]],
      scored.probabilities[1]));
  for_target.for_each_target(reader(
      scored.rule.target, &lexical_.target[corpus.target.starts[for_target.parent().sentence]],
      scored.probabilities[3]));
  read_links(corpus, for_target, scored.rule.links);
}

template <class Sink>
void Extractor::score(size_t shard, Sink& sink) const {
  const SortedShard items(*this, shard);
  AlignmentVote vote(*all_);
  ScoredRule scored;
  for (size_t begin = 0, end, source_end = 0; begin < items.size(); begin = end) {
    const SortedShard::Item& first = items[begin];
    if (begin == source_end) {
      Count total = 0;
      for (; source_end < items.size() && items[source_end].source_hash == first.source_hash;
           ++source_end) {
        total += items[source_end].count;
      }
      scored.source_count = total * kCountUnit;
    }
    Count joint = first.count;
    for (end = begin + 1; end < source_end && items.same_rule(begin, end); ++end) {
      joint += items[end].count;
    }
    for (size_t i = begin + kPrefetchDistance; i < std::min(end + kPrefetchDistance, items.size());
         ++i) {
      totals_holding(items[i].target_hash).prefetch(items[i].target_hash);
    }

    AlignmentVote::Winners winners{first.occurrence, first.occurrence};
    if (end - begin > 1) {
      for (size_t i = begin; i < end; ++i)
        vote.add(items[i].occurrence, items[i].count * kCountUnit);
      winners = vote.decide();
    }
    spell(winners.direct, winners.inverse, scored);

    scored.target_count = totals_holding(first.target_hash).find(first.target_hash) * kCountUnit;
    scored.joint_count = joint * kCountUnit;
    const size_t bin = count_bin(scored.joint_count);
    const double smoothed = scored.joint_count * (bin < discounts_.size() ? discounts_[bin] : 1);
    scored.probabilities[0] = smoothed / scored.target_count;
    scored.probabilities[2] = smoothed / scored.source_count;
    sink.add(scored);
  }
}

Buffer Extractor::text(size_t shard) const {
  LineFormatter formatter(all_->corpus().words);
  score(shard, formatter);
  return formatter.finish();
}

PackPiece Extractor::pack(size_t shard) const {
  RulePacker packer;
  score(shard, packer);
  return packer.finish();
}

}  // namespace moses_ff
