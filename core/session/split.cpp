#include "core/session/split.h"

#include <algorithm>
#include <filesystem>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/passes/pins.h"
#include "core/compiler/sizes/input_sizes.h"
#include "core/platform/files.h"
#include "core/platform/scratch_folder.h"
#include "core/runtime/comparison/draws.h"
#include "core/runtime/inputs/inputs.h"
#include "core/session/export.h"
#include "core/session/open.h"
#include "core/session/outputs.h"

namespace irscope {
namespace {

namespace fs = std::filesystem;

/// No value unless an op of the main graph computes it.
Value tensorNamed(const Module& module, const std::string& name) {
  for (const NodeId id : module.entry()->body().nodes)
    for (uint32_t i = 0; module.node(id).isOp() && i < module.node(id).results.size(); ++i)
      if (module.name({id, i}) == name) return {id, i};
  return {};
}

class Splitter {
 public:
  Splitter(const SplitRequest& request, const Progress& progress)
      : request_(request),
        progress_(progress),
        timeline_(keepingDefaults(request.timeline, report_.caveats, progress)) {}

  SplitReport run() && {
    chooseStage();
    parts_ = partsOf(*whole_, request_.plan);
    const std::string stem = stemOf(timeline_->paths().front());
    for (const ModelPart& part : parts_) {
      const std::string file =
          fs::path(request_.folder) / cat(stem, "_part", report_.parts.size() + 1, ".onnx");
      if (pathExists(file) || pathExists(file + ".data"))
        fail(file, ": exists; choose another folder");
      written_.push_back(request_.plan.length ? atLength(part, *request_.plan.length, progress_)
                                              : part.module);
      const OpCounts counts = countOps(*written_.back());
      report_.parts.push_back({file, inputNamesOf(*part.module), outputNamesOf(*part.module),
                               counts.ops,
                               counts.dynamic == 0 && inputSymbols(*written_.back()).empty()});
      save(written_.back(), draftOf(written_.size() - 1));
    }
    if (request_.plan.length && std::ranges::equal(written_, parts_, {}, {}, &ModelPart::module))
      report_.caveats.emplace_back(
          "the length pins nothing, as no layer works on what a step finds");
    report_.check = "They were not checked by a run.";
    if (request_.checks) check();
    if (report_.refusal.empty()) publish();
    return std::move(report_);
  }

 private:
  void chooseStage() {
    const auto missingIn = [&](size_t stage) {
      whole_ = withTypes(requireStage(*timeline_, stage, progress_)->module);
      return std::ranges::find_if(request_.plan.tensors, [&](const std::string& name) {
        return !tensorNamed(*whole_, name);
      });
    };
    size_t& stage = report_.stage =
        timeline_->inOurOps(request_.stage.value_or(timeline_->defaultStage()));
    if (stage > timeline_->defaultStage())
      fail("a model can be split only up to the stage ",
           timeline_->headers()[timeline_->defaultStage()].name);
    while (missingIn(stage) != request_.plan.tensors.end()) {
      if (stage == timeline_->convertedStage() || request_.stage)
        fail("no op of the main graph computes a tensor '", *missingIn(stage), '\'',
             stage == timeline_->convertedStage() ? "" : " at this stage");
      --stage;
    }
  }

  std::string draftOf(size_t part) const {
    return drafts_.file(fs::path(report_.parts[part].file).filename().string());
  }

  void save(const ModulePtr& module, const std::string& path) {
    const SavedModel saved =
        saveForUser(module, path, request_.opset, {.original = timeline_->paths().front()});
    for (const std::string& caveat : saved.caveats)
      if (std::ranges::count(report_.caveats, caveat) == 0) report_.caveats.push_back(caveat);
  }

  void check() {
    const NamedTensors given =
        readInputFiles(request_.settings.files, *whole_, request_.settings.images);
    std::set<std::string> watched;
    for (const SplitReport::Part& part : report_.parts)
      watched.insert(part.outputs.begin(), part.outputs.end());
    ModelInputs inputs;
    NamedTensors expected;
    try {
      inputs = completeInputs(*whole_, given, request_.settings.seed);
      expected = outputsOfRun("ort", whole_, inputs.tensors, progress_, watched);
    } catch (const Error& error) {
      report_.check = cat("They were not checked, as the whole model did not run: ", error.what());
      return;
    }
    std::vector<int64_t> macs;
    for (size_t index = 0; index < parts_.size() && report_.refusal.empty(); ++index) {
      macs.push_back(macsOfRun(parts_[index].module, inputs.tensors, progress_));
      checkPart(index, inputs.tensors, expected);
    }
    double total = 0;
    for (const int64_t its : macs) total += static_cast<double>(its);
    for (size_t index = 0; index < macs.size(); ++index)
      report_.parts[index].macsShare = total > 0 ? static_cast<double>(macs[index]) / total : 0;
    report_.check = cat("Run in a chain on ONNX Runtime",
                        inputs.assumedDims.empty() ? "" : " at " + describeDims(inputs.assumedDims),
                        ", they give the outputs of the whole model.", limitsOfCheck());
  }

