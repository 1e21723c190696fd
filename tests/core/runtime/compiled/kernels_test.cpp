#include <QTest>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "core/compiler/codegen/llvm/jit.h"
#include "core/compiler/codegen/memory_plan.h"
#include "core/compiler/codegen/select/select_kernels.h"
#include "core/runtime/compiled/arena_pool.h"
#include "core/runtime/inputs/inputs.h"
#include "core/runtime/profile.h"
#include "core/session/open.h"
#include "core/support/text.h"
#include "tests/support/paths.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

KernelPlan planOf(const Module& module) {
  const NamedTensors inputs = completeInputs(module, {}, 0).tensors;
  return selectKernels(module, scheduleOf(module, FusedGroups::Keep), 0,
                       [&](Value value) { return SegmentInput{inputs.at(module.name(value))}; });
}

ModulePtr fusedStageOf(const TimelinePtr& timeline) {
  return timeline->stage(timeline->findStage("fuse"), Progress::none())->module;
}

template <typename Spec>
int64_t countOf(const KernelPlan& plan) {
  return std::ranges::count_if(
      plan.kernels, [](const Kernel& k) { return std::holds_alternative<Spec>(k.spec); });
}

/// Elementwise ops and reductions on tensors that broadcast together, some of which come
/// channels-last from a pool. The ops are continuous, so that rounding cannot send the two runs
/// different ways.
class RandomGraph {
 public:
  RandomGraph(unsigned seed, bool withReductions) : random_(seed), withReductions_(withReductions) {
    Shape full(withReductions ? 4 : 1 + below(5));
    for (int64_t& extent : full) extent = pick<int64_t>({1, 2, 3, 5, 16, 19});
    for (int i = 0; i < 4; ++i) addInput(i == 0 ? full : thinned(full));
    for (int i = 0; i < 10; ++i) define(randomOp());
  }

  std::string text() const {
    return cat('(', join(inputs_, ", "), ") => (", values_.back(), ", ",
               values_[values_.size() / 2], ") {\n", body_, '}');
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }

  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  Shape thinned(Shape shape) {
    if (!withReductions_) shape.erase(shape.begin(), shape.begin() + below(shape.size()));
    for (int64_t& extent : shape) extent = below(3) == 0 ? 1 : extent;
    return shape;
  }

  void addInput(const Shape& shape) {
    const std::string name = cat('x', inputs_.size());
    inputs_.push_back(cat("float", toString(shape), ' ', name));
    if (shape.size() >= 3 && below(2) == 0) {
      define(cat("MaxPool<kernel_shape=", toString(Shape(shape.size() - 2, 1)), ">(", name, ')'));
    } else {
      define(cat("Neg(", name, ')'));
    }
  }

  std::string randomOp() {
    const std::string a = below(2) == 0 ? values_.back() : pick(values_);
    const std::string b = pick(values_);
    if (below(8) == 0) {
      body_ += cat('c', values_.size(), " = Less(", a, ", ", b, ")\n");
      return cat("Where(c", values_.size(), ", ", a, ", ", b, ')');
    }
    if (withReductions_ && below(3) == 0) return randomReduction(a);
    if (below(2) == 0)
      return cat(pick<std::string>({"Add", "Sub", "Mul", "Min", "Max"}), '(', a, ", ", b, ')');
    return cat(pick<std::string>({"Relu", "Sigmoid", "Tanh", "Erf", "Abs", "HardSwish",
                                  "HardSigmoid", "LeakyRelu", "Gelu"}),
               '(', a, ')');
  }

  /// All tensors have four axes then.
  std::string randomReduction(const std::string& x) {
    if (below(4) == 0) return cat("Softmax<axis=", below(4), ">(", x, ')');
    const std::string axes = cat("axes", values_.size());
    body_ += cat(axes, " = Constant<value_ints=",
                 pick<std::string>({"[3]", "[3]", "[1]", "[2,3]", "[0,2]"}), ">()\n");
    return cat(pick<std::string>({"ReduceMean", "ReduceMax", "ReduceL2"}), '(', x, ", ", axes, ')');
  }

  void define(const std::string& call) {
    values_.push_back(cat('v', values_.size()));
    body_ += cat(values_.back(), " = ", call, '\n');
  }

