#include <QTest>

#include <random>

#include "core/compiler/ops/indexing.h"
#include "core/runtime/inputs/inputs.h"
#include "core/runtime/profile.h"
#include "core/support/text.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// "int8[2,3] w = {…}", with values from `low` to `high`.
std::string seeded(std::string_view type, const Shape& shape, std::string_view name, double low,
                   double high) {
  static std::mt19937 random(
      19);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  std::vector<std::string> values(elementCount(shape));
  for (std::string& value : values) {
    const double real = low + (high - low) * static_cast<double>(random() % 1000) / 999;
    value = type == "float" ? fixed(real, 5) : cat(std::llround(real));
  }
  return cat(type, toString(shape), ' ', name, " = {", join(values, ","), '}');
}

/// `op` is to have a fast kernel.
void addRow(const std::string& name, const char* op, const std::string& signature,
            const std::vector<std::string>& constants, const std::string& body) {
  QTest::newRow(name.c_str()) << QString::fromStdString(
                                     cat(signature, " <", join(constants, ", "), "> {", body, '}'))
                                     .replace("ms.", "com.microsoft.")
                              << QString(op);
}

void addScaledLayers() {
  for (const auto& [type, zero, weightZero] :
       {std::tuple("uint8", 120, 0), std::tuple("int8", -7, 0), std::tuple("uint8", 0, 9)}) {
    // Within 64 of their zero point, so that ONNX Runtime cannot saturate without VNNI.
    const std::vector grids{cat("float s = {0.02}, float t = {0.05}, ", type, " z = {", zero, '}'),
                            cat("int8[6] wz = {", join(Shape(6, weightZero), ","), '}'),
                            seeded("float", {6}, "ws", 0.002, 0.004),
                            seeded("int32", {6}, "b", -900, 900),
                            seeded("int8", {6, 4, 3, 2}, "w", -55, 63),
                            seeded("int8", {7, 6}, "m", -55, 63)};
    const std::string name = cat(' ', type, ' ', zero, ' ', weightZero);
    addRow("QLinearConv" + name, "QLinearConv", cat('(', type, "[2,8,9,7] x) => (y)"), grids,
           "y = QLinearConv<group=2, pads=[1,0,2,1], strides=[2,1], dilations=[1,2]>(x, s, z, w, "
           "ws, wz, t, z, b)");
    addRow("QLinearMatMul" + name, "QLinearMatMul", cat('(', type, "[2,5,7] x) => (y)"), grids,
           "y = QLinearMatMul(x, s, z, m, ws, wz, t, z)");
    addRow("QDQ" + name, "QLinearConv", cat('(', type, "[1,4,9,7] x) => (y)"), grids, R"(
      a = DequantizeLinear(x, s, z) k = DequantizeLinear<axis=0>(w, ws, wz) bs = Mul(s, ws) bias = DequantizeLinear<axis=0>(b, bs)
      c = Conv<pads=[1,1,1,1]>(a, k, bias) q = QuantizeLinear(c, t, z) d = DequantizeLinear(q, t, z)
      p = MaxPool<kernel_shape=[2,2]>(d) y = QuantizeLinear(p, t, z))");
  }
}

void addScaledOps() {
  addRow("QLinear ops", "DequantizeLinear+Sigmoid+QuantizeLinear",
         "(uint8[2,3,4,4] x, uint8[2,1,4,4] o, uint8[3,7] m) => (a, b, c, d, e, f, g, h, i)",
         {"float s = {0.02}, float t = {0.031737}, float u = {0.00390625}, uint8 z = {120}, uint8 "
          "low = {0}, int8 wz = {0}",
          seeded("int8", {5, 7}, "w", -60, 60), seeded("int32", {5}, "bias", -900, 900)},
         R"(
    a = ms.QLinearAdd(x, s, z, o, t, low, t, z) b = ms.QLinearMul(x, s, z, o, s, z, t, z)
    c = ms.QLinearConcat<axis=1>(t, z, x, s, z, o, t, low) d = ms.QLinearAveragePool<kernel_shape=[3,3]>(x, s, z, t, z)
    e = ms.QLinearGlobalAveragePool<channels_last=0>(x, s, z, t, z) f = ms.QLinearSigmoid(x, s, z, u, low)
    g = ms.QLinearSoftmax<opset=11, axis=2>(x, s, z, u, low) h = ms.QLinearLeakyRelu<alpha=0.3>(x, s, z, t, z)
    i = ms.QGemm<transB=1>(m, s, z, w, u, wz, bias, t, z))");
}

