#include <omp.h>

#include <algorithm>
#include <list>

#include "core/runtime/compiled/segment.h"
#include "core/support/stopwatch.h"

namespace irscope {
namespace {

/// Alternates between planned segments and the single steps between them, whose sizes show only
/// once the interpreter has run them.
class CompiledEngine : public Engine {
 public:
  CompiledEngine(ModulePtr module, const EngineOptions& options, const Block* block = nullptr)
      : threads_(options.threads),
        interpreter_(std::move(module), FusedGroups::Keep, threads_, block) {
    interpreter_.own(options.weights);
    interpreter_.bodies().useForHeavyBodies(forBlock);
  }

  static BlockEngine forBlock(const ModulePtr& module, const Block& block, int threads) {
    auto engine =
        std::make_unique<CompiledEngine>(module, EngineOptions{.threads = threads}, &block);
    Interpreter* const interpreter = &engine->interpreter_;
    return {std::move(engine), interpreter};
  }

  void start(const NamedTensors& inputs, Observer observer) override {
    interpreter_.start(inputs, std::move(observer));
    current_ = nullptr;
  }

  bool advance(const Progress& progress) override {
    omp_set_num_threads(threads_);
    if (current_ == nullptr) {
      if (interpreter_.nextStep() == interpreter_.schedule().steps.size()) return false;
      current_ = &nextSegment(progress);
      current_->enter();
    }
    if (current_->advance(progress)) return true;
    std::exchange(current_, nullptr)->leave();
    return interpreter_.advance(progress);
  }

  std::vector<NamedTensor> outputs() const override { return interpreter_.outputs(); }
  std::vector<const Node*> delegated() const override { return interpreter_.delegated(); }

  double compileMilliseconds() const override {
    return compileMilliseconds_ + interpreter_.compileMilliseconds();
  }

 private:
  Segment& nextSegment(const Progress& progress) {
    constexpr size_t kVariantsKept = 4;
    std::list<Segment>& variants = segments_[interpreter_.nextStep()];
    if (const auto known = std::ranges::find_if(variants, &Segment::fits);
        known != variants.end()) {
      variants.splice(variants.begin(), variants, known);
    } else {
      const Stopwatch stopwatch;
      variants.emplace_front(interpreter_, shared_, progress);
      if (variants.size() > kVariantsKept) variants.pop_back();
      compileMilliseconds_ += stopwatch.milliseconds();
    }
    return variants.front();
  }

  int threads_;
  Interpreter interpreter_;
  Segment::Shared shared_;
  /// By first step: one for each set of sizes, the latest used first.
  std::map<size_t, std::list<Segment>> segments_;
  Segment* current_ = nullptr;
  double compileMilliseconds_ = 0;
};

std::unique_ptr<Engine> makeCompiledEngine(ModulePtr module, const EngineOptions& options) {
  return std::make_unique<CompiledEngine>(std::move(module), options);
}

constexpr EngineKind kCompiledEngine{
    .name = "compiled", .title = "compiled", .make = makeCompiledEngine, .compiles = true};
const EngineRegistration kCompiledRegistration{kCompiledEngine};

}  // namespace
}  // namespace irscope
