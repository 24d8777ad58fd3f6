# cython: language_level=3, boundscheck=False, wraparound=False
"""Features of one's own: subclass `Feature` in Python, or `NativeFeature` in Cython."""

from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.math cimport isfinite
from libc.stdint cimport uint64_t
from libcpp.string cimport string
from libcpp.string_view cimport string_view
from libcpp.vector cimport vector

from collections import namedtuple

import numpy as np


cdef extern from "semantic/similarity/gap_comparison.h" namespace "moses_ff" nogil:
    float core_cosine "moses_ff::cosine"(const float*, const float*, size_t) except +


cdef extern from "features/callback_feature.h" namespace "moses_ff" nogil:
    enum:
        kMaxGaps
        kMaxSymbols

    cppclass Slice[T]:
        const T* begin()
        size_t size()

    cppclass Word:
        string_view text
        int gap

    ctypedef const Word* WordPointer "const moses_ff::Word*"

    cppclass EngineSpan "moses_ff::Span":
        unsigned begin
        unsigned end

    cppclass RuleView:
        int table
        unsigned char label
        unsigned char gaps
        Slice[WordPointer] source
        Slice[WordPointer] target
        Slice[float] table_scores

    cppclass EngineApplication "moses_ff::AppliedRule":
        const void* prepared
        EngineSpan span
        const EngineSpan* gaps

    struct FeatureCallbacks:
        void* owner
        size_t size
        bint uses_isolation
        bint uses_source_context
        bint has_state
        int (*evaluate_in_isolation)(void*, const RuleView&, float*) except -1
        int (*initialize_for_input)(void*, const vector[string]&, void**) except -1
        int (*evaluate_with_source_context)(
            void*, void*, const EngineApplication&, float*
        ) except -1
        int (*evaluate_when_applied)(
            void*, void*, const EngineApplication&, const uint64_t*, uint64_t*, float*
        ) except -1
        void (*release_sentence)(void*) noexcept


Rule = namedtuple("Rule", "source target label table table_scores")
Application = namedtuple("Application", "rule span gaps")


cdef class NativeFeature:
    """The base of features that run without the GIL; feature.pxd declares its hooks."""

    size = 1
    has_state = False

    def load(self):
        pass

    def initialize_for_input(self, words):
        return words

    cdef int in_isolation(self, const RuleData* rule, float* scores) except -1 nogil:
        return 0

    cdef int with_source_context(
        self, object sentence, const ApplicationData* applied, float* scores
    ) except -1 nogil:
        return 0

    cdef int when_applied(
        self,
        object sentence,
        const ApplicationData* applied,
        const uint64_t* gap_states,
        uint64_t* state,
        float* scores,
    ) except -1 nogil:
        return 0


class Feature:
    """The base of features in Python. Override the hooks that the idea needs."""

    size = 1

    @property
    def has_state(self):
        return type(self).evaluate_when_applied is not Feature.evaluate_when_applied

    def load(self):
        pass

    def initialize_for_input(self, words):
        return words

    def evaluate_in_isolation(self, rule):
        return 0.0

    def evaluate_with_source_context(self, sentence, application):
        return 0.0

    def evaluate_when_applied(self, sentence, application, gap_states):
        return 0.0, None


cdef class PythonAdapter(NativeFeature):
    """Runs a `Feature` as a native one, taking the GIL and numbering its states."""

    cdef object feature
    cdef readonly size_t size
    cdef readonly bint has_state

    def __init__(self, feature):
        self.feature = feature
        self.size = feature.size
        self.has_state = feature.has_state

    cdef bint overrides(self, str hook):
        return getattr(type(self.feature), hook) is not getattr(Feature, hook)

    def initialize_for_input(self, words):
        return self.feature.initialize_for_input(words), {}, []

    cdef int in_isolation(self, const RuleData* rule, float* scores) except -1 nogil:
        with gil:
            self.add(self.feature.evaluate_in_isolation(python_rule(rule)), scores)
        return 0

    cdef int with_source_context(
        self, object sentence, const ApplicationData* applied, float* scores
    ) except -1 nogil:
        with gil:
            self.add(
                self.feature.evaluate_with_source_context(sentence[0], python_application(applied)),
                scores,
            )
        return 0

    cdef int when_applied(
        self,
        object sentence,
        const ApplicationData* applied,
        const uint64_t* gap_states,
        uint64_t* state,
        float* scores,
    ) except -1 nogil:
        with gil:
            state[0] = self.apply(sentence, applied, gap_states, scores)
        return 0

    cdef object apply(
        self, tuple sentence, const ApplicationData* applied, const uint64_t* gaps, float* scores
    ):
        context, numbers, states = sentence
        gap_states = tuple([states[gaps[i]] for i in range(applied.rule.gap_count)])
        values, state = self.feature.evaluate_when_applied(
            context, python_application(applied), gap_states
        )
        self.add(values, scores)
        if numbers.setdefault(state, len(states)) == len(states):
            states.append(state)
        return numbers[state]

    cdef add(self, values, float* scores):
        if not hasattr(values, "__len__"):
            values = (values,)
        if <size_t>len(values) != self.size:
            name = type(self.feature).__name__
            raise ValueError(f"{name} gave {len(values)} scores, but its size is {self.size}")
        for i in range(self.size):
            scores[i] += <float>values[i]
            if not isfinite(scores[i]):
                raise ValueError(f"{type(self.feature).__name__} gave the score {values[i]}")


