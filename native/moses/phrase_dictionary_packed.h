// Lets Moses' chart decoder read a packed table in place.
#pragma once

#include <ctime>
#include <set>

#include "../grammar/rule_matcher.h"
#include "../semantic/scorer.h"
#include "moses/ChartCellCollection.h"
#include "moses/ChartParser.h"
#include "moses/ChartParserCallback.h"
#include "moses/ChartRuleLookupManager.h"
#include "moses/FactorCollection.h"
#include "moses/InputPath.h"
#include "moses/TargetPhraseCollection.h"
#include "moses/TranslationModel/PhraseDictionary.h"
#include "moses/parameters/AllOptions.h"
#include "stop.h"

namespace Moses {

class PhraseDictionaryPacked : public PhraseDictionary {
 public:
  explicit PhraseDictionaryPacked(const std::string& line) : PhraseDictionary(line, true) {
    ReadParameters();
  }

  const moses_ff::PackedTable& table() const { return *table_; }

  // Gives vectors to the rules that store none. It must outlive the table's use.
  void encode_with(const moses_ff::RuleEncoder& encoder) {
    if (encoder_) return;
    encoder_ = &encoder;
    moses_ff::add_symbols(table_->words(), encoder.words(), encoder_symbols_);
  }

  void Load(AllOptions::ptr const& options) override {
    m_options = options;
    moses_ff::stop_on_error(m_description, [&] {
      if (options->search.algo != CYKPlus && options->search.algo != ChartIncremental) {
        throw moses_ff::InputError("a packed table needs search-algorithm 3 or 5");
      }
      if (m_input.size() != 1 || m_output.size() != 1) {
        throw moses_ff::InputError("a packed table has one input factor and one output factor");
      }
      table_.reset(new moses_ff::PackedTable(m_filePath));
      table_->require_score_count(m_numScoreComponents);
    });
    SetFeaturesToApply();
    for (const char* label : {"X", "S"}) labels_.push_back(word(label, true));
  }

  void InitializeForInput(ttasksptr const&) override { ReduceCache(); }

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

    moses_ff::SideMatch<const TargetPhraseCollection*> look_up(
        size_t, const std::vector<moses_ff::Symbol>& source, uint64_t hash) {
      const std::pair<moses_ff::PackedTable::Hint&, bool> known = hints_.insert(hash);
      if (known.second) known.first = dictionary_.table().probe(hash);
      if (!known.first.has_rules) return {nullptr, false, known.first.extends};
      CacheCollEntry& cached = dictionary_.GetCache()[hash];
      if (!cached.first) cached.first = dictionary_.read_rules(source, hash);
      cached.second = now_;
      return {cached.first.get(), true, known.first.extends};
    }

    void add_match(const TargetPhraseCollection* rules, uint32_t end,
                   const std::vector<Filled>& gaps) {
      matches_[end].push_back(Match(rules, StackVec()));
      for (const Filled& gap : gaps) matches_[end].back().second.push_back(gap.filler);
    }

   private:
    typedef std::pair<const TargetPhraseCollection*, StackVec> Match;
    typedef moses_ff::RuleMatcher<Lookup, const ChartCellLabel*> Matcher;

    // Not in the constructor, which runs before the chart has its words.
    void start_sentence() {
      std::vector<moses_ff::Symbol> words;
      for (size_t i = 0; i < GetParser().GetSize(); ++i) {
        const StringPiece text = GetSourceAt(i).GetLabel().GetString(dictionary_.m_input[0]);
        words.push_back(moses_ff::word_symbol(dictionary_.table().words().find(text)));
      }
      filled_.resize(words.size());
      matches_.resize(words.size() + 1);
      matcher_.reset(new Matcher(0, max_span_, words, filled_, *this));
    }

