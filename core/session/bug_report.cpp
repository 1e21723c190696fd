#include "core/session/bug_report.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/compiler/ir/weights.h"
#include "core/compiler/sources/onnx/cut_model.h"
#include "core/compiler/sources/onnx/import.h"
#include "core/compiler/sources/onnx/tensor_proto.h"
#include "core/platform/files.h"
#include "core/platform/scratch_folder.h"
#include "core/runtime/comparison/tensor_stream.h"
#include "core/runtime/diagnosis/first_bad.h"
#include "core/runtime/diagnosis/sentences.h"
#include "core/runtime/formats/npz.h"
#include "core/toolchains/toolchain.h"

namespace irscope {
namespace {

/// Some ops of the model's main graph.
using OpSet = std::set<NodeId>;

/// A part that has been tried, and that goes wrong.
struct FailingPart {
  std::string model;
  int64_t ops = 0;
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> expected;
  DirectOutcome outcome;
  std::vector<std::string> cure;
};

class PartFinder {
 public:
  PartFinder(const Diagnosis& diagnosis, const Progress& progress)
      : request_(narrowed(diagnosis.request, diagnosis.comparison)),
        bisection_(diagnosis.bisection.value()),
        timeline_(*request_.a.timeline),
        progress_(progress),
        model_(timeline_.stage(0, progress)->module),
        uses_(*model_),
        stream_({request_.a.timeline, 0, request_.a.engine}, 0, progress),
        inputs_(DirectRuns(request_, diagnosis.comparison, progress).inputs()) {}

  /// From the nodes that were rewritten outwards: a fusion may look at its neighbours too.
  FailingPart run() {
    if (bisection_.sources.empty() || bisection_.places > 0) return searchInOrder();
    OpSet ops;
    for (const NodeId id : bisection_.sources) ops.insert(inMainGraph(id));
    for (size_t steps = 1; !ops.empty(); steps *= 2) {
      if (std::optional<FailingPart> part = attempt(ops)) return std::move(*part);
      const size_t size = ops.size();
      for (size_t step = 0; step < steps; ++step) ops = withNeighbours(ops);
      if (ops.size() == size) break;
    }
    fail("no part of the model shows the difference by itself");
  }

 private:
  /// Where the guilty nodes are not known: the shortest run of ops, in their order, that goes
  /// wrong.
  FailingPart searchInOrder() {
    std::vector<NodeId> all;
    for (const Node* node : model_->ungrouped(model_->entry()->body()))
      if (node->isOp()) all.push_back(node->id);
    std::optional<FailingPart> shortest;
    const auto fails = [&](size_t begin, size_t end) {
      std::optional<FailingPart> part = attempt(OpSet(all.begin() + begin, all.begin() + end));
      if (!part) return false;
      shortest = std::move(part);
      return true;
    };
    if (!fails(0, all.size())) fail("the difference does not show in a copy of the model");
    const size_t end = 1 + firstBad(all.size(), [&](size_t last) { return fails(0, last + 1); });
    firstBad(end, [&](size_t more) { return fails(end - 1 - more, end); });
    return std::move(*shortest);
  }

  NodeId inMainGraph(NodeId id) const {
    while (model_->find(id) && model_->parent(id) != model_->info().entry) id = model_->parent(id);
    return id;
  }

  OpSet withNeighbours(const OpSet& ops) const {
    OpSet grown = ops;
    for (const NodeId id : ops) {
      for (const Value value : valuesReadBy(*model_, model_->node(id))) grown.insert(value.node);
      for (const NodeId user : uses_.users(id)) grown.insert(inMainGraph(user));
    }
    std::erase_if(grown, [&](NodeId id) { return !model_->find(id) || !model_->node(id).isOp(); });
    return grown;
  }

  /// As the unoptimised model computes them.
  NamedTensors inputsOf(const OpSet& ops) {
    NamedTensors tensors;
    std::set<std::string> wanted;
    for (const NodeId id : ops) {
      for (const Value value : valuesReadBy(*model_, model_->node(id))) {
        if (!value || ops.contains(value.node) || holdsData(model_->producer(value))) continue;
        const std::string& name = model_->name(value);
        if (inputs_.contains(name))
          tensors[name] = inputs_.at(name);
        else
          wanted.insert(name);
      }
    }
    if (!wanted.empty()) stream_.start(inputs_, wanted);
    for (const std::string& name : wanted) {
      const Tensor tensor = stream_.take(name, progress_);
      if (tensor) tensors[name] = tensor.clone();
    }
    return tensors;
  }

  std::vector<std::string> outputsOf(const OpSet& ops) const {
    std::vector<std::string> names;
    for (const NodeId id : ops) {
      const auto isOutside = [&](NodeId user) { return !ops.contains(inMainGraph(user)); };
      if (std::ranges::none_of(uses_.users(id), isOutside)) continue;
      for (const Value value : valuesDefinedBy(model_->node(id)))
        names.push_back(model_->name(value));
    }
    return names;
  }