  /// `flowing` gains the part's outputs.
  void checkPart(size_t index, NamedTensors& flowing, const NamedTensors& expected) {
    const ModulePtr& part = parts_[index].module;
    const bool isPinned = written_[index] != part;
    const bool isRandom = hasDraws(*part);
    const NamedTensors found =
        outputsOfRun("ort", part, flowing, progress_, {}, isPinned ? "" : draftOf(index));
    for (const auto& [name, tensor] : found) {
      const auto reference = expected.find(name);
      flowing[name] = isRandom && reference != expected.end() ? reference->second : tensor;
      if (!isRandom && reference != expected.end()) requireSame(name, tensor, reference->second);
    }
    if (isRandom) randomParts_.push_back(index + 1);
    if (!isPinned) return;
    pinnedParts_.push_back(index + 1);
    const NamedTensors atItsLength =
        completeInputs(*written_[index], {}, request_.settings.seed).tensors;
    const NamedTensors pinned =
        outputsOfRun("ort", written_[index], atItsLength, progress_, {}, draftOf(index));
    for (const auto& [name, tensor] :
         isRandom ? NamedTensors{} : outputsOfRun("ort", part, atItsLength, progress_))
      requireSame(name, pinned.at(name), tensor);
  }

  std::string limitsOfCheck() const {
    const auto named = [](const std::vector<size_t>& parts) {
      return cat(parts.size() == 1 ? "part " : "parts ",
                 listed(parts, parts.size(), [](size_t number) { return cat(number); }));
    };
    std::string limits;
    if (!randomParts_.empty())
      limits += cat(" Random ops keep ", named(randomParts_),
                    " from being compared, so there the chain went on from the whole model's "
                    "values.");
    if (!pinnedParts_.empty())
      limits += cat(" The length of ", named(pinnedParts_), " was open in the chain, and ",
                    *request_.plan.length,
                    " in a run of its own. The application must pad or chunk to that, which can "
                    "change the values near the ends.");
    return limits;
  }

  void requireSame(const std::string& name, const Tensor& found, const Tensor& expected) {
    const Discrepancy discrepancy = discrepancyOf(found, expected);
    if (!discrepancy.isSlight && report_.refusal.empty())
      report_.refusal = cat("in the parts, '", name, "' is off by ",
                            percent(discrepancy.relativeError), "; nothing was written");
  }

  void publish() const {
    std::error_code error;
    fs::create_directories(request_.folder, error);
    if (error) fail(request_.folder, ": ", error.message());
    for (const fs::directory_entry& draft : fs::directory_iterator(drafts_.path()))
      if (draft.path().filename().string().find(".onnx") != std::string::npos)
        writeFileAtomically(fs::path(request_.folder) / draft.path().filename(),
                            MappedFile::open(draft.path())->bytes());
  }

  const SplitRequest& request_;
  const Progress& progress_;
  SplitReport report_;
  TimelinePtr timeline_;
  ModulePtr whole_;
  std::vector<ModelPart> parts_;
  std::vector<ModulePtr> written_;
  ScratchFolder drafts_;
  std::vector<size_t> randomParts_;
  std::vector<size_t> pinnedParts_;
};

}  // namespace

SplitReport splitModel(const SplitRequest& request, const Progress& progress) {
  if (!request.timeline->can(Can::Export)) fail("only a model can be split, not a dump");
  return Splitter(request, progress).run();
}

std::vector<ModelPart> partsOf(const Module& module, const SplitPlan& plan) {
  const OpGraph graph = OpGraph::ofEntry(module);
  std::vector<Value> cuts;
  for (const std::string& name : plan.tensors) {
    const Value cut = cuts.emplace_back(tensorNamed(module, name));
    const auto reads = [&](const OpGraph::Op& op) {
      return std::ranges::count(op.inputs, cut, &OpGraph::Input::value) > 0;
    };
    if (std::ranges::none_of(graph.ops(), reads))
      fail("no op reads '", name, "', so there is nothing after it to cut off");
  }
  std::vector<ModelPart> parts =
      cutIntoParts(graph, cuts.empty() ? partsAroundData(graph) : partsEndingAt(graph, cuts), cuts);
  if (parts.size() < 2)
    fail(cuts.empty()
             ? "no size in the middle of the model depends on data, so name the tensors to cut at"
             : "a cut there would leave only one part");
  return parts;
}

ModulePtr atLength(const ModelPart& part, int64_t length, const Progress& progress) {
  Pins pins;
  for (const auto& [symbol, meaning] : part.newSymbols)
    if (const Dim size = meaning.withUnknownsAs(length); part.number % 2 == 0 && size.isStatic())
      pins.dims[symbol] = size.value();
  if (pins.empty()) return part.module;
  ModulePtr module = applyPins(part.module, pins);
  if (const auto& faults = module->info().invalidNodes; !faults.empty())
    fail("the layers do not take a length of ", length, ": ", faults.front().message);
  for (const char* name : {"dynamic-to-static", "canonicalize", "dce"})
    module = afterPass(name, module, progress);
  return module;
}

}  // namespace irscope
