#include "core/toolchains/builtin/lowered_stages.h"

#include <deque>
#include <utility>

#include "core/compiler/analysis/structural_diff.h"
#include "core/compiler/codegen/llvm/llvm_program.h"
#include "core/compiler/codegen/stages/code_module.h"
#include "core/compiler/ir/printer.h"
#include "core/support/error.h"
#include "core/support/lazy.h"
#include "core/support/stopwatch.h"
#include "core/toolchains/model_timeline.h"

namespace irscope {
namespace {

enum StageIndex : uint8_t { SelectKernels = 1, PlanMemory, LowerLoops, EmitLlvm, FirstLlvmPass };

std::vector<StageHeader> makeHeaders() {
  std::vector<StageHeader> headers;
  const auto add = [&](std::string_view name, Level level, std::string_view summary) {
    headers.push_back({.name = std::string(name),
                       .summary = std::string(summary),
                       .level = level,
                       .phase = Phase::Lower});
  };
  add("select-kernels", Level::Kernels,
      "Gives each group its kernel, layout and post-ops, with reorders between layouts.");
  add("plan-memory", Level::Kernels, "Gives every buffer its place in one arena.");
  headers.back().phase = Phase::PlanMemory;
  add("lower-loops", Level::Loops, "Writes each kernel as loops over its buffers.");
  add("emit-llvm", Level::Llvm,
      "Turns our own loops into vectorised LLVM IR; equal loops share it.");
  for (const LlvmPass& pass : kLlvmPasses) add(pass.name, Level::Llvm, pass.summary);
  add("assembly", Level::Assembly, "LLVM's machine code for this processor.");
  return headers;
}

/// The node itself if `isThere`, else the nearest stand-in that is.
NodeId throughStandIns(const KernelModule& kernels, NodeId node,
                       const std::function<bool(NodeId)>& isThere) {
  while (node != NodeId::None && !isThere(node)) {
    const auto next = kernels.standIns.find(node);
    node = next == kernels.standIns.end() ? NodeId::None : next->second;
  }
  return node;
}

NodeId loopsBehind(const CodeModule& code, NodeId node) {
  for (; code.module->find(node) != nullptr; node = code.module->parent(node)) {
    if (const auto found = code.loopsOf.find(node); found != code.loopsOf.end())
      return found->second;
  }
  return NodeId::None;
}

}  // namespace

/// A stage that fails keeps all this from the one before.
struct LoweredStages::Lowered {
  StagePtr stage;
  Level level = Level::Graph;
  /// The most detailed so far.
  std::shared_ptr<const KernelModule> kernels;
  /// From emit-llvm on.
  std::shared_ptr<const CodeModule> code;
};

struct LoweredStages::State {
  Lowered next(size_t index, const Lowered& before, const Progress& progress) {
    const Stopwatch stopwatch;
    const StageHeader& header = headers()[index - 1];
    Lowered lowered = before;
    Stage stage{.module = before.stage->module,
                .counts = before.stage->counts,
                .failed = before.stage->failed,
                .needsPins = before.stage->needsPins,
                .error = before.stage->error};
    if (index == SelectKernels && !stage.failed) {
      stage.error = missingPins(*stage.module);
      stage.failed = stage.needsPins = !stage.error.empty();
    }
    try {
      if (!stage.failed) {
        const ModulePtr module =
            index < EmitLlvm ? lowerKernels(index, lowered, progress) : lowerCode(index, lowered);
        lowered.level = header.level;
        stage.changed = module != stage.module;
        stage.module = module;
        if (stage.changed) stage.counts = countOps(*module);
      }
    } catch (const Error& error) {
      stage.failed = true;
      stage.error = cat(header.name, " failed: ", error.what());
    }
    stage.halted = stage.failed;
    stage.milliseconds = stopwatch.milliseconds();
    lowered.stage = std::make_shared<const Stage>(std::move(stage));
    return lowered;
  }

  ModulePtr lowerKernels(size_t index, Lowered& lowered, const Progress& progress) {
    KernelDetail detail = KernelDetail::Loops;
    if (index == SelectKernels) {
      plan = planAhead(lowered.stage->module, progress);
      detail = KernelDetail::Kernels;
    } else if (index == PlanMemory) {
      for (PlannedSegment& segment : plan.segments) segment.memory = planMemory(segment.plan);
      detail = KernelDetail::Memory;
    }
    lowered.kernels = std::make_shared<const KernelModule>(makeKernelModule(plan, detail));
    return lowered.kernels->module;
  }

