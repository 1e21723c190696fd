#include <QTest>

#include <algorithm>
#include <numeric>
#include <random>

#include "core/support/text.h"
#include "tests/core/compiler/passes/equivalence.h"
#include "tests/support/models.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// An initializer of distinct values.
std::string weights(const std::string& name, const Shape& shape) {
  std::vector<double> values(elementCount(shape));
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i * 7 % 11) / 4 - 1;
  return cat("float", toString(shape), ' ', name, " = {", join(values, ","), '}');
}

ModulePtr fixed(const TimelinePtr& model, const std::string& fix) {
  return stageNamed(model->withOptions({.fixes = {fix}}))->module;
}

}  // namespace

class TargetFixesTest : public QObject {
  Q_OBJECT

 private slots:
  void aFixKeepsTheOutputs_data() {
    QTest::addColumn<QString>("fix");
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("ops");
    const auto row = [](const char* name, const char* fix, const std::string& graph,
                        const char* ops) {
      QTest::newRow(name) << fix << QString::fromStdString(graph) << ops;
    };
    row("conv1d", "conv1d-as-conv2d",
        cat("(float[n,2,9] x) => (y) <", weights("w", {3, 2, 3}),
            "> { a = Conv<pads=[2,1], strides=[2], dilations=[2]>(x, w) y = "
            "MaxPool<kernel_shape=[2]>(a) }"),
        "Unsqueeze Conv MaxPool Squeeze");
    row("convtranspose1d", "conv1d-as-conv2d",
        cat("(float[1,2,5] x) => (y) <", weights("w", {2, 3, 3}),
            "> { y = ConvTranspose<strides=[2], output_padding=[1]>(x, w) }"),
        "Unsqueeze ConvTranspose Squeeze");
    row("dilated, grouped", "undilate-convtranspose",
        cat("(float[1,4,7,5] x) => (y) <", weights("w", {4, 3, 3, 2}), ", ", weights("b", {6}),
            "> { y = ConvTranspose<dilations=[3,2], group=2, pads=[1,0,4,2]>(x, w, b) }"),
        "Conv");
    row("dilated, strided", "undilate-convtranspose",
        cat("(float[1,2,4,4] x) => (y) <", weights("w", {2, 2, 2, 3}),
            "> { y = ConvTranspose<dilations=[2,3], strides=[2,1]>(x, w) }"),
        "ConvTranspose");
    row("gather", "vector-gather",
        "(float[2,1,3] x) => (y) <int64 i = {-1}> { y = Gather<axis=-1>(x, i) }", "Gather Squeeze");
    row("head", "transpose-before-concat",
        "(float[2,3,4,2] a, float[2,3,2,2] b) => (y) <int64[3] s = {2,3,-1}> { p = Reshape(a, s) q "
        "= Reshape(b, s) c = Concat<axis=-1>(p, q) y = Transpose<perm=[0,2,1]>(c) }",
        "Transpose Reshape Transpose Reshape Concat");
    row("pad", "pad-as-channel-concat",
        "(float[1,2,4,3] x) => (y) <int64[8] p = {0,0,0,1,0,0,0,1}> { y = Pad<mode=\"reflect\">(x, "
        "p) }",
        "Transpose Slice Slice Concat Transpose");
    row("int64", "narrow-int64",
        cat("(float[3,4] x) => (y) <int64 one = {1}, int64 two = {2}, ", weights("t", {30, 2}),
            "> { i = ArgMax<axis=1>(x) j = Mul(i, two) k = Add(j, one) y = Gather(t, k) }"),
        "ArgMax Cast Mul Add Gather");
    row("int64 too large", "narrow-int64",
        "(float[3,4] x) => (y) <int64 far = {2147483647}> { i = ArgMax<axis=1>(x) k = Add(i, far) "
        "y = Cast<to=11>(k) }",
        "ArgMax Add Cast");
    row("softmax", "split-softmax", "(float[1,5,2,3000] x) => (y) { y = Softmax(x) }",
        "Slice Softmax Slice Softmax Slice Softmax Concat");
    row("reduction", "write-out-reductions", "(float[3,4] x) => (y) { y = ReduceL1(x) }",
        "Abs ReduceSum");
    row("activation", "write-out-activations", "(float[3,4] x) => (y) { y = HardSwish(x) }",
        "HardSigmoid Mul");
  }

  void aFixKeepsTheOutputs() {
    QFETCH(QString, fix);
    QFETCH(QString, graph);
    QFETCH(QString, ops);
    const TimelinePtr model = modelOfText(graph.toStdString());
    const ModulePtr module = fixed(model, fix.toStdString());
    QCOMPARE(opsOf(module), ops);
    QCOMPARE(Original(model).faultOf(module), "");
  }

  void compositesAreWrittenOut() {
    const TimelinePtr model = modelOfText(
        cat("(float[1,4,3,8] q, float[1,2,5,8] k, float[1,2,5,8] v) => (y) <", weights("g", {8}),
            "> { a = Attention<is_causal=1>(q, k, v) y = RMSNormalization(a, g) }"),
        23);
    const ModulePtr module =
        stageNamed(model->withOptions({.fixes = {"write-out-attention", "write-out-norms"}}))
            ->module;
    for (const char* gone : {"Attention", "RMSNormalization", "Shape"})
      QVERIFY2(!opsOf(module).contains(gone), qPrintable(opsOf(module)));
    QCOMPARE(Original(model).faultOf(module), "");
  }

  void foldedRanksKeepTheOutputs() {
    std::mt19937 random(16);
    for (int trial = 0; trial < 40; ++trial) {
      Shape shape(5 + random() % 2);
      Shape other;
      for (int64_t& size : shape) {
        size = static_cast<int64_t>(1 + random() % 3);
        other.push_back(random() % 2 == 0 ? size : 1);
      }
      Shape order(shape.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::shuffle(order, random);
      const int64_t axis = static_cast<int64_t>(random() % (2 * shape.size())) - std::ssize(shape);
      const std::vector<std::string> bodies{cat("y = Transpose<perm=", toString(order), ">(a)"),
                                            cat("y = Softmax<axis=", axis, ">(a)"),
                                            cat("y = Concat<axis=", axis, ">(a, x)"),
                                            cat("y = Gather<axis=", axis, ">(a, picks)"),
                                            "y = ReduceMean<keepdims=0>(a, axis)",
                                            "y = Slice(a, start, end, axis)",
                                            "y = Where(mask, a, u)",
                                            "y = Clip(a, low)"};
      const std::string graph =
          cat("(float", toString(shape), " x, float", toString(other),
              " u) => (y) <int64[1] axis = {", axis,
              "}, int64[2,1] picks = {0, -1}, int64[1] start = {0}, int64[1] end = {1}, float low "
              "= {0.1}> { a = Sub(x, u) mask = Less(u, low) ",
              bodies[trial % bodies.size()], " }");
      const TimelinePtr model = modelOfText(graph);
      const ModulePtr module = fixed(model, "fold-ranks");
      QVERIFY2(Original(model).faultOf(module).isEmpty(), graph.c_str());
      for (const Node* node : module->allNodes())
        if (node->is("Softmax") || node->is("Concat") || node->is("Gather") || node->is("Slice") ||
            node->is("Clip"))
          QVERIFY2(module->dims(node->result())->size() <= 3, graph.c_str());
    }
  }
};

QTEST_GUILESS_MAIN(TargetFixesTest)
#include "target_fixes_test.moc"
