#include <QTest>

#include <algorithm>

#include "core/compiler/ops/family.h"
#include "core/compiler/ops/op_def.h"
#include "core/compiler/ops/standard/schemas.h"
#include "core/platform/files.h"
#include "core/runtime/reference/containers.h"
#include "core/runtime/reference/control_flow.h"
#include "core/support/text.h"
#include "tests/support/paths.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

void addCase(const char* name, const std::string& graph, int opset = 21) {
  QTest::newRow(name) << QString::fromStdString(graph) << opset;
}

void addRecurrentCases() {
  addCase("LSTM with all its options", R"((float[5,3,4] x, float[2,8,4] w, float[2,8,2] r,
      float[2,16] b, float[2,3,2] h, float[2,3,2] c, float[2,6] p) => (y, yh, yc) <int32[3] n = {5,2,0}> {
    y, yh, yc = LSTM<hidden_size=2, direction="bidirectional", clip=1.5>(x, w, r, b, n, h, c, p) })");
  addCase("LSTM that couples its gates",
          R"((float[4,2,3] x, float[1,8,3] w, float[1,8,2] r) => (y) {
    y = LSTM<hidden_size=2, direction="reverse", input_forget=1, activations=["HardSigmoid", "LeakyRelu", "Softsign"],
             activation_alpha=[0.3, 0.1], activation_beta=[0.4]>(x, w, r) })");
  for (const int linear : {0, 1})
    addCase(
        cat("GRU, linear_before_reset ", linear).c_str(),
        cat(R"((float[5,2,4] x, float[2,9,4] w, float[2,9,3] r, float[2,18] b, float[2,2,3] h) => (y, yh)
      <int32[2] n = {3,5}> { y, yh = GRU<hidden_size=3, direction="bidirectional", linear_before_reset=)",
            linear, ">(x, w, r, b, n, h) }"));
  addCase("RNN", R"((float[5,2,4] x, float[2,3,4] w, float[2,3,3] r, float[2,6] b) => (y, yh) {
    y, yh = RNN<hidden_size=3, direction="bidirectional", activations=["Relu", "Tanh"]>(x, w, r, b) })");
}

void addImageCases() {
  addCase("grouped ConvTranspose", R"((float[2,4,5,6] x, float[4,3,3,2] w, float[6] b) => (y, z) {
    y = ConvTranspose<group=2, strides=[2,3], pads=[1,0,2,1], dilations=[2,1], output_padding=[1,1]>(x, w, b)
    z = ConvTranspose<group=2, strides=[2,2], auto_pad="SAME_LOWER">(x, w) })");
  addCase("Conv beyond one tile",
          "(float[1,30,13,13] x, float[9,30,3,3] w) => (y) { y = Conv(x, w) }");
  addCase("pool indices", R"((float[2,3,4,6] x) => (y, i, j, u) {
    y, i = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)
    z, j = MaxPool<kernel_shape=[3,2], pads=[1,0,1,1], storage_order=1>(x)
    u = MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(y, i) })");
  addCase("GlobalLpPool", "(float[2,3,4,5] x) => (y) { y = GlobalLpPool<p=3>(x) }");
  for (const char* mode : {"nearest", "linear", "cubic"})
    for (const char* padding : {"zeros", "border", "reflection"})
      addCase(
          cat("GridSample ", mode, ' ', padding).c_str(),
          cat("(float[2,3,5,4] x, float[2,6,7,2] g) => (y, z) { y = GridSample<mode=\"", mode,
              "\", padding_mode=\"", padding, "\">(x, g) z = GridSample<align_corners=1, mode=\"",
              mode, "\", padding_mode=\"", padding, "\">(x, g) }"));
  addCase("RoiAlign", R"((float[2,3,9,8] x) => (y, z) <int64[3] i = {1,0,1},
      float[3,4] r = {-3,1,9,30, 2.5,2.5,2.7,2.6, 0,0,15,17}> {
    y = RoiAlign<output_height=3, output_width=2, spatial_scale=0.5>(x, r, i)
    z = RoiAlign<output_height=2, sampling_ratio=2, coordinate_transformation_mode="output_half_pixel">(x, r, i) })");
  addCase(
      "NonMaxSuppression",
      R"((float[2,60,4] b, float[2,3,60] s) => (y) <int64[1] n = {20}, float[1] o = {0.3}, float[1] t = {-0.5}> {
    y = NonMaxSuppression(b, s, n, o, t) })");
  addCase("Resize", R"((float[1,2,9,7] x) => (y, z) <int64[4] s = {1,2,4,17}> {
    y = Resize<mode="cubic">(x, , , s)
    z = Resize<mode="linear", antialias=1>(x, , , s) })");
}

