#include <QTemporaryDir>
#include <QTest>

#include <cmath>

#include "core/runtime/formats/tensor_files.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// A name without an extension is a model's.
QString fixture(const QString& name) {
  return QString::fromStdString(sourcePath("tests/fixtures/verdicts/")) + name +
         (name.contains('.') ? "" : ".onnx");
}

QJsonObject compare(const QString& model, const QStringList& rest) {
  return runProgram(QStringList{"compare", fixture(model), "--threads=1", "--json"} + rest).json;
}

QJsonObject compareWith(const QString& model, const QString& reference) {
  return compare(model, {fixture(reference)});
}

QJsonValue tensorNamed(const QJsonObject& report, const QString& name) {
  for (const auto& tensor : report["tensors"].toArray()) {
    if (tensor.toObject()["name"] == name) return tensor;
  }
  return {};
}

bool says(const QJsonObject& report, const QString& words) {
  return (QStringList{report["summary"].toString()} + report["findings"].toVariant().toStringList())
      .join(' ')
      .contains(words);
}

}  // namespace

/// Small models in the shape of public bug reports, through the command line.
class VerdictCasesTest : public QObject {
  Q_OBJECT

  Tensor outputOf(const QString& model, const QString& inputs, const QString& engine) const {
    const QString path = folder_.filePath(model + engine + ".npz");
    runProgram({"run", fixture(model), "--inputs", inputs, "--engine", engine, "--output", path});
    return readTensor(path.toStdString());
  }

  QTemporaryDir folder_;

 private slots:
  void theGuiltyNodeIsNamed_data() {
    QTest::addColumn<QString>("model");
    QTest::addColumn<QString>("reference");
    QTest::addColumn<QString>("node");
    QTest::newRow("a wrong sign under a mask")
        << "additive_mask_bad" << "additive_mask" << "masking";
    QTest::newRow("a gain after a quantiser") << "gain_bad" << "gain" << "head";
    QTest::newRow("a lost epsilon") << "epsilon_lost_bad" << "epsilon_lost" << "norm";
    QTest::newRow("a mask that is ignored") << "mask_ignored" << "mask_ref" << "y";
    QTest::newRow("a wrong branch") << "branch_wrong" << "branch_ref" << "q";
    QTest::newRow("a saturated bias") << "bias_clipped_int8" << "bias_clipped_f32" << "c";
  }

  void theGuiltyNodeIsNamed() {
    QFETCH(QString, model);
    QFETCH(QString, reference);
    QFETCH(QString, node);
    const ProgramResult result =
        runProgram({"compare", fixture(model), fixture(reference), "--json"});
    QCOMPARE(result.exitCode, 1);
    QCOMPARE(result.json["verdict"], "mismatch");
    QCOMPARE(result.json["match"], false);
    QCOMPARE(result.json["first_divergence"]["node"], node);
    QCOMPARE(result.json["first_divergence"]["located"], true);
    for (const QString& healthy : {model, reference}) {
      QCOMPARE(compareWith(healthy, healthy)["verdict"], "match");
    }
  }

  void theGainIsMeasured() {
    const QJsonObject report = compareWith("gain_bad", "gain");
    const QJsonValue head = tensorNamed(report, report["first_divergence"]["tensor"].toString());
    QCOMPARE_LT(std::abs(head["local"]["relative_error"].toDouble() - 0.04), 1e-6);
  }

  void aLostEpsilonGivesNanOnZeros() {
    const QJsonObject report =
        compare("epsilon_lost_bad", {fixture("epsilon_lost"), "--trials=zero"});
    QCOMPARE(report["verdict"], "mismatch");
    QCOMPARE(tensorNamed(report, "y")["nan"], 64);
    QCOMPARE(tensorNamed(report, "y")["reference_nan"], 0);
  }

  void theWrongBranchIsNamed() {
    const QJsonObject report = compareWith("branch_wrong", "branch_ref");
    QCOMPARE(report["first_divergence"]["within"][0]["region"], "else_branch");
  }

  void nanOnBothSidesShowsNothing() {
    const QJsonObject report = compareWith("all_nan_a", "all_nan_b");
    QCOMPARE(report["verdict"], "inconclusive");
    QCOMPARE(report["match"], false);
    QVERIFY(says(report, "Log '"));
  }

