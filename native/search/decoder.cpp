#include "decoder.h"

#include <optional>

#include "guided_search.h"
#include "reporter.h"
#include "rescoring.h"

namespace moses_ff {

Decoder::Decoder(std::shared_ptr<LoadedModel> model, std::vector<float> weights,
                 SearchOptions options)
    : model_(std::move(model)), weights_(std::move(weights)), options_(std::move(options)) {
  if (weights_.size() != model_->score_count()) throw InputError("wrong number of weights");
  for (const Model::Slot& slot : model_->slots()) {
    if (slot.feature->has_estimate()) lm_weight_ += std::abs(weights_[slot.first_score]);
    if (const auto* feature = dynamic_cast<const RescorerFeature*>(slot.feature.get())) {
      rescorer_score_ = slot.first_score;
      std::copy_n(&weights_[rescorer_score_], slot.size, rescorer_weights_.begin());
      if (rescorer_weights_ != rescorer::Scores{}) rescorer_ = &feature->model;
    }
  }
}

Translations Decoder::decode(const Request& request, const Interrupt& interrupt) {
  std::shared_ptr<RuleCache> rules;
  std::unique_ptr<Workspace> workspace;
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    const std::shared_ptr<RuleStore> store = model_->store(options_.rule_memory);
    if (!rules_ || &rules_->store() != store.get()) {
      rules_ = std::make_shared<RuleCache>(store, weights_);
    }
    rules = rules_;
    if (idle_workspaces_.empty()) idle_workspaces_.push_back(std::make_unique<Workspace>());
    workspace = std::move(idle_workspaces_.back());
    idle_workspaces_.pop_back();
  }

  std::vector<std::string> words{"<s>"};
  words.insert(words.end(), request.words.begin(), request.words.end());
  words.push_back("</s>");
  EdgeScorer scorer(*model_, rules->store(), weights_, {words, request.annotations});
  const auto pieces = rescorer_ ? rescorer_->pieces.split(request.words) : rescorer::Sentence{};
  const bool rescores = rescorer_ && rescorer_->can_judge(pieces);
  const bool keeps_all_edges =
      request.best > 1 || request.with_rule_keys || rescores || request.graph != GraphExtent::kNone;
  const CubePruning::Context context{options_, keeps_all_edges, scorer, workspace->arena,
                                     interrupt};
  std::optional<Chart> chart;
  const auto new_chart = [&]() -> Chart& {
    return chart.emplace(model_->grammar(), *rules, words, request.supplied, workspace->pruning,
                         context);
  };
  Cell whole{};
  if (options_.guided && lm_weight_ > 0 && request.graph != GraphExtent::kAll) {
    whole = guided_search(new_chart(), lm_weight_, workspace->pruning, context);
  }
  if (whole == Cell{}) whole = new_chart().parse({options_.pop_limit, options_.rule_limit});

  BestDerivations best(request.distinct, workspace->arena, interrupt);
  Reporter reporter(scorer, options_, request, model_->score_count());
  const std::vector<const Derivation*> listed = best.of(whole, request.best);
  if (rescores && !listed.empty()) {
    Rescoring rescoring(*rescorer_, rescorer_weights_, pieces, workspace->arena, interrupt);
    for (const Rescored& each :
         rescoring.best(whole, listed, request.best, options_.rescorer_beam)) {
      interrupt();
      reporter.add(*each.derivation);
      reporter.add_to_root(rescorer_score_, {each.scores.data(), each.scores.size()}, each.total);
    }
  } else {
    for (const Derivation* derivation : listed) {
      interrupt();
      reporter.add(*derivation);
    }
  }
  if (request.with_rule_keys) reporter.add_lattice(whole);
  if (request.graph == GraphExtent::kUseful) reporter.add_graph({&whole, 1});
  if (request.graph == GraphExtent::kAll) {
    std::vector<Cell> cells;
    for (const Chart::Filling& filling : chart->fillings()) cells.push_back(filling.cell);
    reporter.add_graph(cells);
  }

  workspace->arena.clear();
  const std::lock_guard<std::mutex> lock(mutex_);
  idle_workspaces_.push_back(std::move(workspace));
  return reporter.finish(chart->unknown_words());
}

}  // namespace moses_ff