  std::optional<FailingPart> attempt(const OpSet& ops) try {
    progress_.report(0, cat("Trying a part of ", counted(std::ssize(ops), "op")));
    const NamedTensors inputs = inputsOf(ops);
    const std::vector<std::string> outputs = outputsOf(ops);
    const StageFile file = timeline_.fileOf(0, progress_);
    FailingPart part{cutModel(MappedFile::open(file.path)->bytes(), *model_, inputs, outputs)};
    const ScratchFolder folder;
    const std::string path = folder.file("model.onnx");
    writeFileAtomically(path, part.model);

    PipelineOptions options = timeline_.options();
    options.pins = {};
    const TimelinePtr timeline = compileModel(std::make_shared<const Model>(importOnnx(path), path),
                                              options, nullptr, progress_);
    const RunSpec optimised{timeline, timeline->defaultStage(), request_.a.engine};
    const RunSpec plain{timeline, 0, request_.a.engine};
    const ComparisonRequest request{
        .a = optimised, .b = plain, .inputs = inputs, .tolerance = request_.tolerance};
    const DirectRuns runs(request, {}, progress_);
    part.outcome = runs.at(runs.lastStage());
    if (part.outcome.isWithinTolerance) return std::nullopt;
    // What cures the whole model has to cure the part, or it shows some other fault.
    if (const auto& avoidance = bisection_.avoidance;
        avoidance && avoidance->outcome.isWithinTolerance) {
      if (!runs.at(runs.lastStage(), avoidance->skipped).isWithinTolerance) return std::nullopt;
      part.cure = avoidance->skipped;
      for (const std::string& name : avoidance->skipped) {
        std::vector<std::string> fewer = part.cure;
        std::erase(fewer, name);
        if (!fewer.empty() && runs.at(runs.lastStage(), fewer).isWithinTolerance) part.cure = fewer;
      }
    }
    part.ops = timeline->stage(0, progress_)->counts.ops;
    for (const auto& [name, tensor] : inputs) part.inputs.push_back({name, tensor});
    for (const std::string& name : outputs)
      if (runs.expected().contains(name)) part.expected.push_back({name, runs.expected().at(name)});
    return part;
  } catch (const Error&) {
    return std::nullopt;  // A cut may leave a part that does not load. A larger one may.
  }

  ComparisonRequest request_;
  const Bisection& bisection_;
  const Timeline& timeline_;
  const Progress& progress_;
  ModulePtr model_;
  UseIndex uses_;
  TensorStream stream_;
  NamedTensors inputs_;
};

/// Indented, so that no name from the model can be read as Markdown.
std::string asCodeBlock(std::string_view text) {
  std::string block;
  for (const auto line : std::views::split(text, '\n'))
    block += cat(line.empty() ? "" : "    ", std::string_view(line.begin(), line.end()), '\n');
  return block;
}

std::string reportText(const Diagnosis& diagnosis, const FailingPart& part,
                       const std::string& script) {
  const Bisection& bisection = *diagnosis.bisection;
  const OutsideCompiler& compiler = *bisection.timeline->outsideCompiler();
  const std::string& culprit = bisection.rule.empty() ? bisection.pass() : bisection.rule;
  const DirectOutcome& outcome = part.outcome;
  std::string text = cat(
      "# ", culprit, outcome.failure.empty() ? " changes a model's results" : " makes a model fail",
      "\n\n## What happens\n\n", "With graph optimisation on, ", compiler.titleAndVersion(),
      " on the CPU ",
      !outcome.failure.empty() ? "fails on the attached model, which runs with it off."
      : std::isfinite(outcome.relativeError)
          ? cat("gives other results for the attached model than with it off: the largest "
                "difference is ",
                outcome.maxAbs, ", and the relative error ", shareText(outcome.relativeError), '.')
          : "gives results of another shape for the attached model than with it off, or ones that "
            "differ in what is finite.",
      " That model has ", counted(part.ops, "op"), ".\n\n");
  if (diagnosis.comparison.verdict == Verdict::Imprecise)
    text +=
        "No one node is wrong by more than its rounding. The model amplifies a small difference, "
        "so this may be no bug.\n\n";
  if (!outcome.failure.empty()) text += asCodeBlock(outcome.failure) + '\n';
  text +=
      cat("In the model that it was cut from, the difference comes in with `", bisection.pass(),
          '`', bisection.rule.empty() ? "" : cat(", by its rule `", bisection.rule, '`'), ".\n\n");
  if (!bisection.matched.empty() && bisection.places == 0)
    text += cat("It rewrites these nodes:\n\n", asCodeBlock(join(bisection.matched, "\n", oneLine)),
                '\n');
  if (!part.cure.empty())
    text += cat("## Workaround\n\nWith this, the results agree again:\n\n",
                asCodeBlock(compiler.settingThatSkips(part.cure).code), '\n');
  return cat(text,
             "## To reproduce\n\nSave this as `reproduce.py` beside `model.onnx` and `inputs.npz`, "
             "and run it.\n\n",
             asCodeBlock(script));
}

}  // namespace

BugReport makeBugReport(const Diagnosis& diagnosis, const Progress& progress) {
  FailingPart part = PartFinder(diagnosis, progress).run();
  const std::string script =
      diagnosis.bisection->timeline->outsideCompiler()->reproducingScript(part.cure);
  BugReport report{.ops = part.ops};
  report.files["report.md"] = reportText(diagnosis, part, script);
  report.files["reproduce.py"] = script;
  report.files["inputs.npz"] = serialiseNpz(part.inputs);
  report.files["model.onnx"] = std::move(part.model);
  for (const auto& [kind, tensors] :
       {std::pair("input_", &part.inputs), {"output_", &part.expected}})
    for (size_t i = 0; const auto& [name, tensor] : *tensors)
      report.files[cat("test_data_set_0/", kind, i++, ".pb")] = serialiseOnnxTensor(tensor, name);
  return report;
}

}  // namespace irscope
