#include "tests/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <set>

#include "core/compiler/analysis/inference.h"
#include "core/compiler/analysis/memory.h"
#include "core/compiler/ir/printer.h"
#include "core/compiler/ir/weights.h"
#include "core/compiler/ops/infer_context.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/partition/observation.h"
#include "core/compiler/partition/prediction.h"
#include "core/compiler/sources/onnx/export.h"
#include "core/compiler/sources/onnx/import.h"
#include "core/compiler/sources/pt2/reader.h"
#include "core/compiler/sources/reports/report_graph.h"
#include "core/compiler/sources/reports/reports.h"
#include "core/compiler/sources/tflite/reader.h"
#include "core/compiler/timeline/op_history.h"
#include "core/platform/files.h"
#include "core/runtime/formats/npy.h"
#include "core/runtime/formats/polygraphy.h"
#include "core/runtime/formats/tensor_files.h"
#include "core/session/findings.h"
#include "core/session/open.h"
#include "core/session/report.h"
#include "core/session/workspace.h"
#include "core/toolchains/builtin/pipeline_file.h"
#include "core/toolchains/toolchain.h"
#include "tests/fuzz/program_slices.h"
#include "tests/support/paths.h"

namespace irscope::fuzz {
namespace {

using test::sourcePath;

constexpr size_t kLargestSeed = 32 << 10;

const TargetPtr& someProfile() {
  static const TargetPtr profile = loadTarget("vitis-dpu");
  return profile;
}

void readDump(const std::string& input) {
  const Progress& progress = Progress::none();
  const TimelinePtr timeline = openText(input, {.target = someProfile()});
  for (size_t i = 0; i < std::min<size_t>(timeline->size(), 4); ++i) {
    const StagePtr stage = timeline->stage(i, progress);
    timeline->listing(i, progress);
    if (i > 0) timeline->diff(i - 1, i, progress);
    const Report placement = placementOf(timeline, i, progress);
    collectFindings(*timeline, i, &placement);
    analyzeMemory(*stage->module);
    const std::vector<const Node*> nodes = stage->module->allNodes();
    if (const auto op = std::ranges::find_if(nodes, &Node::isOp); op != nodes.end())
      historyOf({timeline, i, stage->module, (*op)->id}, progress);
    timeline->summary(i, progress);
  }
  timeline->count({true, "arith.addf"}, [](size_t, int64_t) {}, progress);
}

bool isSmall(const Type& type) {
  constexpr int64_t kLimit = 1 << 14;
  const auto shape = type.staticShape();
  int64_t room = kLimit;
  for (const int64_t extent : shape.value_or(Shape{})) room /= std::max<int64_t>(extent, 1);
  return !shape || room > 0;
}

/// Small whole numbers serve as data, and as axes, indices and sizes too.
Tensor someTensor(const Type& type, std::mt19937& random) {
  const auto shape = type.staticShape();
  if (!shape || !isSmall(type) || !isNumeric(type.dtype)) return {};
  std::vector<int64_t> values(elementCount(*shape));
  const int64_t lowest = random() % 4 == 0 ? -2 : static_cast<int64_t>(random() % 2);
  for (int64_t& value : values) value = lowest + static_cast<int64_t>(random() % 4);
  return Tensor::fromInts(type.dtype, *shape, values);
}

/// Runs the definitions, as constant folding would. Each must give what its rule promises.
void evaluateOps(const Module& module, std::mt19937 random) {
  std::map<Value, Tensor> values;
  for (const Node* node : module.descendants(*module.entry())) {
    if (holdsData(*node)) values[node->result()] = node->data;
    if (node->role == Role::Argument)
      values[node->result()] = someTensor(node->results[0].type, random);
    if (node->def == nullptr || node->def->evaluate == nullptr) continue;
    std::vector<Tensor> operands;
    std::vector<Type> types(node->operands.size());
    std::vector<const Type*> given;
    for (const Value operand : node->operands) {
      operands.push_back(values[operand]);
      given.push_back(operands.back() ? &(types[given.size()] = Type::of(operands.back()))
                                      : nullptr);
    }
    try {
      const std::vector<Type> promised = InferContext::applyAlone(*node, given);
      if (!std::ranges::all_of(promised, isSmall)) continue;
      for (uint32_t i = 0; const Tensor& result : evaluate(*node, operands)) {
        if (result && (promised[i].staticShape().value_or(result.shape()) != result.shape() ||
                       promised[i].dtype != result.dtype()))
          throw std::logic_error(cat(node->op, " does not give ", promised[i].toString()));
        values[node->result(i++)] = result;
      }
    } catch (const Error&) {
      continue;
    } catch (const Unsupported&) {
      continue;
    }
  }
}

/// In a folder that is not there, so that no external weights are found.
std::string modelPath() { return sourcePath("tests/fuzz/nowhere/model.onnx"); }

/// `variant` chooses the options.
TimelinePtr compileModule(const ModulePtr& imported, size_t variant) {
  const PipelineOptions options{.target = variant % 2 == 0 ? someProfile() : nullptr,
                                .channelsLast = variant % 3 == 0,
                                .precision = variant % 5 == 0 ? DType::F16 : DType::F32};
  TimelinePtr timeline =
      compileModel(std::make_shared<const Model>(imported, modelPath()), options);
  timeline->listing(timeline->lastGraphStage(), Progress::none());
  return timeline;
}

void reportFindings(const TimelinePtr& timeline) {
  reportOn({timeline, timeline->defaultStage()}, Progress::none());
}

void exportLastGraph(const Timeline& timeline) {
  exportOnnx(timeline.stage(timeline.lastGraphStage(), Progress::none())->module);
}

void compileOnnx(const std::string& input) {
  const ModulePtr imported = importOnnxBytes(input, modelPath());
  evaluateOps(*imported, std::mt19937(input.size()));
  const TimelinePtr timeline = compileModule(imported, input.size());
  reportFindings(timeline);
  exportLastGraph(*timeline);
}

template <ModulePtr (*kRead)(const ModelBytes&)>
void compileConverted(const std::string& input) {
  const ModulePtr read = kRead(ModelBytes::holding(input));
  print(*read);
  // Not by its size, which the mutations of a FlatBuffer keep.
  const size_t variant = std::hash<std::string>()(input);
  const TimelinePtr timeline = compileModule(read, variant);
  // The findings compile the model again for each fix that they try, which is most of a run. So
  // they are made for each new mix of ops, and now and then for a known one.
  static std::set<std::pair<bool, std::string>> known;
  const StagePtr stage = timeline->stage(timeline->defaultStage(), Progress::none());
  const std::string ops = join(stage->counts.byOp, " ", [](const auto& op) { return op.first; });
  const bool hasTarget = timeline->options().target != nullptr;
  if (known.emplace(hasTarget, ops).second || variant % 7 == 0) reportFindings(timeline);
  exportLastGraph(*timeline);
}

/// For the readers that take a path.
std::string asFile(const std::string& input) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, input.data(), input.size(), 0) < 0)
    throw std::logic_error("cannot hold the input");
  return cat("/proc/self/fd/", file);
}

