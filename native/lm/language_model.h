// KenLM models. This header hides KenLM's own.
#pragma once

#include "../features/feature.h"

namespace moses_ff {

// The feature for an ARPA file or any of KenLM's binary formats, uncompressed. If it
// `counts_unknown`, it has a second score for the words that it lacks.
std::shared_ptr<Feature> load_language_model(const std::string& path, bool lazily,
                                             bool counts_unknown);

// Converts an ARPA file to KenLM's probing format.
void build_binary_lm(const std::string& arpa_path, const std::string& output_path);

// For each word of each sentence, the length of the longest n-gram of the model that ends with it;
// 0 for a word that the model does not know.
std::vector<std::vector<int>> matched_ngram_lengths(
    const std::string& path, const std::vector<std::vector<std::string>>& sentences);

}  // namespace moses_ff