    std::vector<Filled> note_filled(uint32_t begin, uint32_t end) {
      std::vector<Filled> found;
      for (const moses_ff::Label label : {moses_ff::kLabelX, moses_ff::kLabelS}) {
        const Word& name = dictionary_.labels_[label];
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
    moses_ff::HashMap<moses_ff::PackedTable::Hint> hints_;
    moses_ff::Constituents<const ChartCellLabel*> filled_;
    std::vector<std::vector<Match>> matches_;  // of the current start, by end
    std::unique_ptr<Matcher> matcher_;
  };

  static Word word(const std::string& text, bool is_label, FactorType factor = 0) {
    Word made(is_label);
    made.SetFactor(factor, FactorCollection::Instance().AddFactor(text, is_label));
    return made;
  }

  Word terminal(moses_ff::Symbol symbol, FactorType factor) const {
    return word(table_->words()[symbol - moses_ff::kFirstWord], false, factor);
  }

  TargetPhraseCollection::shared_ptr read_rules(const std::vector<moses_ff::Symbol>& source,
                                                uint64_t hash) const {
    Phrase source_phrase;
    std::vector<Word> gaps;
    for (const moses_ff::Symbol symbol : source) {
      const bool is_gap = moses_ff::is_gap(symbol);
      if (is_gap) gaps.push_back(labels_[symbol]);
      source_phrase.AddWord(is_gap ? labels_[moses_ff::kLabelX] : terminal(symbol, m_input[0]));
    }
    TargetPhraseCollection::shared_ptr rules(new TargetPhraseCollection);
    moses_ff::PackedTable::ReadBuffers buffers;
    std::vector<TargetPhrase*> targets;
    table_->for_each_rule(source, hash, buffers, [&](const moses_ff::Rule& rule) {
      targets.push_back(new TargetPhrase(this));
      rules->Add(targets.back());
      fill_target(rule, gaps, *targets.back());
      targets.back()->EvaluateInIsolation(source_phrase, GetFeaturesToApply());
    });
    rules->Sort(true, GetTableLimit());
    if (table_->model_id().empty()) return rules;
    const std::set<const TargetPhrase*> survivors(rules->begin(), rules->end());
    size_t number = 0;
    table_->for_each_rule(source, hash, buffers, [&](const moses_ff::Rule& rule) {
      TargetPhrase* target = targets[number++];
      if (survivors.count(target)) add_vectors(rule, *target);
    });
    return rules;
  }

  void fill_target(const moses_ff::Rule& rule, const std::vector<Word>& gaps,
                   TargetPhrase& target) const {
    for (const moses_ff::Symbol symbol : rule.target) {
      target.AddWord(moses_ff::is_gap(symbol) ? gaps[symbol] : terminal(symbol, m_output[0]));
    }
    target.SetTargetLHS(new Word(labels_[rule.label]));
    AlignmentInfo::CollType word_links, gap_links;
    rule.for_each_link([&](size_t i, size_t j) {
      (moses_ff::is_gap(rule.source[i]) ? gap_links : word_links).insert(std::make_pair(i, j));
    });
    target.SetAlignTerm(word_links);
    target.SetAlignNonTerm(gap_links);
    target.GetScoreBreakdown().Assign(this, rule.scores);
  }

  void add_vectors(const moses_ff::Rule& rule, TargetPhrase& target) const {
    std::string vectors = rule.vectors.str();
    if (vectors.empty() && encoder_) encoder_->encode(rule, encoder_symbols_, vectors);
    if (vectors.empty()) return;
    std::string encoded(moses_ff::Base64::encoded_size(vectors.size()), ' ');
    moses_ff::Base64::get().encode(vectors, &encoded[0]);
    target.SetProperty(moses_ff::kPropertyKey, table_->model_id() + ' ' + encoded);
  }

  std::unique_ptr<moses_ff::PackedTable> table_;
  std::vector<Word> labels_;
  const moses_ff::RuleEncoder* encoder_ = nullptr;
  std::vector<moses_ff::Symbol> encoder_symbols_;
};

}  // namespace Moses
