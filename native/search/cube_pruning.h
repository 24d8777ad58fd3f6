// Fills one cell from its cubes (Chiang 2007).
//
// Queue the best corner of every cube. Then, up to the pop limit, take the best edge from the
// queue, recombine it with any hypothesis in the same state, and queue its neighbours.
#pragma once

#include "../common/interrupt.h"
#include "../common/max_heap.h"
#include "edge_scorer.h"
#include "options.h"

namespace moses_ff {

// Its buffers serve cell after cell.
class CubePruning {
 public:
  struct Context {
    const SearchOptions& options;
    bool keep_all_edges;  // n-best lists need the edges that lose in recombination
    EdgeScorer& scorer;
    Arena& arena;
    const Interrupt& interrupt;
  };

  struct Effort {
    size_t pop_limit;
    size_t cube_limit;        // 0 for no limit
    float floor = -INFINITY;  // stop at the first edge below this, unless it is the best
  };

  Cell fill(uint32_t cell, Slice<const Cube*> cubes, Effort effort, const Context& context);

 private:
  struct Candidate {
    Edge edge;
    uint32_t scored_rule;
    uint32_t next_in_state;  // links the popped candidates of one state
    uint64_t point;          // a hash of its place in its cube
    uint64_t state_hash;
  };

  // A cube's rule is scored once, however many points of the cube have it.
  struct CubeRule {
    const ReadyRule* rule;
    float score;
    uint32_t next;  // in its cube, or 0 until that is scored
  };

  // The popped candidates that reach one state.
  struct Group {
    uint32_t best, first, size;
  };

  void queue_corners(Slice<const Cube*> cubes, size_t limit, EdgeScorer& scorer);
  Candidate* neighbour(uint32_t candidate, uint64_t step);
  uint32_t score_rule(Edge& edge, EdgeScorer& scorer);
  void queue_newest(EdgeScorer& scorer);
  void push_neighbours(uint32_t candidate, EdgeScorer& scorer);
  void recombine(uint32_t candidate, Label label);
  const Stack* build_stack(uint32_t cell, Label label, const Context& context);

  std::vector<Candidate> candidates_;
  std::vector<CubeRule> scored_rules_;
  std::vector<char> states_;  // by candidate
  MaxHeap queue_;             // of ranked candidates
  HashMap<bool> queued_;
  HashMap<uint32_t> group_of_state_;
  std::array<std::vector<Group>, kLabels> groups_;
  std::vector<uint64_t> ranking_;
};

}  // namespace moses_ff