void addDynamicLayers() {
  const std::vector weights{
      seeded("uint8", {40, 5}, "m", 0, 255), seeded("uint8", {5}, "mz", 0, 255),
      seeded("uint8", {5, 3, 3, 2}, "w", 0, 255), std::string("uint8 wz = {99}")};
  addRow("MatMulInteger", "MatMulInteger", "(float[2,3,40] x) => (y, s)", weights,
         "q, s, z = DynamicQuantizeLinear(x) y = MatMulInteger(q, m, z, mz)");
  addRow("ConvInteger", "ConvInteger", "(float[2,3,8,7] x) => (y)", weights,
         "q, s, z = DynamicQuantizeLinear(x) y = ConvInteger<pads=[1,0,2,1], strides=[2,1], "
         "dilations=[1,2]>(q, w, z, wz)");
}

void addDepthwiseLayer() {
  addRow("depthwise ConvInteger", "ConvInteger", "(float[2,19,8,7] x) => (y)",
         {seeded("uint8", {19, 1, 3, 2}, "w", 0, 255), "uint8 wz = {99}"},
         "q, s, z = DynamicQuantizeLinear(x) y = ConvInteger<group=19, pads=[1,0,2,1], "
         "strides=[2,1]>(q, w, z, wz)");
}

void addPackedProducts() {
  for (const auto& [bits, block, depth] : {std::tuple(4, 32, 96), std::tuple(4, 16, 41),
                                           std::tuple(8, 32, 70), std::tuple(4, 128, 256)}) {
    const int64_t blocks = (depth + block - 1) / block;
    const std::string form =
        cat("ms.MatMulNBits<K=", depth, ", N=10, bits=", bits, ", block_size=", block, '>');
    for (const int rows : {1, 7})
      addRow(cat(form, ' ', rows), "MatMulNBits",
             cat("(float[", rows, ',', depth, "] x) => (y, shifted)"),
             {seeded("uint8", {10, blocks, block * bits / 8}, "w", 0, 255),
              seeded("float", {10, blocks}, "s", -0.1, 0.1),
              seeded("uint8", {10, (blocks * bits + 7) / 8}, "z", 0, 255),
              seeded("float", {10}, "b", -1, 1)},
             cat("y = ", form, "(x, w, s) shifted = ", form, R"((x, w, s, z, "", b))"));
  }
}

void addRecurrences() {
  for (const auto& [op, attributes, gates] : {std::tuple("LSTM", "", 4), std::tuple("GRU", "", 3),
                                              std::tuple("GRU", ", linear_before_reset=1", 3)}) {
    for (const auto& [direction, count] :
         {std::pair("forward", 1), std::pair("reverse", 1), std::pair("bidirectional", 2)}) {
      const std::string form =
          cat(op, "<hidden_size=6, direction=\"", direction, '"', attributes, '>');
      const std::string state = cat("float[", count, ",3,6] ");
      addRow(form, op,
             cat("(float[5,3,4] x, ", state, "h, ", state, "c) => (y, last, bare",
                 gates == 4 ? ", cell)" : ")"),
             {seeded("float", {count, int64_t{6} * gates, 4}, "w", -1, 1),
              seeded("float", {count, int64_t{6} * gates, 6}, "r", -0.5, 0.5),
              seeded("float", {count, int64_t{12} * gates}, "b", -1, 1)},
             cat(gates == 4 ? "y, last, cell = " : "y, last = ", form, R"((x, w, r, b, "", h)",
                 gates == 4 ? ", c)" : ")", " bare = ", form, "(x, w, r)"));
    }
  }
}

