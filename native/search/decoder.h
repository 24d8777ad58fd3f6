#pragma once

#include "../rescorer/scores.h"
#include "cube_pruning.h"
#include "translation.h"

namespace moses_ff {

// A model with weights and search settings. Any number of threads may decode at once.
class Decoder {
 public:
  Decoder(std::shared_ptr<LoadedModel> model, std::vector<float> weights, SearchOptions options);

  // Gives no translation if the rules cannot cover the sentence.
  Translations decode(const Request& request, const Interrupt& interrupt);

 private:
  // The memory that one sentence needs, kept for the next.
  struct Workspace {
    Arena arena;
    CubePruning pruning;
  };

  std::shared_ptr<LoadedModel> model_;
  std::vector<float> weights_;
  SearchOptions options_;
  float lm_weight_ = 0;  // of all the language models

  const rescorer::Transformer* rescorer_ = nullptr;  // unless its weights are all 0
  size_t rescorer_score_ = 0;                        // the first of its scores
  rescorer::Scores rescorer_weights_{};

  std::mutex mutex_;
  std::shared_ptr<RuleCache> rules_;
  std::vector<std::unique_ptr<Workspace>> idle_workspaces_;
};

}  // namespace moses_ff