  void anOutputWithoutAPartnerIsNoMatch() {
    const QJsonObject report = compareWith("output_extra_softmax", "output_ref");
    QCOMPARE(report["verdict"], "mismatch");
  }

  void ourFoldingHidesNoDumpedTensor() {
    for (const QStringList& stage : {QStringList{}, {"--stage=dce"}}) {
      const QJsonObject report =
          compare("conv_bn", QStringList{"--against", fixture("conv_bn_dump.npz")} + stage);
      QCOMPARE(report["verdict"], "mismatch");
      QCOMPARE(report["first_divergence"]["tensor"], "conv");
      QCOMPARE_LT(std::abs(tensorNamed(report, "conv")["relative_error"].toDouble() - 0.98), 1e-5);
    }
  }

  void aFailureOnNoDetectionsIsAFinding() {
    const QJsonObject report = compare("no_detections", {});
    QCOMPARE(report["match"], false);
    QVERIFY(report["failures"][0]["message"].toString().contains("'y'"));
    QVERIFY(says(report, "NonZero"));
  }

  void aRoundedPositionIsAmplifiedByItsCosine() {
    const QStringList options{"--precision=fp16", "--inputs", fixture("rope_positions.npz")};
    const QJsonObject report = compare("rope_positions", options);
    QCOMPARE(report["verdict"], "imprecise");
    QCOMPARE(report["amplifier"]["source"], "t");
    QCOMPARE(report["amplifier"]["op"], "Cos");
    QCOMPARE(report["fix"]["keep_fp32"], QJsonArray({"t", "angle", "cos"}));
    QCOMPARE(report["fix"]["verified"], true);
    QCOMPARE(compare("rope_positions", options + QStringList{"--keep-fp32=t,angle,cos"})["match"],
             true);
    QCOMPARE(compare("rope_positions", {"--precision=fp16"})["trial"], "far");
  }

  void aMasksSentinelOverflowsAndIsCured() {
    const QJsonObject report = compareWith("mask_sentinel_f16", "mask_sentinel");
    QCOMPARE(report["verdict"], "mismatch");
    QCOMPARE(report["first_non_finite"]["node"], "bias_h");
    QVERIFY(says(report, "the constant 'lowest'"));
    QCOMPARE(report["fix"]["keep_fp32"], QJsonArray({"bias", "masked", "y"}));
    QCOMPARE(report["fix"]["verified"], true);
  }

  void aSaturatedBiasIsExplained() {
    const QJsonObject report = compareWith("bias_clipped_int8", "bias_clipped_f32");
    QVERIFY(says(report, "saturated") && says(report, "holds 0.06"));
    QCOMPARE(report["constants"][0]["operand"], 2);
  }

  void fourBitWeightsAreNoFault() {
    const QJsonObject report = compareWith("int4_by_ort", "int4_f32");
    QCOMPARE(report["verdict"], "imprecise");
    QVERIFY(!report["constants"].toArray().isEmpty());
    for (const auto& tensor : report["tensors"].toArray())
      QCOMPARE(tensor.toObject()["fault"], false);
  }

  void onnxRuntimeCanBeTheWrongSide() {
    const QJsonObject report = compare("avgpool_end_pads", {"--against=ort"});
    QCOMPARE(report["verdict"], "mismatch");
    QCOMPARE(report["first_divergence"]["wrong_side"], "reference");
    QVERIFY(says(report, "ONNX Runtime 1.24.2 computes AveragePool"));

    const QString ones = folder_.filePath("ones.npy");
    writeTensors(ones.toStdString(),
                 {{"", Tensor::fromInts(DType::F32, {1, 1, 2, 2}, Shape{1, 1, 1, 1})}});
    QCOMPARE(outputOf("avgpool_end_pads", ones, "compiled").toDoubles(),
             (std::vector{1.0, 0.5, 0.5, 0.25}));
  }

  void theMaximumOfInfinitiesIsInfinite() {
    for (const char* engine : {"compiled", "reference"}) {
      QCOMPARE(outputOf("maxpool_inf", fixture("maxpool_inf.npz"), engine).at(0), -INFINITY);
    }
  }
};

QTEST_GUILESS_MAIN(VerdictCasesTest)
#include "verdict_cases_test.moc"