void readTensorFile(const std::string& input) {
  const bool isNumpy = input.starts_with("PK") || input.starts_with('\x93');
  for (const auto& [name, tensor] :
       isNumpy ? readTensors(asFile(input)) : NamedTensors{{"", parseOnnxTensor(input)}})
    tensor.toDoubles();
}

void readPolygraphy(const std::string& input) {
  for (const auto& [name, array] : parsePolygraphy(input)) parseNpy(array).toDoubles();
}

void openWorkspace(const std::string& input) { readWorkspace(asFile(input)); }

void applyProfile(const std::string& input) {
  static const ModulePtr model = [] {
    const TimelinePtr timeline = openTimeline({sourcePath("samples/classifier.onnx")}, {});
    return timeline->stage(timeline->defaultStage(), Progress::none())->module;
  }();
  predictPartitions(*model, *parseTarget(input, "profile.toml"));
}

void showReport(const std::string& input) {
  static const ModulePtr model =
      withTypes(importOnnx(sourcePath("tests/fixtures/vendors/rows.onnx")));
  const std::optional<ToolReport> report = reports::parseReport(input);
  if (!report) fail("it is no report");
  observePartitions(*model, *report);
  print(*reports::graphOf(*report).module);
}

void applyPipeline(const std::string& input) {
  static const ModulePtr model = importOnnx(sourcePath("tests/fixtures/cases/pad_maxpool.onnx"));
  const std::string path = sourcePath("tests/fuzz/nowhere/pipeline.toml");
  const PipelineOptions options = parsePipeline(input, path);
  const TimelinePtr timeline =
      compileModel(std::make_shared<const Model>(model, "model.onnx"), options);
  timeline->stage(timeline->lastGraphStage(), Progress::none());
  pipelineText(options, path);
}