  std::mt19937 random_;
  bool withReductions_;
  std::vector<std::string> inputs_;
  std::vector<std::string> values_;
  std::string body_;
};

}  // namespace

class KernelsTest : public QObject {
  Q_OBJECT

 private slots:
  void kernelAgreesWithOrt_data() {
    QTest::addColumn<QString>("graph");
    const auto row = [](const char* name, const char* inputs, const char* body) {
      QTest::newRow(name) << QString("(%1) => (y) { %2 }").arg(inputs, body);
    };
    // `p` holds what `x` does, channels-last.
    const auto afterPool = [&](const char* name, const QString& body) {
      row(name, "float[2,6,5,7] x", qPrintable("p = MaxPool<kernel_shape=[1,1]>(x) " + body));
    };
    row("conv grouped dilated", "float[2,6,11,9] x, float[4,3,3,2] w, float[4] b",
        "y = Conv<group=2, dilations=[2,1], strides=[1,2], pads=[0,1,2,0]>(x, w, b)");
    row("conv same", "float[1,3,8,8] x, float[5,3,4,4] w",
        R"(y = Conv<auto_pad="SAME_LOWER", strides=[3,3]>(x, w))");
    row("conv 1-d", "float[1,4,20] x, float[6,4,5] w",
        "c = Conv<strides=[2]>(x, w) y = LeakyRelu<alpha=0.2>(c)");
    row("conv 3-d", "float[1,2,4,5,6] x, float[3,2,2,2,2] w", "c = Conv(x, w) y = Tanh(c)");
    row("conv residual", "float[1,8,5,5] x, float[8,8,1,1] w, float[8,1,1] s",
        "c = Conv(x, w) m = Mul(s, c) a = Add(x, m) y = Relu(a)");
    row("residuals in place", "float[1,8,5,5] x, float[8,8,1,1] w",
        "a = Conv(x, w) b = Conv(a, w) c = Conv(b, w) d = Add(c, a) e = Conv(b, w) f = Add(e, d) y "
        "= Relu(f)");
    row("residual that is needed later", "float[1,8,5,5] x, float[8,8,1,1] w",
        "a = Conv(x, w) c = Conv(x, w) d = Add(c, a) y = Concat<axis=1>(a, d)");
    row("residual that is the input too", "float[1,8,5,5] x, float[8,8,3,3] w",
        "a = Relu(x) p = MaxPool<kernel_shape=[1,1]>(a) c = Conv<pads=[1,1,1,1]>(p, w) y = Add(c, "
        "p)");
    row("conv tail in a loop", "float[1,8,5,5] x, float[8,8,1,1] w, float[5] s",
        "c = Conv(x, w) d = Sub(s, c) y = Mul(d, c)");
    row("transposed conv", "float[1,4,5,6] x, float[4,3,3,2] w, float[6] b",
        "y = ConvTranspose<group=2, strides=[2,3], pads=[1,0,0,1], output_padding=[1,2]>(x, w, b)");
    row("transposed conv with a tail",
        "float[1,4,5,6] x, float[4,3,2,2] w, float[3,1,1] s, float[1,3,10,12] r",
        "c = ConvTranspose<strides=[2,2]>(x, w) m = Mul(c, s) a = Add(m, r) y = Relu(a)");
    row("transposed conv dilated", "float[2,3,9] x, float[3,5,3] w",
        "y = ConvTranspose<dilations=[2]>(x, w)");
    row("f16", "float16[1,4,9,9] x, float16[4,4,3,3] w",
        "c = Conv<pads=[1,1,1,1]>(x, w) a = Add(c, x) r = Relu(a) p = "
        "MaxPool<kernel_shape=[2,2]>(r) y = Cast<to=1>(p)");
    row("layer normalization", "float[2,3,37] x, float[37] s, float[37] b",
        "y = LayerNormalization(x, s, b)");
    row("sums", "float[2,3,5,300] x",
        "a = Constant<value_ints=[2,1]>() s = ReduceSum<keepdims=0>(x, a) l = "
        "Constant<value_ints=[-1]>() y = ReduceMean(s, l)");
    afterPool("pad",
              "w = Constant<value_ints=[0,1,2,0,1,0,3,2]>() f = Constant<value_float=7.0>() y = "
              "Pad(p, w, f)");
    afterPool("mean of each channel", "y = GlobalAveragePool(p)");
    row("gemm", "float[4,3] a, float[5,4] b, float[5] c",
        "g = Gemm<transA=1, transB=1, alpha=0.5>(a, b, c) y = HardSigmoid(g)");
    row("matmul batches", "float[2,1,3,4] a, float[5,4,6] b, float[2,5,3,6] c",
        "m = MatMul(a, b) y = Add(m, c)");
    row("matmul rows", "float[2,3,4] a, float[4,6] b, float[6] c",
        "m = MatMul(a, b) y = Add(c, m)");
    row("matmul vector", "float[4] a, float[4,6] b", "y = MatMul(a, b)");
    row("max pool ceil", "float[1,3,8,7] x",
        "y = MaxPool<kernel_shape=[3,2], strides=[2,2], ceil_mode=1>(x)");
    row("average pool", "float[1,3,8,7] x",
        "y = AveragePool<kernel_shape=[3,3], pads=[1,0,1,2]>(x)");
    row("average pool with padding", "float[1,3,8,7] x",
        "y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1], count_include_pad=1>(x)");
    row("global pools", "float[2,3,8,7] x",
        "a = GlobalAveragePool(x) m = GlobalMaxPool(x) y = Sub(a, m)");
    row("integer copies", "int64[3,4] x", "t = Transpose(x) y = Concat<axis=-1>(t, t)");
    row("softmax of masked scores", "float[3,5,37] x, float[37] m", "a = Add(x, m) y = Softmax(a)");
    row("softmax down columns", "float[3,5,37] x", "y = Softmax<axis=1>(x)");
    row("log softmax", "float[3,40] x", "y = LogSoftmax(x)");
    row("layer normalization by hand", "float[4,3,50] x, float[4,3,50] r, float[50] s",
        "l = Constant<value_ints=[-1]>() e = Constant<value_float=1e-5>() a = Add(x, r) "
        "m = ReduceMean(a, l) d = Sub(a, m) q = Mul(d, d) v = ReduceMean(q, l) w = Add(v, e) "
        "t = Sqrt(w) n = Div(d, t) y = Mul(n, s)");
    row("reductions over two different axes", "float[4,19,50] x",
        "l = Constant<value_ints=[2]>() k = Constant<value_ints=[1]>() m = ReduceMax(x, l) "
        "d = Sub(x, m) s = ReduceL2(d, k) y = Div(d, s)");
    row("large reductions", "float[3,300,70] x",
        "k = Constant<value_ints=[1]>() a = ReduceMin(x, k) b = ReduceSumSquare(x) y = Add(a, b)");
    row("instance normalization", "float[2,20,5,7] x, float[20] s, float[20] b",
        "p = MaxPool<kernel_shape=[1,1]>(x) n = InstanceNormalization(p, s, b) y = Relu(n)");
    row("reduction of one element", "float[5,1] x",
        "l = Constant<value_ints=[1]>() s = ReduceL1(x, l) y = Add(s, x)");

    afterPool("sum that drops channels",
              "k = Constant<value_ints=[1]>() y = ReduceSum<keepdims=0>(p, k)");
    afterPool("mean that drops the image",
              "k = Constant<value_ints=[2,3]>() y = ReduceMean<keepdims=0>(p, k)");
    afterPool("transpose to NHWC and back",
              "t = Transpose<perm=[0,2,3,1]>(p) r = Relu(t) y = Transpose<perm=[0,3,1,2]>(r)");
    afterPool("reshape that keeps channels",
              "s = Constant<value_ints=[2,6,35]>() y = Reshape(p, s)");
    afterPool("gather", "i = Constant<value_ints=[4,-1,0]>() y = Gather<axis=2>(p, i)");
    row("large transpose", "float[3,150,77] x", "y = Transpose<perm=[2,0,1]>(x)");
    row("transpose of bytes", "uint8[19,33] x", "t = Transpose(x) y = Cast<to=1>(t)");
    row("product with gelu", "float[5,8] a, float[8,24] b",
        "r = Constant<value_float=1.4142135>() o = Constant<value_float=1.0>() "
        "h = Constant<value_float=0.5>() m = MatMul(a, b) d = Div(m, r) e = Erf(d) p = Add(e, o) "
        "q = Mul(m, p) y = Mul(q, h)");
    row("product with what only looks like gelu", "float[5,8] a, float[8,24] b",
        "r = Constant<value_float=1.5>() o = Constant<value_float=1.0>() "
        "h = Constant<value_float=0.5>() m = MatMul(a, b) d = Div(m, r) e = Erf(d) p = Add(e, o) "
        "q = Mul(m, p) y = Mul(q, h)");
    row("quantisation along an axis", "float[2,3,19] x",
        "s = Constant<value_floats=[0.01,0.1,0.5]>() z = Constant<value=int8[3] {-3,0,100}>() "
        "q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z)");
    afterPool("softmax", "y = Softmax<axis=1>(p)");
    afterPool("transpose", "y = Transpose<perm=[3,0,2,1]>(p)");
    afterPool("reshape", "s = Constant<value_ints=[12,-1]>() y = Reshape(p, s)");
    afterPool("concat of two layouts", "y = Concat<axis=2>(x, p, x)");
    afterPool("split", "a, b, c = Split<axis=1, num_outputs=3>(p) y = Sum(c, a, b)");
    afterPool("slice backwards",
              "s = Constant<value_ints=[99,1]>() e = Constant<value_ints=[-99,6]>() "
              "a = Constant<value_ints=[-1,1]>() t = Constant<value_ints=[-2,3]>() y = Slice(p, s, "
              "e, a, t)");
    afterPool("expand", "s = Constant<value_ints=[3,1,1,1,1]>() y = Expand(p, s)");
    afterPool("tile", "r = Constant<value_ints=[1,2,3,1]>() y = Tile(p, r)");
    afterPool("upsample", R"(s = Constant<value_floats=[1.0,1.0,3.0,2.0]>() y = Resize(p, "", s))");
    row("batch normalization", "float[2,3,4,5] x, float[3] s, float[3] b, float[3] m, float[3] r",
        "v = Abs(r) y = BatchNormalization(x, s, b, m, v)");
    row("logic", "float[37] a, float[37] b, bool[37] c",
        "g = GreaterOrEqual(a, b) n = Not(c) o = Or(g, n) l = And(o, c) y = Cast<to=1>(l)");
    row("rounding", "float[37] a",
        "f = Floor(a) c = Ceil(a) r = Round(a) e = Exp(a) y = Sum(f, c, r, e)");
  }

