#include "corpus_scanner.h"

namespace moses_ff {
namespace {

constexpr size_t kPrefixStride = 7;
constexpr size_t kMostVerdicts = 1 << 16;  // so that they stay in the processor's cache
constexpr size_t kAhead = 24;

// A binary search without the branches that the processor could not predict.
size_t shard_of(uint64_t prefix, const std::vector<uint64_t>& starts) {
  size_t shard = 0;
  for (size_t left = starts.size(); left > 1; left -= left / 2) {
    shard += starts[shard + left / 2] <= prefix ? left / 2 : 0;
  }
  return shard;
}

uint8_t bits_of(uint64_t hash) { return 1 << (hash & 7) | 1 << (hash >> 3 & 7); }

}  // namespace

CorpusScanner::CorpusScanner(std::shared_ptr<const Corpus> corpus, const Limits& limits,
                             std::shared_ptr<const InputMatcher> input)
    : corpus_(std::move(corpus)), limits_(limits), input_(std::move(input)), order_(*corpus_) {
  if (input_) add_symbols(corpus_->words, input_->words(), in_input_);
}

template <class Visit>
void CorpusScanner::for_each_wanted(Occurrences& occurrences, uint32_t sentence,
                                    HashMap<bool>& verdicts, Visit visit) const {
  occurrences.read(sentence);
  if (!input_) {
    return occurrences.for_each([&](const Placement& each, const Occurrence&) { visit(each); });
  }
  std::vector<Symbol> words;
  for (Symbol word : corpus_->source.sentence(sentence)) {
    words.push_back(in_input_[word - kFirstWord]);
  }
  std::vector<uint8_t> reach;
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t known = input_->reach({&words[i], words.size() - i});
    reach.push_back(known == InputMatcher::kIndexedLength ? kMaxSymbols : known);
  }
  reach.push_back(0);
  if (verdicts.size() > kMostVerdicts) verdicts.clear();

  occurrences.for_each([&](const Placement& placement, const Occurrence&) {
    // Most rules have a run of words that the input lacks.
    const uint8_t* reaches = &reach[placement.source_begin];
    size_t at = 0;
    for (size_t gap = 0; gap < placement.gap_count; at = placement.gaps[gap++].source_end) {
      if (at + reaches[at] < placement.gaps[gap].source_begin) return;
    }
    if (at + reaches[at] < placement.source_size) return;

    Symbol source[kMaxSymbols];
    size_t size = 0;
    uint64_t hash = kHashSeed;
    placement.for_each_source(*corpus_, [&](Symbol symbol, size_t position) {
      hash = mix(hash, source[size++] = is_gap(symbol) ? symbol : words[position]);
    });
    auto [matches, is_new] = verdicts.insert(finish_hash(hash));
    if (is_new) matches = input_->matches({source, size});
    if (matches) visit(placement);
  });
}

CorpusScanner::Sample CorpusScanner::sample(const std::vector<uint32_t>& sentences) const {
  Sample sample;
  Occurrences occurrences(*corpus_, limits_);
  HashMap<bool> verdicts;
  for (uint32_t sentence : sentences) {
    for_each_wanted(occurrences, sentence, verdicts, [&](const Placement& placement) {
      if (sample.wanted++ % kPrefixStride == 0) {
        sample.prefixes.push_back(order_.source_prefix(placement));
      }
    });
    occurrences.for_each([&](const Placement&, const Occurrence&) { ++sample.occurrences; });
  }
  return sample;
}

std::pair<Parts, std::vector<uint64_t>> CorpusScanner::collect(
    Block block, const std::vector<uint64_t>& shard_starts) const {
  Parts shards(shard_starts.size());
  std::vector<uint64_t> sizes(shards.size());
  Occurrences occurrences(*corpus_, limits_);
  HashMap<bool> verdicts;
  for (uint32_t sentence = block.first; sentence < block.second; ++sentence) {
    for_each_wanted(occurrences, sentence, verdicts, [&](const Placement& placement) {
      const size_t shard = shard_of(order_.source_prefix(placement), shard_starts);
      placement.write(shards[shard]);
      ++sizes[shard];
    });
  }
  return {std::move(shards), std::move(sizes)};
}

std::pair<Parts, Parts> CorpusScanner::count_targets(Block block, size_t parts, Bytes filter,
                                                     uint64_t rule_stride) const {
  std::vector<HashedShare> targets, rules;
  Occurrences occurrences(*corpus_, limits_);
  const uint64_t last_sampled = rule_stride ? ~uint64_t{0} / rule_stride : 0;
  const auto byte_of = [&](size_t i) {
    return filter.data + part_of(targets[i].hash, filter.size);
  };
  for (uint32_t sentence = block.first; sentence < block.second; ++sentence) {
    size_t kept = targets.size();
    occurrences.read(sentence);
    occurrences.for_each([&](const Placement& placement, const Occurrence&) {
      targets.push_back({placement.target_text_hash(*corpus_), placement.siblings});
      if (!rule_stride) return;
      const uint64_t key = placement.hash(*corpus_).key();
      if (key <= last_sampled) rules.push_back({finish_hash(key), placement.siblings});
    });
    if (!filter.size) continue;
    for (size_t i = kept; i < targets.size(); ++i) {
      __builtin_prefetch(byte_of(std::min(i + kAhead, targets.size() - 1)));
      const uint8_t bits = bits_of(targets[i].hash);
      const bool passes = (*byte_of(i) & bits) == bits;
      targets[kept] = targets[i];
      kept += passes;
    }
    targets.resize(kept);
  }
  return {add_up(targets, parts), add_up(rules, rule_stride ? parts : 0)};
}

void CorpusScanner::admit(Bytes hashes, uint8_t* filter, size_t size) {
  for (const char* at = hashes.data; at != hashes.end();) {
    const uint64_t hash = take<uint64_t>(at);
    filter[part_of(hash, size)] |= bits_of(hash);
  }
}

}  // namespace moses_ff