void addQuantizedCases() {
  addCase("QLinearConv by channel",
          R"((uint8[1,4,6,6] x, uint8[2,2,3,3] w) => (y) <float xs = {0.02}, uint8 xz = {120},
      float[2] ws = {0.01, 0.03}, uint8[2] wz = {128, 128}, float ys = {0.2}, uint8 yz = {100}, int32[2] b = {500, -900}> {
    y = QLinearConv<group=2, pads=[1,1,1,1]>(x, xs, xz, w, ws, wz, ys, yz, b) })");
  // Without VNNI, ONNX Runtime sums pairs of u8 × i8 products in 16 bits, which 7-bit weights fit.
  addCase(
      "QLinearConv with signed weights",
      R"((uint8[1,4,6,6] x, int8[2,2,3,3] any) => (y) <float xs = {0.02}, uint8 xz = {120}, int8 low = {-64}, int8 high = {63},
      float[2] ws = {0.01, 0.03}, int8[2] wz = {0, 0}, float ys = {0.2}, uint8 yz = {100}, int32[2] b = {500, -900}> {
    w = Clip(any, low, high)
    y = QLinearConv<group=2, pads=[1,1,1,1]>(x, xs, xz, w, ws, wz, ys, yz, b) })");
  addCase("dynamic quantisation",
          R"((float[3,20] x, uint8[20,5] w) => (y, s) <uint8[5] wz = {1,128,3,200,5}> {
    q, s, z = DynamicQuantizeLinear(x)
    y = MatMulInteger(q, w, z, wz) })");
}

void addControlCases() {
  addCase("a loop that stops itself",
          R"((float[2,4] x, float[4,4] w) => (last, all) <int64 n = {9}, bool go = {1}> {
    last, all = Loop<body = b (int64 i, bool c, float[2,4] v) => (bool more, float[2,4] next, float[2,4] seen) {
      three = Constant<value_int=3>()
      more = Less(i, three)
      product = MatMul(v, w)
      next = Tanh(product)
      seen = Add(next, x) }>(n, go, x) })");
  addCase("a loop that never runs", R"((float[2] x) => (last, all) <int64 n = {0}, bool go = {1}> {
    last, all = Loop<body = b (int64 i, bool c, float[2] v) => (bool more, float[2] next, float[2] seen) {
      more = Identity(c) next = Neg(v) seen = Abs(v) }>(n, go, x) })");
  addCase("a branch in a loop", R"((float[3] x) => (last) <int64 n = {4}, bool go = {1}> {
    last = Loop<body = b (int64 i, bool c, float[?] v) => (bool more, float[?] next) {
      more = Identity(c)
      odd = Cast<to=9>(i)
      next = If<then_branch = t () => (float[?] a) { a = Concat<axis=0>(v, x) },
                else_branch = e () => (float[?] z) { z = Neg(v) }>(odd) }>(n, go, x) })");
  addCase("Scan backwards on another axis", R"((float[2] s, float[2,5] x) => (last, all) {
    last, all = Scan<num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1], scan_output_axes=[-1],
                     scan_output_directions=[1], body = b (float[2] sum, float[2] e) => (float[2] next, float[2] out) {
      next = Add(sum, e) out = Mul(next, e) }>(s, x) })");
  addCase("sequences",
          R"((float[7,2] x, float[1,2] e) => (y, n, z) <int64 three = {3}, int64 one = {1}> {
    parts = SplitToSequence(x, three)
    more = SequenceInsert(parts, e, one)
    fewer = SequenceErase(more)
    y = ConcatFromSequence<axis=0>(fewer)
    n = SequenceLength(fewer)
    second = SequenceAt(more, one)
    pair = SequenceConstruct(second, e)
    z = ConcatFromSequence<axis=1, new_axis=1>(pair) })");
  addCase("SequenceMap", R"((float[3,2] x) => (y) {
    rows = SplitToSequence<keepdims=0>(x)
    mapped = SequenceMap<body = b (float[2] row) => (float[2] out) { out = Exp(row) }>(rows)
    y = ConcatFromSequence<axis=0>(mapped) })");
  addCase(
      "optionals",
      R"((float[2] x) => (has, y) { o = Optional(x) has = OptionalHasElement(o) y = OptionalGetElement(o) })");
}

std::string_view howItRuns(const StandardOp& op) {
  const OpDef* def = findOp("", op.name);
  const bool isImported = op.name == "Constant" || op.name == "Upsample" || op.name == "Scatter";
  if ((def != nullptr && def->evaluate != nullptr) || isImported || isControlFlow(op.name) ||
      isContainerOp(op.name))
    return "native";
  if (op.needsStrings) return "refused";
  return op.hasFunctionBody ? "function body" : "delegated";
}