  void kernelAgreesWithOrt() {
    QFETCH(QString, graph);
    const TimelinePtr timeline = modelOfText(graph.toStdString());
    QCOMPARE(disagreement(againstOrt(timeline, "fuse")), "");
    const ModulePtr module = fusedStageOf(timeline);
    const KernelPlan plan = planOf(*module);
    QCOMPARE(plan.endStep, scheduleOf(*module, FusedGroups::Keep).steps.size());
    QCOMPARE(countOf<kernel::Reference>(plan), 0);
  }

  void convertedModelsKeepTheirKernels_data() {
    QTest::addColumn<bool>("channelsLast");
    QTest::addColumn<DType>("precision");
    QTest::newRow("nhwc") << true << DType::F32;
    QTest::newRow("nhwc f16") << true << DType::F16;
    QTest::newRow("bf16") << false << DType::BF16;
  }

  void convertedModelsKeepTheirKernels() {
    QFETCH(bool, channelsLast);
    QFETCH(DType, precision);
    for (const char* sample : {"samples/detector.onnx", "samples/classifier.onnx"}) {
      const TimelinePtr timeline = openTimeline(
          {sourcePath(sample)}, {.channelsLast = channelsLast, .precision = precision});
      ComparisonRequest request = againstOrt(timeline, "fuse");
      request.b = {timeline, timeline->findStage("fuse"), engineNamed("reference")};
      QCOMPARE(disagreement(request), "");
      QCOMPARE(countOf<kernel::Reference>(planOf(*fusedStageOf(timeline))), 0);
    }
  }

