// Runs the scorers of semantic/ in our decoder.
#pragma once

#include "../semantic/semantic_options.h"
#include "feature.h"

namespace moses_ff {

std::shared_ptr<Feature> load_semantic_feature(const SemanticOptions& options);

}  // namespace moses_ff
