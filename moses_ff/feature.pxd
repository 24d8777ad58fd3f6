# What a feature written in Cython cimports. docs/own-features.md has an example.

from libc.stdint cimport uint64_t


cdef struct Symbol:
    const char* text  # UTF-8, not terminated
    size_t size
    int gap  # its number in source order, or -1 for a word


cdef struct Span:  # words [begin, end) of the input, in which <s> is word 0
    unsigned begin
    unsigned end


cdef struct RuleData:
    const Symbol* source
    size_t source_size
    const Symbol* target
    size_t target_size
    size_t gap_count
    char label  # X or S
    int table  # its index; -1 for an unknown word and -2 for a translation given in the input
    const float* table_scores  # natural logarithms
    size_t table_score_count


cdef struct ApplicationData:
    RuleData rule
    Span span
    const Span* gaps


# The hooks run on many threads at once, without the GIL. They add to `scores` and return 0.
# `sentence` is what initialize_for_input returned.
cdef class NativeFeature:
    cdef int in_isolation(self, const RuleData* rule, float* scores) except -1 nogil

    cdef int with_source_context(
        self, object sentence, const ApplicationData* applied, float* scores
    ) except -1 nogil

    # Only called if the class sets `has_state`. Hypotheses with equal states recombine.
    cdef int when_applied(
        self,
        object sentence,
        const ApplicationData* applied,
        const uint64_t* gap_states,
        uint64_t* state,
        float* scores,
    ) except -1 nogil


# The feature's own arithmetic; 0 if either vector is zero.
cdef float cosine_of(const float* a, const float* b, size_t dimension) except? -2 nogil
