// KenLM models. This header hides KenLM's own.
#pragma once

#include "../features/feature.h"

namespace moses_ff {

// The feature for an ARPA file or any of KenLM's binary formats, uncompressed.
std::shared_ptr<Feature> load_language_model(const std::string& path, bool lazily);

// Converts an ARPA file to KenLM's probing format.
void build_binary_lm(const std::string& arpa_path, const std::string& output_path);

}  // namespace moses_ff