void addDecoderOps() {
  addRow(
      "skip norms", "SkipLayerNormalization",
      "(float[2,3,24] x, float[2,3,24] s, float[24] g, float[24] b, float[24] c) => (y, z, sum)",
      {"float unused = {0}"},
      R"(y = ms.SkipLayerNormalization<epsilon=0.1>(x, s, g, b, c) z, "", "", sum = ms.SkipSimplifiedLayerNormalization(x, s, g, c))");
  const std::string tables =
      seeded("float", {12, 8}, "cos", -1, 1) + ", " + seeded("float", {12, 8}, "sin", -1, 1);
  for (const int interleaved : {0, 1}) {
    const std::string rotary = cat("ms.RotaryEmbedding<interleaved=", interleaved);
    addRow(rotary, "RotaryEmbedding",
           "(float[2,3,32] x, float[2,4,3,16] byHead, float[2,3,48] wide) => (y, z, partly)",
           {tables, "int64[2,3] at = {4,5,6, 0,11,2}, int64[1] first = {7}"},
           cat("y = ", rotary, ">(x, at, cos, sin) z = ", rotary,
               ">(byHead, first, cos, sin) partly = ", rotary,
               ", num_heads=2, rotary_embedding_dim=16>(wide, at, cos, sin)"));
    const std::string attention = cat(
        "y, keys, values = ms.GroupQueryAttention<num_heads=4, kv_num_heads=2, rotary_interleaved=",
        interleaved);
    addRow(cat("a prompt, packed ", interleaved), "GroupQueryAttention",
           "(float[2,5,128] x) => (y, keys, values)",
           {tables, "int32[2] last = {4,4}, int32 total = {5}"},
           attention + R"(, do_rotary=1>(x, "", "", "", "", last, total, cos, sin))");
    addRow(cat("a step with pasts of two lengths ", interleaved), "GroupQueryAttention",
           "(float[2,1,64] q, float[2,1,32] k, float[2,1,32] v, float[2,2,6,16] pk, "
           "float[2,2,6,16] pv) => (y, keys, values)",
           {tables, "int32[2] last = {6,3}, int32 total = {7}"},
           attention + ", do_rotary=1, scale=0.4>(q, k, v, pk, pv, last, total, cos, sin)");
  }
  addRow("three tokens into a cache of fixed size", "GroupQueryAttention",
         "(float[1,3,48] q, float[1,3,16] k, float[1,3,16] v, float[1,1,10,16] pk, "
         "float[1,1,10,16] pv) => (y, keys, values)",
         {"int32[1] last = {6}, int32 total = {7}"},
         "y, keys, values = ms.GroupQueryAttention<num_heads=3, kv_num_heads=1>(q, k, v, pk, pv, "
         "last, total)");
}

}  // namespace

/// The kernels of quantised, recurrent and fused layers, against ONNX Runtime's.
class LayerKernelsTest : public QObject {
  Q_OBJECT

