#include <QTest>

#include "core/support/text.h"
#include "tests/core/compiler/passes/equivalence.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// The constants that the graphs below choose from.
constexpr const char* kConstants = R"(<
  float[2,2,1,3] w = {1,-2,3,4,5,-6,0.7,0.8,-0.9,1,2,3}, float[2,1,1,2] wt = {1,-2,3,0.5},
  float[2] p = {0.5,2}, float[2] q = {-1,3}, float[2,1,1] pc = {0.5,-2}, float[4] row = {1,2,-3,4},
  float[4,2] m = {1,2,3,4,-5,6,7,-8}, float one = {1}, float[4] twice = {1,1,2,2},
  int64[8] ring = {0,0,1,1,0,0,1,1}, int64[1] i0 = {0}, int64[1] i1 = {1}, int64[1] i2 = {2},
  int64[1] i3 = {3}, int64[1] far = {99}, int64[2] hw = {2,3}, int64[2] rows = {-1,4}, bool yes = {1}>)";

void addColumns() {
  QTest::addColumn<QString>("body");
  QTest::addColumn<QString>("ops");
}

void add(const char* name, const char* body, const char* ops) {
  QTest::newRow(name) << body << ops;
}

/// The current row's graph must become its ops, and still give ONNX Runtime's outputs.
void checkRow(const PipelineOptions& options, double tolerance = 1e-5) {
  QFETCH(QString, body);
  QFETCH(QString, ops);
  const TimelinePtr timeline =
      modelOfText(cat("(float[1,2,6,4] x) => (y) ", kConstants, '{', body.toStdString(), '}'))
          ->withOptions(options);
  const StagePtr stage = stageNamed(timeline);
  QCOMPARE(stage->error, "");
  QCOMPARE(opsOf(stage->module), ops);
  const Original original(timeline);
  QCOMPARE(original.faultOf(stage->module, tolerance), "");
  QCOMPARE(original.faultOn(engineNamed("reference"), stage->module, tolerance), "");
}

}  // namespace

/// Each rule on the smallest graph that shows it.
class RewritesTest : public QObject {
  Q_OBJECT

 private slots:
  void defaultPasses_data() {
    addColumns();
    add("identities",
        "a = Identity(x) b = Mul(one, a) c = Pow(b, one) d = Neg(c) e = Neg(d) y = Relu(e)",
        "Relu");
    add("transposes", "a = Transpose<perm=[0,2,3,1]>(x) y = Transpose<perm=[0,2,3,1]>(a)",
        "Transpose");
    add("transposes around Relu",
        "a = Transpose<perm=[0,2,3,1]>(x) b = Relu(a) y = Transpose<perm=[0,3,1,2]>(b)", "Relu");
    add("views", "a = Flatten(x) b = Unsqueeze(a, i0) y = Reshape(b, rows)", "Reshape");
    add("slices of one axis", "a = Slice(x, i1, far, i2, i2) y = Slice(a, i1, far, i2)", "Slice");
    add("slice of concat", "a = Relu(x) b = Concat<axis=1>(x, a) y = Slice(b, i2, far, i1)",
        "Relu");
    add("concats", "a = Concat<axis=1>(x, x) y = Concat<axis=-3>(a, x)", "Concat");
    add("exact casts", "a = Cast<to=11>(x) b = Cast<to=1>(a) y = Relu(b)", "Relu");
    add("rounding casts", "a = Cast<to=6>(x) y = Cast<to=1>(a)", "Cast Cast");
    add("shape arithmetic",
        "s = Shape(x) n = Gather(s, i1) k = Mul(n, i3) e = Neg(i1) t = Concat<axis=0>(k, e) y = "
        "Reshape(x, t)",
        "Reshape");
    add("constant If",
        "y = If(yes) <then_branch = t () => (a) { a = Neg(x) }, else_branch = e () => (b) { b = "
        "Abs(x) }>",
        "Neg");
    add("cse and dce", "a = Relu(x) b = Relu(x) c = Exp(x) y = Add(a, b)", "Relu Add");
    add("pad into conv", "a = Pad(x, ring) y = Conv(a, w)", "Conv");
    add("pad of ones", "a = Pad(x, ring, one) y = Conv(a, w)", "Pad Conv");
    add("pad into average", "a = Pad(x, ring) y = AveragePool<kernel_shape=[2,2]>(a)",
        "AveragePool");
    add("pad before max", "a = Pad(x, ring) y = MaxPool<kernel_shape=[2,2]>(a)", "Pad MaxPool");
    add("scale and bias", "a = Conv(x, w) b = Mul(a, pc) y = Add(pc, b)", "Conv");
    add("batchnorm", "a = Conv(x, w, q) y = BatchNormalization(a, q, p, q, p)", "Conv");
    add("batchnorm, transposed",
        "a = ConvTranspose<group=2>(x, wt) y = BatchNormalization(a, q, p, q, p)", "ConvTranspose");
    add("batchnorm alone", "y = BatchNormalization(x, q, p, q, p)", "Mul Add");
    add("gemm", "a = Reshape(x, rows) b = MatMul(a, m) y = Add(b, q)", "Reshape Gemm");
    add("composites stay", "a = Gelu(x) y = LayerNormalization(a, row)", "Gelu LayerNormalization");
  }
  void defaultPasses() { checkRow({}); }

