#include <QFile>
#include <QTest>

#include <algorithm>

#include "core/compiler/partition/builtin_profiles.h"
#include "core/compiler/partition/prediction.h"
#include "core/session/fixes.h"
#include "core/session/open.h"
#include "core/session/report.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string fixture(const std::string& name) {
  return sourcePath("tests/fixtures/placement/" + name);
}

std::vector<QStringList> rowsOf(const std::string& name) {
  QFile file(QString::fromStdString(fixture(name)));
  if (!file.open(QFile::ReadOnly)) fail("cannot read ", name);
  std::vector<QStringList> rows;
  for (const QString& line : QString(file.readAll()).split('\n', Qt::SkipEmptyParts))
    if (!line.startsWith('#')) rows.push_back(line.split('\t'));
  return rows;
}

Report aimed(const TimelinePtr& model, const TargetPtr& target, const Pins& pins = {}) {
  const TimelinePtr timeline = model->withOptions({.pins = pins, .target = target});
  return placementOf(timeline, timeline->placedStage(), Progress::none());
}

Report aimedCase(const std::string& name, const std::string& target, const Pins& pins = {}) {
  return aimed(openModel(fixture("cases/" + name), {}), loadTarget(target), pins);
}

/// "yes", "no", or "gone" for a node that is placed nowhere.
QString placeOf(const Report& report, const QString& name) {
  const auto isIt = [&](NodeId id) {
    return report.placed.module->node(id).name == name.toStdString();
  };
  for (const Partition& partition : report.placement->partitions)
    if (std::ranges::any_of(partition.nodes, isIt)) return "yes";
  return std::ranges::any_of(report.placement->rejected, isIt, &Rejection::node) ? "no" : "gone";
}

}  // namespace

class ProfilesTest : public QObject {
  Q_OBJECT

 private slots:
  void probesGetTheVendorsAnswers_data() {
    QTest::addColumn<QString>("file");
    for (const char* file : {"ort_mobile.txt", "other_targets.txt", "qnn.txt", "rknn.txt"})
      QTest::newRow(file) << file;
  }

  void probesGetTheVendorsAnswers() {
    QFETCH(QString, file);
    QStringList wrong;
    const std::vector<QStringList> rows = rowsOf(file.toStdString());
    for (const QStringList& row : rows)
      if (placeOf(aimed(modelOfText(row[4].toStdString(), row[3].toInt()),
                        loadTarget(row[0].toStdString())),
                  row[1]) != row[2])
        wrong << row.join(' ');
    QVERIFY(rows.size() > 20);
    QVERIFY2(wrong.isEmpty(), qPrintable(wrong.join('\n')));
  }

  void modelsGetTheBuildersAnswers() {
    QStringList wrong;
    const std::vector<QStringList> rows = rowsOf("cases/probes.tsv");
    for (const QStringList& row : std::span(rows).subspan(1)) {
      // Its weights would make a large file.
      const TimelinePtr model =
          row[0] != "matmul_vocab.onnx"
              ? openModel(fixture("cases/" + row[0].toStdString()), {})
              : modelOfText(
                    R"((float[1,4] x) => (float[1,32000] y) <int64[2] s = {4, 32000}> { w = ConstantOfShape(s) y = MatMul(x, w) })",
                    17);
      if (placeOf(aimed(model, loadTarget(row[1].toStdString())), row[2]) != row[3])
        wrong << row.join(' ');
    }
    QVERIFY(rows.size() > 90);
    QVERIFY2(wrong.isEmpty(), qPrintable(wrong.join('\n')));
  }

  void onnxRuntimeGroupsOpsThatShareNoEdge() {
    QCOMPARE(aimedCase("three_heads.onnx", "nnapi").placement->partitions.size(), 1);
  }

  void openSizesSplitCoreMl() {
    for (const char* target : {"coreml-nn", "coreml-mlprogram"}) {
      const Report open = aimedCase("resize_open_sizes.onnx", target);
      QCOMPARE(open.placement->partitions.size(), 6);
      const TimelinePtr pinned = applyFix(open.placed.timeline, "pin-dims");
      QCOMPARE(pinned->placement(pinned->placedStage(), Progress::none())->partitions.size(), 1);
    }
  }

  void aVectorIndexMendsAScalarGather() {
    const Report scalar = aimedCase("coreml_scalar_gather.onnx", "coreml-mlprogram");
    QCOMPARE(scalar.placement->rejected.size(), 1);
    const TimelinePtr fixed = applyFix(scalar.placed.timeline, "exact");
    QCOMPARE(fixed->options().fixes, std::vector<std::string>{"vector-gather"});
    QVERIFY(fixed->placement(fixed->placedStage(), Progress::none())->rejected.empty());
  }