  void randomLoopGraphsAgreeWithOrt() {
    for (unsigned seed = 0; seed < 60; ++seed) {
      const std::string text = RandomGraph(seed, seed % 2 == 1).text();
      const TimelinePtr timeline = modelOfText(text);
      const QString fault = disagreement(againstOrt(timeline, seed % 4 == 0 ? "import" : "fuse"));
      QVERIFY2(fault.isEmpty(), qPrintable(fault + " in " + text.c_str()));
    }
  }

  void aFusedLoopOverflowsWhereF16Does() {
    const TimelinePtr timeline =
        modelOfText("(float16[2] x) => (y) { square = Mul(x, x) y = Sqrt(square) }");
    const auto engine = makeEngine(engineNamed("compiled"), fusedStageOf(timeline));
    engine->run({{"x", Tensor::fromInts(DType::F16, {2}, Shape{16, 256})}}, Progress::none());
    QCOMPARE(engine->outputs()[0].tensor.toDoubles(), (std::vector<double>{16, INFINITY}));
  }

  void aMaximumKeepsNaN() {
    const auto engine = makeEngine(
        engineNamed("compiled"),
        fusedStageOf(modelOfText(
            "(float[2,3] x) => (y) { l = Constant<value_ints=[1]>() y = ReduceMax(x, l) }")));
    const std::vector<double> x{1, NAN, 2, -3, -1, -2};
    engine->run({{"x", Tensor::fromDoubles(DType::F32, {2, 3}, x)}}, Progress::none());
    QVERIFY(std::isnan(engine->outputs()[0].tensor.at(0)));
    QCOMPARE(engine->outputs()[0].tensor.at(1), -1);
  }