std::string supportTable() {
  std::string table = "| Op | Newest version | Shape rule | Runs |\n|---|---|---|---|\n";
  const std::vector<StandardOp> standard = standardOps();
  for (const StandardOp& op : standard) {
    const std::string_view runs = howItRuns(op);
    const bool hasRule =
        findOp("", op.name) != nullptr || (runs == "native" && !isContainerOp(op.name));
    table += cat("| ", op.name, " | ", op.version, " | ", hasRule ? "ours" : "ONNX's", " | ", runs,
                 " |\n");
  }
  for (const OpDef* def : allOps())
    if (std::ranges::count(standard, def->name, &StandardOp::name) == 0)
      table += cat("| ", def->name, " | | ours | ",
                   def->evaluate != nullptr ? "native" : "delegated", " |\n");
  return table;
}

}  // namespace

/// What ONNX's own cases leave out, against ONNX Runtime.
class DefinitionsTest : public QObject {
  Q_OBJECT

 private slots:
  void agreesWithOrt_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<int>("opset");
    addRecurrentCases();
    addImageCases();
    addQuantizedCases();
    addControlCases();
    addCase("Einsum", R"((float[2,3,4] a, float[1,4,5] b, float[5,5] c) => (x, y, z) {
      x = Einsum<equation="...ij,...jk,kl->...li">(a, b, c)
      y = Einsum<equation="bij,kk">(a, c)
      z = Einsum<equation="bij,bkj->ik">(a, a) })");
    addCase("Fourier transforms",
            R"((float[2,90,1] x, float[14] w) => (y, z) <int64 step = {9}, int64 n = {105}> {
      y = STFT(x, step, w) z = DFT(x, n) })",
            17);
    addCase("ties in TopK", R"((int64[4,9] x) => (v, i, u, first, back, n) <int64[1] k = {5}> {
      v, i = TopK(x, k) u, first, back, n = Unique<axis=1>(x) })");
    addCase(
        "Attention",
        R"((float[2,4,5,8] q, float[2,2,5,8] k, float[2,2,5,6] v) => (y) { y = Attention<is_causal=1>(q, k, v) })",
        23);
    addCase("a function that is called without an operand",
            R"((float[6] x) => (y) <float top = {0.1}> {
      y = local.Limit(x, , top) } <domain: "local", opset_import: ["": 21]> Limit (v, low, high) => (r) { r = Clip(v, low, high) })");
  }

  void agreesWithOrt() {
    QFETCH(QString, graph);
    QFETCH(int, opset);
    const TimelinePtr timeline = modelOfText(graph.toStdString(), opset);
    for (const auto& [stage, engine] :
         {std::pair{"import", engineNamed("reference")}, {"fuse", engineNamed("compiled")}}) {
      const ComparisonRequest request = againstOrt(timeline, stage, engine);
      const Comparison comparison = compareRuns(request);
      QCOMPARE(firstMismatch(comparison), "");
      QCOMPARE(plainDifference(request, comparison.sizeGuess), "");
      QVERIFY(!comparison.tensors.empty());
      QCOMPARE(comparison.delegated, std::vector<std::string>{});
    }
  }

  void aFaultInABodyNamesBothNodes() {
    const TimelinePtr timeline =
        modelOfText(R"((float[3] x) => (all) <int64 n = {9}, bool go = {1}> {
      [walk] all = Loop<body = b (int64 i, bool c) => (bool more, float e) { more = Identity(c) [pick] e = Gather(x, i) }>(n, go) })");
    const auto engine = makeEngine(RunSpec{timeline, 0, engineNamed("reference")}, {.threads = 1});
    QCOMPARE(errorOf([&] { engine->run({{"x", Tensor(DType::F32, {3})}}, Progress::none()); }),
             "Loop 'walk': Gather 'pick': the index 3 is out of range for an axis of size 3");
  }

  void anEndlessLoopCanBeCancelled() {
    const TimelinePtr timeline = modelOfText(R"((float[1] x) => (y) <bool go = {1}> {
      y = Loop<body = b (int64 i, bool c, float[1] v) => (bool more, float[1] next) { more = Identity(c) next = Neg(v) }>("", go, x) })");
    const auto engine = makeEngine(RunSpec{timeline, 0, engineNamed("reference")}, {.threads = 1});
    // The loop is the only step: it is under way once it has been reported.
    Progress progress([&](double, std::string_view) { progress.cancel(); });
    QVERIFY_THROWS_EXCEPTION(Cancelled, engine->run({{"x", Tensor(DType::F32, {1})}}, progress));
  }

  void theTableOfOpsIsCurrent() {
    const std::string path = sourcePath("docs/ops.md");
    const std::string page(MappedFile::open(path)->bytes());
    const std::string current = page.substr(0, page.find("| Op | Newest")) + supportTable();
    if (qEnvironmentVariableIsSet("IRSCOPE_UPDATE_DOCS")) return writeFileAtomically(path, current);
    QVERIFY2(page == current, "run this test with IRSCOPE_UPDATE_DOCS=1 to rewrite docs/ops.md");
  }
};

QTEST_GUILESS_MAIN(DefinitionsTest)
#include "definitions_test.moc"
