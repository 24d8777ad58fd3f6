// Lets Moses read a packed table in place, in its chart and phrase-based searches.
#pragma once

#include <ctime>

#include "../grammar/rule_matcher.h"
#include "moses/ChartCellCollection.h"
#include "moses/ChartParser.h"
#include "moses/ChartParserCallback.h"
#include "moses/ChartRuleLookupManager.h"
#include "moses/InputPath.h"
#include "moses/parameters/AllOptions.h"
#include "packed_rules.h"

namespace Moses {

class PhraseDictionaryPacked : public PhraseDictionary {
 public:
  explicit PhraseDictionaryPacked(const std::string& line) : PhraseDictionary(line, true) {
    m_maxCacheSize = 200000;  // source sides for each thread
    ReadParameters();
  }

  const moses_ff::PackedTable& table() const { return rules_->table(); }

  void Load(AllOptions::ptr const& options) override {
    m_options = options;
    SetFeaturesToApply();
    moses_ff::stop_on_error(m_description, [&] {
      const SearchAlgorithm search = options->search.algo;
      if (is_syntax(search) && search != CYKPlus && search != ChartIncremental) {
        throw moses_ff::InputError("a packed table needs search-algorithm 0, 1, 3 or 5");
      }
      if (m_input.size() != 1 || m_output.size() != 1) {
        throw moses_ff::InputError("a packed table has one input factor and one output factor");
      }
      rules_.reset(new PackedRules(*this, m_filePath, !is_syntax(search)));
      table().require_score_count(m_numScoreComponents);
    });
  }

  void InitializeForInput(ttasksptr const&) override { ReduceCache(); }

  TargetPhraseCollection::shared_ptr GetTargetPhraseCollectionLEGACY(
      const Phrase& phrase) const override {
    std::vector<moses_ff::Symbol> source;
    uint64_t hash = moses_ff::kHashSeed;
    for (size_t i = 0; i < phrase.GetSize(); ++i) {
      source.push_back(rules_->symbol_of(phrase.GetWord(i)));
      if (source.back() == moses_ff::kUnknownSymbol) return TargetPhraseCollection::shared_ptr();
      hash = moses_ff::extend_source_hash(hash, source.back());
    }
    TargetPhraseCollection::shared_ptr found;
    moses_ff::stop_on_error(m_description, [&] {
      if (rules_->probe(hash).has_rules) found = cached_rules(source, hash, clock());
    });
    return found;
  }

  ChartRuleLookupManager* CreateRuleLookupManager(const ChartParser& parser,
                                                  const ChartCellCollectionBase& cells,
                                                  std::size_t max_span) override {
    return new Lookup(*this, parser, cells, max_span);
  }

 private:
  typedef moses_ff::Constituent<const ChartCellLabel*> Filled;

  // For one sentence. Moses asks for the cells in the order that the matcher needs.
  class Lookup : public ChartRuleLookupManager {
   public:
    Lookup(const PhraseDictionaryPacked& dictionary, const ChartParser& parser,
           const ChartCellCollectionBase& cells, size_t max_span)
        : ChartRuleLookupManager(parser, cells), dictionary_(dictionary), max_span_(max_span) {}

    void GetChartRuleCollection(const InputPath& path, size_t, ChartParserCallback& out) override {
      const Range& range = path.GetWordsRange();
      const uint32_t begin = range.GetStartPos(), end = range.GetEndPos() + 1;
      moses_ff::stop_on_error(dictionary_.m_description, [&] {
        if (!matcher_) start_sentence();
        if (end > begin + 1) {
          for (const Filled& first : note_filled(begin, end - 1)) matcher_->match_from_gap(first);
        } else {
          // The previous start's widest cell has only now been filled.
          if (end < filled_.size()) note_filled(end, filled_.size());
          matcher_->match_from_word(begin);
        }
      });
      for (const Match& match : matches_[end]) out.Add(*match.first, match.second, range);
      matches_[end].clear();
    }

    typedef moses_ff::SideMatch<const TargetPhraseCollection*> Side;

    Side look_up(size_t, const std::vector<moses_ff::Symbol>& source, uint64_t hash) {
      const std::pair<Side&, bool> known = sides_.insert(hash);
      if (!known.second) return known.first;
      const moses_ff::PackedTable::Hint hint = dictionary_.rules_->probe(hash);
      const TargetPhraseCollection* rules =
          hint.has_rules ? dictionary_.cached_rules(source, hash, now_).get() : nullptr;
      return known.first = Side{rules, hint.has_rules, hint.extends};
    }

    void add_match(const TargetPhraseCollection* rules, uint32_t end,
                   const std::vector<Filled>& gaps) {
      matches_[end].push_back(Match(rules, StackVec()));
      for (const Filled& gap : gaps) matches_[end].back().second.push_back(gap.filler);
    }

   private:
    enum { kUsualSpan = 20 };
    typedef std::pair<const TargetPhraseCollection*, StackVec> Match;
    typedef moses_ff::RuleMatcher<Lookup, const ChartCellLabel*> Matcher;

    // Not in the constructor, which runs before the chart has its words.
    void start_sentence() {
      std::vector<moses_ff::Symbol> words;
      for (size_t i = 0; i < GetParser().GetSize(); ++i) {
        words.push_back(dictionary_.rules_->symbol_of(GetSourceAt(i).GetLabel()));
      }
      // Rules that were read during the search would lie scattered among its freed hypotheses,
      // which halves the speed of malloc.
      const size_t span = std::min<size_t>(max_span_ ? max_span_ : words.size(), kUsualSpan);
      const std::vector<moses_ff::Symbol> inner(words.begin() + 1, words.end() - 1);
      const moses_ff::PossibleSides<PackedRules> possible(*dictionary_.rules_, inner, span,
                                                          {moses_ff::kLabelX});
      for (const auto& side : possible.sides) {
        dictionary_.cached_rules(side.second, side.first, now_);
      }
      filled_.resize(words.size());
      matches_.resize(words.size() + 1);
      matcher_.reset(new Matcher(0, max_span_, words, filled_, *this));
    }

    std::vector<Filled> note_filled(uint32_t begin, uint32_t end) {
      std::vector<Filled> found;
      for (const moses_ff::Label label : {moses_ff::kLabelX, moses_ff::kLabelS}) {
        const Word& name = dictionary_.rules_->label(label);
        if (const ChartCellLabel* cell = GetTargetLabelSet(begin, end - 1).Find(name)) {
          found.push_back(Filled{begin, end, label, cell});
          filled_[begin][label].push_back(found.back());
        }
      }
      return found;
    }

    const PhraseDictionaryPacked& dictionary_;
    size_t max_span_;
    clock_t now_ = clock();
    moses_ff::HashMap<Side> sides_;
    moses_ff::Constituents<const ChartCellLabel*> filled_;
    std::vector<std::vector<Match>> matches_;  // of the current start, by end
    std::unique_ptr<Matcher> matcher_;
  };

  const TargetPhraseCollection::shared_ptr& cached_rules(
      const std::vector<moses_ff::Symbol>& source, uint64_t hash, clock_t now) const {
    CacheCollEntry& cached = GetCache()[hash];
    if (!cached.first) cached.first = rules_->read(source, hash);
    cached.second = now;
    return cached.first;
  }

  std::unique_ptr<PackedRules> rules_;
};

}  // namespace Moses