  void bfloatRoundsToNearestEven() {
    const auto engine =
        makeEngine(engineNamed("compiled"),
                   fusedStageOf(modelOfText("(float[4] x) => (y) { y = Cast<to=16>(x) }")));
    // Between 256 and 512, bf16 holds the even numbers.
    const std::vector<double> x{257, 259, -257.5, 3.4e38};
    engine->run({{"x", Tensor::fromDoubles(DType::F32, {4}, x)}}, Progress::none());
    QCOMPARE(engine->outputs()[0].tensor.toDoubles(),
             (std::vector<double>{256, 260, -258, INFINITY}));
  }

  void threadsShareReductionsWithoutCuttingThem() {
    for (const char* axis : {"0", "1", "2"}) {
      ComparisonRequest request = againstOrt(
          modelOfText(cat("(float[3,70,101] x) => (y) { y = Softmax<axis=", axis, ">(x) }")),
          "fuse");
      request.threads = 3;
      QCOMPARE(disagreement(request), "");
    }
  }

  void weightsThatAreHandedOverAreHeldOnceAndGiveTheSameAnswers() {
    const ModulePtr whole = fusedStageOf(openTimeline({sourcePath("samples/detector.onnx")}, {}));
    const auto outputOf = [](const ModulePtr& module, const std::shared_ptr<Weights>& weights) {
      const auto engine =
          makeEngine(engineNamed("compiled"), module, {.threads = 1, .weights = weights});
      engine->time(completeInputs(*module, {}, 0).tensors, 1, Progress::none());
      return engine->outputs()[0].tensor;
    };
    ModulePtr light = whole;
    const std::shared_ptr<Weights> weights = takeWeights(light);
    const size_t taken = weights->size();
    const Tensor output = outputOf(light, weights);
    QCOMPARE_GT(taken - weights->size(), 10);
    QVERIFY(output == outputOf(whole, nullptr));
  }

  void anArenaIsReusedOnlyOnceItIsFree() {
    ArenaPool pool;
    auto first = pool.take(4 << 20);
    const Tensor* const address = first.get();
    const auto second = pool.take(2 << 20);
    QVERIFY(second.get() != address);
    first.reset();
    QVERIFY(pool.take(64).get() != address);
    QCOMPARE(pool.take(3 << 20).get(), address);
  }

  void errorsNameTheNode() {
    const auto errorIn = [](const std::string& text, const Tensor& x) {
      const auto engine = makeEngine(engineNamed("compiled"), fusedStageOf(modelOfText(text)));
      return errorOf([&] { engine->run({{"x", x}}, Progress::none()); });
    };
    const QString index =
        errorIn("(int64[1] x) => (y) { t = Constant<value_floats=[1.0,2.0]>() y = Gather(t, x) }",
                Tensor::ofInts({7}));
    QVERIFY2(index.contains("Gather 'y'") && index.contains("7"), qPrintable(index));
    const QString size = errorIn(
        "(int64[1] x) => (y) { s = Constant<value_ints=[900000,900000]>() y = Expand(x, s) }",
        Tensor::ofInts({7}));
    QVERIFY2(size.contains("Expand 'y'") && size.contains("memory"), qPrintable(size));
  }

