#include "../engine/bindings.h"
#include "alignment/chain.h"

namespace moses_ff {
namespace {

// Keeps the arrays alive for the chains that read them.
struct Pairs {
  AlignedSides sides() const {
    const auto side = [&](int i) {
      return AlignedSide{{words[i].data(), size_t(words[i].size())},
                         {starts[i].data(), size_t(starts[i].size())}};
    };
    return {side(0), side(1)};
  }

  std::array<Array<int32_t>, 2> words;
  std::array<Array<int64_t>, 2> starts;
};

std::vector<float> posteriors(Chain& chain, size_t begin, size_t end, int rounds, uint64_t seed) {
  size_t count = 0;
  for (size_t pair = begin; pair < end; ++pair) count += posterior_count(chain.sides(), pair);
  std::vector<float> sums(count);
  chain.sweep(begin, end, Stage::kFertility, rounds, seed, sums.data());
  return sums;
}

}  // namespace

void bind_alignment(py::module_& module) {
  module.attr("MAX_ALIGNED_LENGTH") = kMaxAlignedLength;
  module.attr("NO_PICK") = kNoPick;
  py::enum_<Stage>(module, "Stage")
      .value("WORDS", Stage::kWords)
      .value("JUMPS", Stage::kJumps)
      .value("FERTILITY", Stage::kFertility);

  py::class_<Pairs>(module, "Pairs")
      .def(py::init<decltype(Pairs::words), decltype(Pairs::starts)>(), "words"_a, "starts"_a)
      .def(
          "likeliest_picks",
          [](const Pairs& self, size_t begin, size_t end, const Array<float>& posteriors) {
            return likeliest_picks(self.sides(), begin, end, posteriors.data());
          },
          "begin"_a, "end"_a, "posteriors"_a);

  py::class_<Chain>(module, "Chain")
      .def(py::init([](const Pairs& pairs, Numbers<int32_t> stems, float rare_null,
                       float frequent_null, float agreement, float copy) {
             return Chain(pairs.sides(), std::move(stems),
                          {rare_null, frequent_null, agreement, copy});
           }),
           "pairs"_a, "stems"_a, py::kw_only(), "rare_null"_a, "frequent_null"_a, "agreement"_a,
           "copy"_a, py::keep_alive<1, 2>())
      .def(
          "sweep",
          [](Chain& self, size_t begin, size_t end, Stage stage, int rounds, uint64_t seed) {
            self.sweep(begin, end, stage, rounds, seed, nullptr);
          },
          "begin"_a, "end"_a, "stage"_a, "rounds"_a, "seed"_a, WithoutGil())
      .def(
          "posteriors",
          [](Chain& self, size_t begin, size_t end, int rounds, uint64_t seed) {
            return array_from([&] { return posteriors(self, begin, end, rounds, seed); });
          },
          "begin"_a, "end"_a, "rounds"_a, "seed"_a)
      .def("saved", [](Chain& self) { return py::bytes(self.saved()); })
      .def("restore", &Chain::restore, "file"_a, "section"_a);

  py::class_<BinaryFile>(module, "AlignerFile", py::module_local())
      .def(py::init([](const std::string& path) { return BinaryFile(kAlignerFormat, path); }))
      .def("section", [](const BinaryFile& self, const std::string& name) {
        return py::bytes(view(self.section(name)));
      });
  module.def("aligner_file", [](const Sections& sections) {
    return py::bytes(file_header(kAlignerFormat) + file_trailer(kFileHeaderSize, sections));
  });
}

}  // namespace moses_ff
