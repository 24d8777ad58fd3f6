// The steps of extraction that read the corpus. moses_ff/grammar/extraction.py tells how the steps
// fit together. Any thread may call these.
#pragma once

#include <memory>

#include "../grammar/input_matcher.h"
#include "../grammar/occurrences.h"
#include "counts.h"
#include "text_order.h"

namespace moses_ff {

class CorpusScanner {
 public:
  // With an `input`, only the occurrences of rules that can match it are wanted.
  CorpusScanner(std::shared_ptr<const Corpus> corpus, const Limits& limits,
                std::shared_ptr<const InputMatcher> input);

  struct Sample {
    uint64_t occurrences = 0, wanted = 0;
    std::vector<uint64_t> prefixes;  // of some wanted source sides
  };
  Sample sample(const std::vector<uint32_t>& sentences) const;

  // The wanted occurrences and their numbers, by shard: a range of source sides from each prefix.
  std::pair<Parts, std::vector<uint64_t>> collect(Block block,
                                                  const std::vector<uint64_t>& shard_starts) const;

  // The counts of target sides: all, or those with a bit in `filter`. Then those of one rule in
  // `rule_stride`, unless that is 0.
  std::pair<Parts, Parts> count_targets(Block block, size_t parts, Bytes filter,
                                        uint64_t rule_stride) const;

  // Sets the filter's bits for these hashes.
  static void admit(Bytes hashes, uint8_t* filter, size_t size);

 private:
  template <class Visit>
  void for_each_wanted(Occurrences& occurrences, uint32_t sentence, HashMap<bool>& verdicts,
                       Visit visit) const;

  std::shared_ptr<const Corpus> corpus_;
  Limits limits_;
  std::shared_ptr<const InputMatcher> input_;
  std::vector<Symbol> in_input_;  // by the corpus's words
  TextOrder order_;
};

}  // namespace moses_ff
