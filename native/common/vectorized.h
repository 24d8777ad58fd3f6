// Runs plain loops with the widest vector instructions that the processor has. None is fused or
// reordered, so every processor gives the same bits.
#pragma once

namespace moses_ff {

#if defined(__x86_64__)
template <class Work>
__attribute__((target("avx512f,avx512bw,avx512vl"), flatten)) void with_avx512(Work& work) {
  work();
}

template <class Work>
__attribute__((target("avx2"), flatten)) void with_avx2(Work& work) {
  work();
}
#endif

inline bool has_avx512() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#endif
  return false;
}

template <class Work>
void vectorized(Work work) {
#if defined(__x86_64__)
  if (has_avx512()) return with_avx512(work);
  if (__builtin_cpu_supports("avx2")) return with_avx2(work);
#endif
  work();
}

}  // namespace moses_ff