cdef tuple python_side(const Symbol* symbols, size_t size):
    return tuple([
        symbols[i].gap if symbols[i].gap >= 0 else symbols[i].text[:symbols[i].size].decode("utf-8")
        for i in range(size)
    ])


cdef python_rule(const RuleData* rule):
    return Rule(
        python_side(rule.source, rule.source_size),
        python_side(rule.target, rule.target_size),
        chr(rule.label),
        rule.table,
        tuple([rule.table_scores[i] for i in range(rule.table_score_count)]),
    )


cdef python_application(const ApplicationData* applied):
    return Application(
        python_rule(&applied.rule),
        (applied.span.begin, applied.span.end),
        tuple([(applied.gaps[i].begin, applied.gaps[i].end) for i in range(applied.rule.gap_count)]),
    )


# Users' modules see plain structs only, so that they need none of the engine's headers.
cdef struct Copied:
    ApplicationData applied
    Symbol source[kMaxSymbols]
    Symbol target[kMaxSymbols]
    Span gaps[kMaxGaps]


cdef size_t copy_side(Slice[WordPointer] words, Symbol* symbols) noexcept nogil:
    cdef size_t i
    for i in range(words.size()):
        symbols[i].text = words.begin()[i].text.data()
        symbols[i].size = words.begin()[i].text.size()
        symbols[i].gap = words.begin()[i].gap
    return words.size()


cdef RuleData* copy_rule(const RuleView& view, Copied* copied) noexcept nogil:
    cdef RuleData* rule = &copied.applied.rule
    cdef Slice[float] scores = view.table_scores
    rule.source = copied.source
    rule.source_size = copy_side(view.source, copied.source)
    rule.target = copied.target
    rule.target_size = copy_side(view.target, copied.target)
    rule.gap_count = view.gaps
    rule.label = c"S" if view.label else c"X"
    rule.table = view.table
    rule.table_scores = scores.begin()
    rule.table_score_count = scores.size()
    return rule


cdef ApplicationData* copy_application(
    const EngineApplication& applied, Copied* copied
) noexcept nogil:
    cdef size_t i
    for i in range(copy_rule((<const RuleView*>applied.prepared)[0], copied).gap_count):
        copied.gaps[i].begin = applied.gaps[i].begin
        copied.gaps[i].end = applied.gaps[i].end
    copied.applied.gaps = copied.gaps
    copied.applied.span.begin = applied.span.begin
    copied.applied.span.end = applied.span.end
    return &copied.applied


cdef int call_in_isolation(void* owner, const RuleView& view, float* scores) except -1 nogil:
    cdef Copied copied
    return (<NativeFeature>owner).in_isolation(copy_rule(view, &copied), scores)


cdef int call_initialize(
    void* owner, const vector[string]& words, void** sentence
) except -1 with gil:
    decoded = tuple([words[i].decode("utf-8") for i in range(words.size())])
    made = (<NativeFeature>owner).initialize_for_input(decoded)
    Py_INCREF(made)
    sentence[0] = <void*>made
    return 0


cdef int call_with_source_context(
    void* owner, void* sentence, const EngineApplication& applied, float* scores
) except -1 nogil:
    cdef Copied copied
    return (<NativeFeature>owner).with_source_context(
        <object>sentence, copy_application(applied, &copied), scores
    )


cdef int call_when_applied(
    void* owner,
    void* sentence,
    const EngineApplication& applied,
    const uint64_t* gap_states,
    uint64_t* state,
    float* scores,
) except -1 nogil:
    cdef Copied copied
    return (<NativeFeature>owner).when_applied(
        <object>sentence, copy_application(applied, &copied), gap_states, state, scores
    )


cdef void release_sentence(void* sentence) noexcept with gil:
    Py_DECREF(<object>sentence)


cdef class _Hooks:
    """A feature as the engine calls it. Whoever uses `capsule` must keep this alive."""

    cdef NativeFeature feature
    cdef FeatureCallbacks callbacks

    def __init__(self, feature):
        cdef PythonAdapter adapter = PythonAdapter(feature) if isinstance(feature, Feature) else None
        self.feature = feature if adapter is None else adapter
        self.callbacks = FeatureCallbacks(
            <void*>self.feature,
            feature.size,
            adapter is None or adapter.overrides("evaluate_in_isolation"),
            adapter is None or adapter.overrides("evaluate_with_source_context"),
            self.feature.has_state,
            call_in_isolation,
            call_initialize,
            call_with_source_context,
            call_when_applied,
            release_sentence,
        )

    @property
    def capsule(self):
        return PyCapsule_New(&self.callbacks, NULL, NULL)


cdef float cosine_of(const float* a, const float* b, size_t dimension) except? -2 nogil:
    return core_cosine(a, b, dimension)


def cosine(a, b):
    """The cosines of two arrays' vectors along the last axis, as the feature computes them."""
    a, b = np.broadcast_arrays(np.asarray(a, np.float32), np.asarray(b, np.float32))
    if a.ndim == 0 or a.shape[a.ndim - 1] == 0:
        raise ValueError("the last axis must hold vectors")
    *shape, dimension = a.shape
    cdef const float[:, ::1] first = np.ascontiguousarray(a).reshape(-1, dimension)
    cdef const float[:, ::1] second = np.ascontiguousarray(b).reshape(-1, dimension)
    result = np.empty(first.shape[0], np.float32)
    cdef float[::1] cosines = result
    cdef Py_ssize_t row
    with nogil:
        for row in range(first.shape[0]):
            cosines[row] = cosine_of(&first[row, 0], &second[row, 0], first.shape[1])
    return result.reshape(shape)[()]
