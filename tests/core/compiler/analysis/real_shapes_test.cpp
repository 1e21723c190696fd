#include <QTest>

#include "core/compiler/ir/schedule.h"
#include "core/runtime/comparison/comparison.h"
#include "core/runtime/inputs/inputs.h"
#include "core/session/open.h"
#include "core/support/text.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

using Sizes = std::map<std::string, int64_t>;

Dims atSizes(const Dims& dims, const Sizes& sizes) {
  Dims result;
  for (const Dim& dim : dims) {
    result.push_back(
        dim.substitute([&](const std::string& symbol) { return Dim(sizes.at(symbol)); }));
  }
  return result;
}

/// Whether inference told the truth; a `?` claims nothing.
bool describes(const Type& type, const Sizes& sizes, const Tensor& tensor) {
  if (type.dtype != DType::Unknown && type.dtype != tensor.dtype()) return false;
  return !type.dims ||
         std::ranges::equal(atSizes(*type.dims, sizes), tensor.shape(), [](Dim dim, int64_t real) {
           return dim.hasUnknown() || dim == Dim(real);
         });
}

}  // namespace

/// Symbolic inference against the shapes that ONNX Runtime computes.
class RealShapesTest : public QObject {
  Q_OBJECT

 private slots:
  void inferredShapesAreTheRealOnes_data() {
    QTest::addColumn<QString>("path");
    QTest::addColumn<Sizes>("sizes");
    const auto add = [](const std::string& path, const std::vector<std::string>& symbols,
                        const std::vector<Shape>& trials) {
      for (const Shape& trial : trials) {
        Sizes sizes;
        for (size_t i = 0; i < symbols.size(); ++i) sizes[symbols[i]] = trial[i];
        QTest::newRow(cat(path.substr(path.rfind('/') + 1), toString(trial)).c_str())
            << QString::fromStdString(path) << sizes;
      }
    };
    add(sourcePath("samples/classifier.onnx"), {"batch"}, {{1}, {3}});
    const auto model = [](const char* name) { return corpusPath(cat("models/", name, ".onnx")); };
    add(model("bert_toy"), {"batch", "max_seq_len_in_batch"}, {{1, 1}, {2, 7}, {3, 32}});
    add(model("gpt2_past"), {"batch_size", "seq_len"}, {{1, 1}, {2, 5}, {3, 7}});
    add(model("ppocr_v3_det"),
        {"p2o.DynamicDimension.0", "p2o.DynamicDimension.1", "p2o.DynamicDimension.2"},
        {{1, 32, 32}, {2, 64, 96}, {1, 127, 63}});
    add(model("yunet_n_dynamic"), {"batch", "height", "width"},
        {{1, 32, 32}, {2, 64, 96}, {1, 97, 63}});
    add(model("deimv2_atto"), {"N", "unk__383"}, {{1, 1}, {2, 2}, {2, 1}});
    add(model("gtcrn_stream"), {}, {{}});
    add(model("basic_pitch_nmp"), {"unk__749"}, {{1}, {2}});
  }

  void inferredShapesAreTheRealOnes() {
    QFETCH(QString, path);
    QFETCH(Sizes, sizes);
    REQUIRE_FILE(path);
    const TimelinePtr timeline = openTimeline({path.toStdString()}, {});
    const ModulePtr module =
        timeline->stage(timeline->findStage("infer-shapes"), Progress::none())->module;
    std::map<std::string, Type> types;
    Observer observer;
    for (const Step& step : scheduleOf(*module, FusedGroups::Expand).steps) {
      for (const Value value : step.results) {
        types[module->name(value)] = module->type(value);
        observer.watched.insert(module->name(value));
      }
    }

    size_t seen = 0;
    std::string wrong;
    observer.onTensor = [&](const std::string& name, const Tensor& tensor) {
      ++seen;
      if (wrong.empty() && !describes(types.at(name), sizes, tensor)) {
        wrong = cat(name, " is ", nameOf(tensor.dtype()), toString(tensor.shape()), ", not ",
                    types.at(name).toString());
      }
    };
    const ModulePtr pinned =
        timeline->withOptions({.pins = {.dims = sizes}})->stage(0, Progress::none())->module;
    const auto engine = makeEngine(RunSpec{timeline, 0, engineNamed("ort")}, {.threads = 1});
    engine->start(completeInputs(*pinned, {}, 0).tensors, observer);
    while (engine->advance(Progress::none())) continue;
    QCOMPARE(QString::fromStdString(wrong), "");
    QCOMPARE(seen, types.size());
  }
};

QTEST_GUILESS_MAIN(RealShapesTest)
#include "real_shapes_test.moc"
