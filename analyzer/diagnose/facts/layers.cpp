#include "analyzer/diagnose/facts/layers.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace inquest {
namespace {

struct Rule {
  Layer layer;
  RE2 modules;
  RE2 functions;
};

// Functions matter where a library is linked statically or the trace names no modules.
const std::array<Rule, 4>& rules() {
  static const std::array<Rule, 4> all = {{
      {Layer::runtime,
       R"((lib(c|m|dl|rt|pthread|stdc\+\+|c\+\+|c\+\+abi|gcc_s|gfortran|intlc|irc|asan|nvc|pgc)|ld|ld64)[-.]|)"
       R"((linux-)?vdso|\[vdso|vgpreload_|(lib)?python[23]|libffi[-.])",
       R"(_*(GI_)?_*(libc_|pthread_kill|raise$|gsignal$|abort$|kill$|restore_rt|kernel_sigtramp|assert_fail|)"
       R"((intel_\w+|interceptor_|c_)?(mem(cpy|move|set|cmp)|mcopy\d|str(len|cpy|cmp)|bcopy)($|_|@|\.)|)"
       R"(malloc_printerr|int_(free|malloc)$|(c|m|re)alloc$|c?free$|cxa_(re)?throw|cxxabiv1::|)"
       R"(gnu_cxx::__verbose_terminate|start$|clone3?$|start_thread$)|std::terminate)"},
      {Layer::mpi,
       R"(MPI\.[\w.-]*so$|mca_\w+\.so|lib(mpi(ch|fort|cxx|chfort|chcxx|profilesupport|_\w+)?|mca_\w+|open-(pal|rte)|uc[pstmc](_\w+)?|)"
       R"(fabric|\w+-fi|pami\w*|psm\w*|pmix?\d?|hcoll|collectives|mxm|yaksa|mpl)[-.])",
       R"((P?MPIX?|p?mpi)_[A-Za-z]|MPI(R|DI?|DU|DIG|C|U|I|OI)_|(ompi|opal|orte|mca|uc[pstm]|yaks[au]\w*|)"
       R"(psm[23x]?2?|hmca|hcoll|ucc|mxm|pmix|PMIx|prte|NBC|ADIOI?|ofi|rxm|xnet|tcpx|vrb|cxip|smr|efa|rxr|psmi|MPL|HYD[A-Z]*)_|)"
       R"(fi_(tostr|getinfo|[a-z]*(send|recv|inject)|cq_|mr_)|PAMI(::|_)|LibColl::)"},
      {Layer::cuda, R"(lib(cuda|cudart|nvidia-[\w-]+)\.so)",
       R"(_*cuda[A-Z]\w+$|(cudaError(_t)? )?cuda[A-Z]\w+<|__device_stub_|cu[A-Z][a-z]\w+$|cudart::|libcudart_static)"},
      {Layer::nccl, R"(libnccl[-.])", R"(p?nccl[A-Z])"},
  }};
  return all;
}

bool starts_with(std::string_view text, const RE2& pattern) {
  return pattern.Match(text, 0, text.size(), RE2::ANCHOR_START, nullptr, 0);
}

}  // namespace

std::string_view to_string(Layer layer) {
  constexpr std::array names = {"application", "mpi", "cuda", "nccl", "runtime", "unknown"};
  return names.at(static_cast<std::size_t>(layer));
}

Layer layer_of(const Frame& frame) {
  for (const Rule& rule : rules()) {
    if (starts_with(file_name(frame.module), rule.modules)) return rule.layer;
  }
  for (const Rule& rule : rules()) {
    if (starts_with(frame.function, rule.functions)) return rule.layer;
  }
  static const RE2 mpi_source(
      R"((^|/)(prov/\w+/src|src/(uc[pstm]|mpid)|(ompi|opal|orte)/(mca|class|datatype|runtime|util))/)");
  if (frame.module.empty() && RE2::PartialMatch(frame.file, mpi_source)) return Layer::mpi;
  return frame.module.empty() && frame.function.empty() && frame.file.empty() ? Layer::unknown
                                                                              : Layer::application;
}

std::vector<Layer> layers_of(const Stack& stack) {
  std::vector<Layer> layers(stack.size());
  std::ranges::transform(stack, layers.begin(), layer_of);
  const auto under_mpi = std::find(layers.rbegin(), layers.rend(), Layer::mpi).base() - layers.begin();
  for (std::ptrdiff_t index = 0; index < under_mpi; ++index) {
    const std::string& module = stack[index].module;
    if (layers[index] == Layer::application && file_name(module).find(".so") != std::string::npos &&
        std::ranges::find(stack.begin() + under_mpi, stack.end(), module, &Frame::module) == stack.end())
      layers[index] = Layer::mpi;
  }
  // A debugger names no module where it has a source line, and a static function has no prefix, so such a
  // frame goes with its caller. Programs have functions that start with mpi_ too.
  static const RE2 like_a_call("(?i)mpi_");
  for (std::size_t caller = stack.size(); caller-- > 1;) {
    const bool lends = (layers[caller] == Layer::mpi || layers[caller] == Layer::nccl) &&
                       !starts_with(stack[caller].function, like_a_call);
    if (lends && layers[caller - 1] == Layer::application && stack[caller - 1].module.empty())
      layers[caller - 1] = layers[caller];
  }
  return layers;
}

std::optional<std::size_t> top_of(const Stack& stack) {
  const auto top =
      std::ranges::find_if(stack, [](const Frame& frame) { return layer_of(frame) < Layer::runtime; });
  return top == stack.end() ? std::nullopt : std::optional(top - stack.begin());
}

const Frame* application_frame(const Stack& stack) {
  const std::vector<Layer> layers = layers_of(stack);
  const auto found = std::ranges::find(layers, Layer::application);
  return found == layers.end() ? nullptr : &stack[found - layers.begin()];
}

const Frame* caller_frame(const SharedStack& stack) {
  static const RE2 installed(
      R"(^/usr/(include|lib)/|/(site|dist)-packages/|/cuda[^/]*/.*include/|\.stub\.c$|^<)");
  if (!stack || stack->empty()) return nullptr;
  const auto is_library = [](const Frame& frame) {
    const Layer layer = layer_of(frame);
    return layer != Layer::application && layer < Layer::runtime;
  };
  const Frame* nearest = nullptr;
  const auto outside = std::find_if(stack->rbegin(), stack->rend(), is_library).base();
  for (auto frame = outside; frame != stack->end(); ++frame) {
    if (layer_of(*frame) != Layer::application) continue;
    if (frame->line > 0 && !RE2::PartialMatch(frame->file, installed)) return &*frame;
    if (!nearest) nearest = &*frame;
  }
  if (nearest) return nearest;
  return outside == stack->begin() ? &stack->front() : &*(outside - 1);
}

}  // namespace inquest