using Places = std::vector<std::pair<std::string, std::string>>;

/// Each place is a folder, and what the paths in it must hold.
Target target(std::string name, void (*run)(const std::string&), const Places& places) {
  return {std::move(name), run, [places] {
            std::vector<std::string> seeds;
            for (const auto& [folder, part] : places)
              std::ranges::copy(filesIn(folder, part), std::back_inserter(seeds));
            return seeds;
          }};
}

/// The fixtures are small only as archives: most hold over 40 KB of JSON, with dozens of ops.
std::vector<std::string> programSeeds() {
  std::vector<std::string> seeds;
  for (const std::string& program : filesIn(sourcePath("tests/fixtures/pytorch"), ".pt2"))
    std::ranges::move(slicesOf(program), std::back_inserter(seeds));
  return seeds;
}

Target dumpTarget(std::string name, const std::string& part) {
  return target(std::move(name), readDump,
                {{sourcePath("samples/dumps"), part},
                 {sourcePath("tests/fixtures/dumps"), part},
                 {sourcePath("tests/fixtures/logs"), part == "mlir" ? ".log"
                                                     : part == "fx" ? ".txt"
                                                                    : part}});
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> all{
      dumpTarget("relay", "relay"),
      dumpTarget("tvmscript", "relax"),
      dumpTarget("mlir", "mlir"),
      dumpTarget("llvm", "llvm"),
      dumpTarget("hlo", "hlo"),
      dumpTarget("fx", "fx"),
      dumpTarget("torchscript", "torchscript"),
      target("tflite", compileConverted<tflite::readModel>,
             {{sourcePath("tests/fixtures/litert"), ".tflite"}}),
      {"pt2", compileConverted<pt2::readProgram>, programSeeds},
      target("model", compileOnnx,
             {{sourcePath("tests/fixtures"), ".onnx"},
              {test::onnxTestDataPath("node"), "model.onnx"}}),
      target("tensors", readTensorFile,
             {{sourcePath("tests/fixtures/tensors"), ".np"},
              {test::onnxTestDataPath("node/test_top_k"), ".pb"}}),
      target("polygraphy", readPolygraphy, {{sourcePath("tests/fixtures/tensors"), ".json"}}),
      target("workspace", openWorkspace, {{sourcePath("tests/fixtures/workspaces"), ".irscope"}}),
      target("profile", applyProfile, {{sourcePath("resources/targets"), ".toml"}}),
      target("report", showReport,
             {{sourcePath("tests/fixtures/reports"), "."},
              {sourcePath("tests/fixtures/vendors"), ".json"},
              {sourcePath("tests/fixtures/vendors/recordings/vela"), "log"}}),
      target("pipeline", applyPipeline, {{sourcePath("resources/pipelines"), ".toml"}}),
  };
  return all;
}

bool isAccepted(const Target& target, const std::string& input) {
  try {
    target.run(input);
    return true;
  } catch (const Error&) {
    return false;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

std::vector<std::string> filesIn(const std::string& folder, std::string_view part) {
  std::set<std::string> paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, ignored))
    if (entry.path().native().find(part, folder.size()) != std::string::npos &&
        entry.is_regular_file() && entry.file_size() <= kLargestSeed)
      paths.insert(entry.path());
  std::vector<std::string> contents;
  contents.reserve(paths.size());
  for (const std::string& path : paths) contents.emplace_back(MappedFile::open(path)->bytes());
  return contents;
}

}  // namespace irscope::fuzz