  void decomposition_data() {
    addColumns();
    add("kept", "y = BatchNormalization(x, q, p, q, p)", "BatchNormalization");
    add("parts unsupported", "y = Mish(x)", "Mish");
    add("hardswish", "y = HardSwish(x)", "HardSigmoid Mul");
    add("gelu", "y = Gelu(x)", "Mul Erf Mul Add Mul");
    add("tanh gelu", "y = Gelu<approximate=\"tanh\">(x)", "Mul Mul Mul Add Mul Tanh Mul Add Mul");
    add("layernorm", "y = LayerNormalization<axis=2>(x, row, row)",
        "ReduceMean Sub Mul ReduceMean Add Sqrt Div Mul Add");
    add("instancenorm", "y = InstanceNormalization(x, p, q)",
        "ReduceMean Sub Mul ReduceMean Add Sqrt Div Mul Add");
  }
  void decomposition() {
    checkRow({.target = parseTarget(R"(format = 1
      name = "plain"
      [[rule]]
      ops = ["BatchNormalization", "Add", "Sub", "Mul", "Div", "Sqrt", "ReduceMean", "Erf", "Tanh", "HardSigmoid"])",
                                    "plain.toml")});
  }

  void layout_data() {
    addColumns();
    add("chain", "a = Conv(x, w) b = Relu(a) c = PRelu(b, pc) y = MaxPool<kernel_shape=[2,2]>(c)",
        "Transpose Conv Relu PRelu MaxPool Transpose");
    add("residual", "a = Conv<pads=[0,1,0,1]>(x, w) b = Add(a, x) y = Concat<axis=1>(b, x)",
        "Transpose Conv Add Concat Transpose");
    add("bounds",
        "a = Conv(x, w) b = Pad<mode=\"edge\">(a, ring) c = Slice(b, i1, far, i3) y = Resize(c, "
        "\"\", twice)",
        "Transpose Conv Pad Slice Resize Transpose");
    add("axes",
        "a = Conv(x, w) b, c = Split<axis=1, num_outputs=2>(a) d = Softmax(b) y = Mul(d, c)",
        "Transpose Conv Split Softmax Mul Transpose");
    add("pooled head", "a = Conv(x, w) b = GlobalAveragePool(a) y = Flatten(b)",
        "Transpose Conv GlobalAveragePool Reshape");
    add("reduced head", "a = Conv(x, w) y = ReduceMean<keepdims=0>(a, hw)",
        "Transpose Conv ReduceMean");
    add("already NHWC",
        "a = Transpose<perm=[0,3,1,2]>(x) b = MaxPool<kernel_shape=[2,2]>(a) y = "
        "Transpose<perm=[0,2,3,1]>(b)",
        "MaxPool");
    add("no image op", "a = Relu(x) y = Softmax(a)", "Relu Softmax");
  }
  void layout() { checkRow({.channelsLast = true}); }

  void precision_data() {
    addColumns();
    add("casts at the borders", "a = Conv(x, w) b = Relu(a) y = Resize(b, \"\", twice)",
        "Cast Conv Relu Resize Cast");
    add("kept op", "a = Relu(x) b = Exp(a) y = Neg(b)", "Cast Relu Cast Exp Cast Neg Cast");
    add("kept node", "kept = Relu(x) b = Exp(kept) y = Neg(b)", "Relu Exp Cast Neg Cast");
    add("no such type", "a = Relu(x) b, s, z = DynamicQuantizeLinear(a) y = Mul(a, s)",
        "Cast Relu Cast DynamicQuantizeLinear Cast Mul Cast");
  }
  void precision() {
    checkRow({.precision = DType::F16, .keptInF32 = {"Exp", "kept"}}, 4 * 0x1p-11);
  }

  void sizesAreNotLowered() {
    const TimelinePtr timeline = modelOfText(R"((float[n] x) => (y) <float half = {0.5}> {
      s = Shape(x) f = Cast<to=1>(s) h = Mul(f, half) k = Cast<to=7>(h) z = Sub(k, k) y = Slice(x, z, k) })");
    const Original original(timeline, {{"x", Tensor(DType::F32, {4099})}});
    QCOMPARE(
        original.faultOf(stageNamed(timeline->withOptions({.precision = DType::BF16}))->module),
        "");
  }

  void fixes_data() {
    addColumns();
    QTest::addColumn<QString>("fix");
    QTest::newRow("max pool") << "y = MaxPool<kernel_shape=[9,9], pads=[4,4,4,4]>(x)"
                              << "MaxPool MaxPool" << "split-maxpool";
    QTest::newRow("reflect") << "y = Pad<mode=\"reflect\">(x, ring)"
                             << "Slice Slice Concat Slice Slice Concat" << "pad-as-concat";
    QTest::newRow("matmul") << "a = Reshape(x, rows) y = Gemm<alpha=2.0>(a, m, q)"
                            << "Reshape Reshape Conv Reshape" << "matmul-as-conv";
  }
  void fixes() {
    QFETCH(QString, fix);
    checkRow({.fixes = {fix.toStdString()}});
  }
};

QTEST_GUILESS_MAIN(RewritesTest)
#include "rewrites_test.moc"