  /// It cannot be cancelled: trying again would run a pass twice.
  ModulePtr lowerCode(size_t index, Lowered& lowered) {
    const bool isAssembly = index == headers().size();
    if (index == EmitLlvm) {
      std::vector<LoopBody> bodies;
      for (const KernelModule::Code& code : lowered.kernels->code) bodies.push_back(code.body);
      program = std::make_unique<LlvmProgram>(bodies);
    } else if (!isAssembly) {
      program->run(kLlvmPasses[index - FirstLlvmPass]);
    }
    const std::string before =
        std::exchange(text, isAssembly ? program->assembly() : program->text());
    if (text != before) {
      lowered.code = std::make_shared<const CodeModule>(
          makeCodeModule(text, isAssembly ? CodeSyntax::Assembly : CodeSyntax::Llvm,
                         *lowered.kernels, program->functionNames()));
    }
    if (isAssembly) program.reset();
    return lowered.code->module;
  }

  std::deque<Lazy<Lowered>> stages{headers().size() + 1};
  // Only the one stage that is being computed touches these.
  ModelPlan plan;
  std::unique_ptr<LlvmProgram> program;
  std::string text;
};

LoweredStages::LoweredStages(StagePtr graph) : state_(std::make_shared<State>()) {
  state_->stages[0].compute([&] { return Lowered{std::move(graph)}; });
}

const std::vector<StageHeader>& LoweredStages::headers() {
  static const std::vector<StageHeader> headers = makeHeaders();
  return headers;
}

const LoweredStages::Lowered& LoweredStages::at(size_t index, const Progress& progress) const {
  const Lowered* lowered = state_->stages[0].computed().get();
  for (size_t i = 1; i <= index; ++i) {
    const auto make = [&] {
      progress.report(static_cast<double>(i - 1) / static_cast<double>(index),
                      headers()[i - 1].name);
      return state_->next(i, *lowered, progress);
    };
    lowered = state_->stages[i].compute(make).get();
  }
  return *lowered;
}

StagePtr LoweredStages::stage(size_t index, const Progress& progress) const {
  return at(index, progress).stage;
}

ListingPtr LoweredStages::listing(size_t index, const Progress& progress) const {
  const Lowered& lowered = at(index, progress);
  return lowered.code ? lowered.code->listing
                      : std::make_shared<Listing>(print(*lowered.stage->module));
}

StageDiff LoweredStages::diff(size_t from, size_t to, const Progress& progress) const {
  const Lowered& first = at(from, progress);
  const Lowered& second = at(to, progress);
  const Module& before = *first.stage->module;
  const Module& after = *second.stage->module;
  if (&before == &after || (!first.code && !second.code)) return diffByIdentity(before, after);
  if (first.level != second.level) return replacementOf(before, after);
  return diffByStructure(before, after, matchNodes(before, after));
}

NodeId LoweredStages::follow(NodeId node, size_t from, size_t to, const Progress& progress) const {
  const Lowered& source = at(from, progress);
  const Lowered& target = at(to, progress);
  const Module& module = *target.stage->module;
  if (source.stage->module.get() == &module) return module.find(node) ? node : NodeId::None;

  if (source.code && source.level == target.level) {
    const std::vector<NodeId> partners = matchNodes(*source.stage->module, module).forward;
    if (indexOf(node) < partners.size() && partners[indexOf(node)] != NodeId::None) {
      return partners[indexOf(node)];
    }
  }
  if (source.code) node = loopsBehind(*source.code, node);
  const KernelModule& kernels = *(from < to ? target : source).kernels;
  if (!target.code) {
    return throughStandIns(kernels, node, [&](NodeId id) { return module.find(id) != nullptr; });
  }
  const auto& codeOf = target.code->codeOf;
  node = throughStandIns(kernels, node, [&](NodeId id) { return codeOf.contains(id); });
  return node == NodeId::None ? node : codeOf.at(node);
}

}  // namespace irscope