  void ourPassesHideNothing() {
    QCOMPARE(placeOf(aimedCase("trt_int32_bias.onnx", "tensorrt"), "bias"), "no");
    QCOMPARE(placeOf(aimedCase("layernorm.onnx", "nnapi"), "y"), "no");
  }

  void onnxRuntimeFollowsNoComputedSizes() {
    // The Slice is static, but its end is computed from a shape that is not.
    const Report report = aimed(
        modelOfText(R"((float[n,4] x, float[8] u) => (y) <int64[1] zero = {0}, int64[1] one = {1}> {
      s = Shape(x) end = Gather(s, one) part = Slice(u, zero, end) a = Relu(part) y = ReduceSum(a) })",
                    17),
        loadTarget("qnn-htp"));
    QCOMPARE(placeOf(report, "a"), "no");
  }

  /// As QNN 2.7.0 places these.
  void onnxRuntimeLosesAndRegainsShapes() {
    const auto onQnn = [](const std::string& text, int opset, const char* node) {
      return placeOf(aimed(modelOfText(text, opset), loadTarget("qnn-htp")), node);
    };
    const std::string compared =
        "(float[2,4] x, float[2,4] z) => (y) { a = GreaterOrEqual(x, z) b = Not(a) y = Where(b, x, "
        "z) }";
    QCOMPARE(onQnn(compared, 15, "b"), "no");
    QCOMPARE(onQnn(compared, 16, "b"), "yes");
    const std::string broadcast =
        R"((float[n,4] x, float[8] u, float[4] v) => (y) <int64[1] zero = {0}, int64[1] one = {1}> {
      s = Shape(x) end = Gather(s, one) part = Slice(u, zero, end) sum = Add(part, v) y = Relu(sum) })";
    QCOMPARE(onQnn(broadcast, 17, "y"), "yes");
  }

  void anInitializerThatIsAnInputIsNoConstant() {
    const TimelinePtr model = modelOfText(
        R"((float[1,1,4,4] x, float[1,1,1,1] w) => (y) <float[1,1,1,1] w = {2}> { y = Conv(x, w) })",
        17);
    const Report before = aimed(model, loadTarget("nnapi"));
    QCOMPARE(placeOf(before, "y"), "no");
    QCOMPARE(applyFix(before.placed.timeline, "exact")->options().fixes,
             std::vector<std::string>{"constant-initializers"});
  }

  void allTargetsSayWhatEachDoes() {
    for (const char* name :
         {"samples/detector.onnx", "tests/fixtures/placement/cases/layernorm.onnx"}) {
      const TimelinePtr model = openModel(sourcePath(name), {});
      for (const auto& [target, outlook] : outlooksFor(*model, std::nullopt, Progress::none())) {
        const Partitioning alone = *aimed(model, target).placement;
        QCOMPARE(outlook.partitions.size(), alone.partitions.size());
        QCOMPARE(outlook.offloadedOps, alone.offloadedOps);
      }
    }
  }

  void onlyTheProfilesWithACompilerHaveAScore() {
    for (const BuiltinProfile& profile : builtinProfiles())
      QCOMPARE(loadTarget(std::string(profile.name))->score.has_value(),
               profile.name == "qnn-htp" || profile.name == "rknn-rk3588" ||
                   profile.name == "ethos-u55");
  }

  void theSecondFrozenProfileOpensWhole() {
    const TargetPtr target = loadTarget(sourcePath("tests/fixtures/formats/profile_2.toml"));
    QCOMPARE(target->standing(), "a compiler 1.0 placed 97.5% of 200 ops in 2 models alike");
    const Report report = aimed(
        modelOfText(R"((float[n,4] x, int8[2,4] q) => (a, y, c, d) <float s = {0.5}, int8 z = {0}> {
      i = Identity(x) a = Relu(i) real = DequantizeLinear(q, s, z) b = Abs(real) y = QuantizeLinear(b, s, z)
      c = Softmax<axis = 1>(x) d = Softmax(x) })",
                    17),
        target);
    QStringList places;
    for (const char* node : {"i", "a", "real", "b", "y", "c", "d"}) places << placeOf(report, node);
    QCOMPARE(places.join(' '), "gone no yes yes yes yes no");
    QCOMPARE(report.placement->partitions.size(), 1);
  }
};

QTEST_GUILESS_MAIN(ProfilesTest)
#include "profiles_test.moc"
