// Spends the pop limit where a quick first search shows that it could pay.
//
// The first search estimates each cube's inside score: about the best that it will reach. From
// those, each cell gets an outside score: the most that the rest of a translation adds to it. The
// second search skips the cubes and edges that would then still fall a margin short of the best
// translation, and gives fewer pops to the cells that come near to that.
#pragma once

#include "chart.h"

namespace moses_ff {

// Returns the cell of the whole sentence, which is empty if the first search finds no translation.
// What that search misjudges is context, so the margin grows with `lm_weight`.
Cell guided_search(Chart& chart, float lm_weight, CubePruning& pruning,
                   const CubePruning::Context& context);

}  // namespace moses_ff