 private slots:
  void agreesWithOrt_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("op");
    addScaledLayers();
    addScaledOps();
    addDynamicLayers();
    addDepthwiseLayer();
    addPackedProducts();
    addRecurrences();
    addDecoderOps();
    addRow("weights in f16", "MatMul", "(float16[5,37] x) => (y, z)",
           {seeded("float", {37, 70}, "a", -1, 1), seeded("float", {19, 37}, "b", -1, 1)},
           "w = Cast<to=10>(a) v = Cast<to=10>(b) y = MatMul(x, w) z = Gemm<transB=1>(x, v)");
  }

  void agreesWithOrt() {
    QFETCH(QString, graph);
    QFETCH(QString, op);
    const TimelinePtr timeline = modelOfText(graph.toStdString());
    QCOMPARE(disagreement(againstOrt(timeline, "fuse")), "");
    const ComparisonRequest plainly =
        againstOrt(timeline, "infer-shapes", engineNamed("reference"));
    QCOMPARE(disagreement(plainly), "");
    const Comparison comparison = compareRuns(plainly);
    QVERIFY(comparison.delegated.empty());
    for (const TensorComparison& tensor : comparison.tensors) QCOMPARE(tensor.unjudged, "");

    const ModulePtr module = stageNamed(timeline, "fuse")->module;
    const auto engine = makeEngine(engineNamed("compiled"), module);
    QStringList ops;
    for (const KernelProfile& kernel :
         profileRuns(*engine, completeInputs(*module, {}, 0).tensors, 1, Progress::none())
             .kernels) {
      ops << QString::fromStdString(kernel.ops);
      QVERIFY2(kernel.implementation != "reference" && kernel.implementation != "ort",
               kernel.ops.c_str());
    }
    QVERIFY2(ops.contains(op), qPrintable(ops.join(' ')));
  }

  /// Two products of 255 and 127 overflow the 16 bits in which AVX2 adds them.
  void sumsOfLargeBytesAreExact() {
    const ModulePtr module = stageNamed(modelOfText(cat("(uint8[1,64] x) => (y) <",
                                                        seeded("int8", {64, 3}, "w", 127, 127),
                                                        "> { y = MatMulInteger(x, w) }")),
                                        "fuse")
                                 ->module;
    const auto engine = makeEngine(engineNamed("compiled"), module);
    engine->run({{"x", Tensor::fromInts(DType::U8, {1, 64}, Shape(64, 255))}}, Progress::none());
    QCOMPARE(engine->outputs()[0].tensor.toInts(), Shape(3, int64_t{64} * 255 * 127));
  }

  void aFewLargeWeightsDoNotSaturate() {
    Shape weights(2048);
    weights[0] = weights[1] = 127;
    weights[2046] = weights[2047] = -128;
    for (const auto& [type, dtype, zero] :
         {std::tuple("uint8", DType::U8, 0), std::tuple("int8", DType::I8, -128)}) {
      const std::string graph = cat(
          '(', type, "[1,1024,1,2] x) => (y) <int8[2,1024,1,1] w = {", join(weights, ","), "}, ",
          type, " z = {", zero, "}, ", type, " middle = {", zero + 128,
          R"(}, float one = {1}, float s = {1020}, int8 wz = {0}> { y = QLinearConv(x, one, z, w, one, wz, s, middle) })");
      const auto engine =
          makeEngine(engineNamed("compiled"), stageNamed(modelOfText(graph), "fuse")->module);
      Shape pixels(2048, zero + 255);
      for (size_t at = 1; at < pixels.size(); at += 2) pixels[at] = zero + 100;
      pixels[0] = zero + 253;
      engine->run({{"x", Tensor::fromInts(dtype, {1, 1024, 1, 2}, pixels)}}, Progress::none());
      // 508 × 127, 200 × 127, 510 × -128 and 200 × -128, over 1020.
      QCOMPARE(engine->outputs()[0].tensor.toInts(),
               (Shape{zero + 128 + 63, zero + 128 + 25, zero + 128 - 64, zero + 128 - 25}));
    }
  }

  /// Its kernel for signed bytes limits the result to 255, so that 128 wraps round.
  void ortsSoftmaxOfCertaintyIsFoundWrong() {
    ComparisonRequest request = againstOrt(
        modelOfText(
            R"((int8[1,2] x) => (y) <float s = {0.1}, float u = {0.00390625}, int8 z = {-128}> {
      y = com.microsoft.QLinearSoftmax<opset=13>(x, s, z, u, z) })"),
        "fuse");
    request.inputs["x"] = Tensor::fromInts(DType::I8, {1, 2}, Shape{100, -100});
    QCOMPARE(captureTensor(request, "y").a.toInts(), (Shape{127, -128}));
    const Comparison comparison = compareRuns(request);
    QCOMPARE(firstOf(comparison).fault.value().kind, Fault::Kind::ReferenceEngine);
  }

  void roundingThatAModelAllowsIsNoFault() {
    const std::string graph =
        cat("(float[3,64] x) => (y) <", seeded("uint8", {10, 2, 16}, "w", 0, 255), ", ",
            seeded("float", {10, 2}, "s", 0.01, 0.1),
            "> { y = com.microsoft.MatMulNBits<K=64, N=10, bits=4, block_size=32, "
            "accuracy_level=4>(x, w, s) }");
    const TensorComparison product =
        named(compareRuns(againstOrt(modelOfText(graph), "fuse")), "y");
    QCOMPARE_GT(product.relativeError, 1e-4);
    QVERIFY(!product.fault);
  }

  void lengthsBeyondTheCacheAreAnError() {
    const TimelinePtr timeline = modelOfText(
        R"((float[1,1,16] q, float[1,1,4,16] past, int32[1] last) => (y, k, v) <int32 total = {5}> {
      y, k, v = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>(q, q, q, past, past, last, total) })");
    const ModulePtr module = stageNamed(timeline, "fuse")->module;
    const NamedTensors inputs =
        completeInputs(*module, {{"last", Tensor::fromInts(DType::I32, {1}, Shape{9})}}, 0).tensors;
    for (const char* engine : {"compiled", "reference"})
      QVERIFY(errorOf([&] {
                makeEngine(engineNamed(engine), module)->run(inputs, Progress::none());
              }).contains("seqlens_k holds 9"));
  }

  void twoJoinsOntoOneTensorKeepApart() {
    const auto filled = [](int64_t count, int64_t value) {
      return Tensor::fromInts(DType::I64, {count}, Shape(count, value));
    };
    const Tensor start = joinAlong({filled(200000, 1), filled(1, 2)}, 0);
    const Tensor one = joinAlong({start, filled(1, 3)}, 0);
    const Tensor other = joinAlong({start, filled(1, 4)}, 0);
    QCOMPARE(one.bytes(), start.bytes());
    QCOMPARE((std::vector{one.at(0), one.at(200000), one.at(200001), other.at(200000),
                          other.at(200001)}),
             (std::vector<double>{1, 2, 3, 2, 4}));
  }
};

QTEST_GUILESS_MAIN(LayerKernelsTest)
#include "layer_kernels_test.moc"