  void aProfileCountsTheWorkOfEachKernel() {
    const ModulePtr module = fusedStageOf(
        modelOfText("(float[1,4,6,6] x, float[8,4,3,3] w) => (y) { c = Conv(x, w) y = Relu(c) }"));
    const auto engine = makeEngine(engineNamed("compiled"), module);
    const RunProfile profile =
        profileRuns(*engine, completeInputs(*module, {}, 0).tensors, 3, Progress::none());
    QCOMPARE(join(profile.kernels, " ", std::mem_fn(&KernelProfile::ops)),
             "reorder Conv+Relu reorder");
    QCOMPARE(profile.kernels[0].name, "x");
    QCOMPARE(profile.macs(), 8 * 4 * 4 * 4 * 3 * 3);
    QCOMPARE(profile.kernels[1].bytes, 4 * (4 * 6 * 6 + 8 * 4 * 3 * 3 + 8 * 4 * 4));
    QCOMPARE_GT(profile.kernels[1].gigaflops(), 0);
  }

  void vectorMathIsAccurate() {
    std::vector<float> x{0,  -0.0F, 1e-30F, 1e-42F,   3e38F,     88.7F,
                         89, -100,  -200,   INFINITY, -INFINITY, NAN};
    for (int i = -20000; i <= 20000; ++i)
      x.push_back(std::copysign(std::pow(i / 2200.0F, 2.0F), i));
    using Exact = double (*)(double);
    for (const auto& [op, exact] : {std::pair<ScalarOp, Exact>{ScalarOp::Exp, std::exp},
                                    {ScalarOp::Log, std::log},
                                    {ScalarOp::Tanh, std::tanh},
                                    {ScalarOp::Erf, std::erf}}) {
      const LoopBody body{{{}, {}}, {{ScalarOp::Load, {0}}, {op, {0}}}, 1};
      std::vector<float> y(x.size());
      const std::array buffers{reinterpret_cast<std::byte*>(x.data()),
                               reinterpret_cast<std::byte*>(y.data())};
      compileLoop(body)(buffers.data(), Shape{0, 0, 1, 1}.data(), 1, std::ssize(x));
      for (size_t i = 0; i < x.size(); ++i) {
        const auto expected = static_cast<float>(exact(x[i]));
        const bool same = y[i] == expected || (std::isnan(y[i]) && std::isnan(expected));
        const double allowed = 1e-6 * std::abs(expected) + std::numeric_limits<float>::denorm_min();
        QVERIFY2(same || (std::isfinite(expected) && std::abs(y[i] - expected) <= allowed),
                 cat(toString(body), "at ", x[i], " gave ", y[i]).c_str());
      }
    }
  }

  void theDetectorKeepsItsLayoutBetweenConvolutions() {
    const KernelPlan plan =
        planOf(*fusedStageOf(openTimeline({sourcePath("samples/detector.onnx")}, {})));
    QCOMPARE(countOf<kernel::Convolution>(plan), 20);
    QCOMPARE(countOf<kernel::Reference>(plan), 0);
    QCOMPARE(countOf<LoopNest>(plan), 0);  // every activation is a post-op
    // One into the stem, and one before each head's Reshape.
    QCOMPARE_LE(std::ranges::count(plan.kernels, nullptr, &Kernel::op), 4);
  }

  void buffersThatLiveTogetherDoNotOverlap() {
    const KernelPlan plan =
        planOf(*fusedStageOf(openTimeline({sourcePath("samples/detector.onnx")}, {})));
    const MemoryPlan memory = planMemory(plan);
    std::vector<int64_t> live(plan.kernels.size() + 1);
    for (const Allocation& a : memory.allocations) {
      for (size_t time = a.first; time <= a.last; ++time) live[time] += a.bytes;
      for (const Allocation& b : memory.allocations) {
        if (a.buffer == b.buffer || a.last < b.first || b.last < a.first) continue;
        QVERIFY(a.offset + a.bytes <= b.offset || b.offset + b.bytes <= a.offset);
      }
    }
    QCOMPARE_LE(memory.arenaBytes, std::ranges::max(live) * 11 / 10);
  }
};

QTEST_GUILESS_MAIN(KernelsTest)
#include "kernels_test.moc"
