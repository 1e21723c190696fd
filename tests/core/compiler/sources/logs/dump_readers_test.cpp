#include <QTest>

#include "tests/core/compiler/sources/logs/dump_probe.h"

using namespace irscope;
using namespace irscope::test;

class DumpReadersTest : public QObject {
  Q_OBJECT

 private slots:
  void ownDumpsAreReadInFull() {
    for (const auto& [name, text] : ownDumps()) {
      const TimelinePtr timeline = openText(text, {});
      for (size_t index = 0; index < timeline->size(); ++index) {
        const Probe probe(timeline, index);
        QVERIFY2(probe.diagnostics().empty(),
                 qPrintable(name + ": " + probe.diagnostics().join(' ')));
        QVERIFY2(probe.module().entry(), qPrintable(name));
      }
    }
  }

  void relayKeepsTypesSpansAndText() {
    const Probe probe(sampleDump("stem_relay.log"), 0);
    QCOMPARE(probe.stage->counts.ops, 6);
    QCOMPARE(probe.type("%4"), "f32[?,8,?,?]");
    QCOMPARE(probe.node("%4").location.line, 7u);
    QCOMPARE(qt(probe.node("%4").location.source), "stem/conv");
    QCOMPARE(probe.listing->firstLine(), 2u);

    const std::string& text = probe.listing->text();
    QCOMPARE(probe.listing->definitionOf(probe.node("%5").id)->begin, text.find("%5 = "));
    const Span* use = probe.listing->spanAt(text.find("%4) "));
    QCOMPARE(use->kind, SpanKind::Use);
    QCOMPARE(use->node, probe.node("%4").id);
  }

  void relayForms() {
    const Probe probe(fixtureDump("forms.relay"));
    QCOMPARE(qt(probe.module().entry()->name), "main");
    QCOMPARE(probe.firstOp("match").regions.size(), 2u);
    QCOMPARE(probe.operands("%0"), "%rest");
    QCOMPARE(probe.operands("%1"), "%onnx::Gemm_0");
    QCOMPARE(probe.operands("%2"), "%layer.0");
    QCOMPARE(probe.type("%4"), "f32[4]");
    QCOMPARE(qt(probe.node("%5").kind), "If");
    QCOMPARE(probe.module().parent(probe.node("%4").id), probe.node("%5").id);
    QCOMPARE(probe.operands("%10"), "0 %loop");
    // It is called twice, so it stays a function.
    QCOMPARE(probe.node("%twice").role, Role::Function);
    QCOMPARE(qt(probe.node("%9").callee), "%twice");
  }

  void relayFunctionsOfOtherCompilersArePartitions() {
    const Probe probe(fixtureDump("forms.relay"));
    QCOMPARE(qt(probe.node("%1").callee), "npu_0");
    QCOMPARE(qt(probe.node("%1").placement.target), "npu");
    QCOMPARE(qt(probe.node("%7").op), qt(kPartitionGroup));
    QCOMPARE(qt(probe.node("%7").placement.target), "dsp");
    QCOMPARE(probe.operands(probe.firstOp("tanh")), "%3");
  }

  void relayPrimitiveFunctionsAreFusedGroups() {
    const Probe probe(sampleDump("stem_relay.log"));
    QCOMPARE(probe.module().functions().size(), 1u);
    QCOMPARE(qt(probe.node("%7").op), qt(kFusedGroup));
    QCOMPARE(probe.module().parent(probe.node("%4").id), probe.node("%7").id);
    QCOMPARE(probe.operands("%4"), "%5 meta[relay.Constant][0]");
  }

  void relayDataFlowsThroughTheVmsBuffers() {
    const Probe probe(sampleDump("mlp_relay_vm.txt"));
    QCOMPARE(probe.operands(probe.firstOp("nn.relu")), "%a");
    QCOMPARE(probe.node("%a").operands[0].node, probe.node("%run_a").id);
    QCOMPARE(probe.node("%run_a").operands[0].node,
             probe.module().parent(probe.firstOp("nn.dense").id));
  }

  void relayExpressionOfOld() {
    const Probe probe(
        "v0.0.1\nfree_var %x: Tensor[(2, 3), float32]\n%0 = exp(%x) // ty=Tensor[(2, 3), float32]\n"
        "free_var %y\nadd(%0, %y)\nThe call above fails (why?)\n");
    QCOMPARE(probe.stage->counts.ops, 2);
    QCOMPARE(probe.type("%0"), "f32[2,3]");
    QCOMPARE(probe.module().entry()->body().arguments.size(), 2u);
    QVERIFY(!probe.stage->truncated);
  }

  void relaxHasSymbolicShapesAndCallees() {
    const Probe probe(sampleDump("block_relax.log"), 0);
    QCOMPARE(probe.stage->counts.ops, 6);
    QCOMPARE(probe.type("x"), "f32[n,3,16,16]");
    QCOMPARE(probe.node("gv").results[0].type.dims->front(), Dim::symbol("n") * 2);
    QCOMPARE(probe.type("lv4"), "f32[n,512]");
    QCOMPARE(probe.operands("lv4"), "lv3");
    QCOMPARE(probe.module().parent(probe.node("B").id),
             probe.module().function(probe.node("lv4").callee)->id);
    QCOMPARE(probe.operands("B"), "var_A var_B");
    QCOMPARE(probe.type("var_A"), "f32[n,512]");
  }

  void relaxForms() {
    const Probe probe(fixtureDump("forms.relax"));
    QCOMPARE(probe.type("old"), "f32[4]");
    QCOMPARE(probe.type("flag"), "bool[]");
    QCOMPARE(qt(probe.node("far").placement.target), "npu");
    const Node& branch = probe.firstOp("if");
    QCOMPARE(qt(branch.results[0].type.toString()), "f32[?]");
    QCOMPARE(probe.module().parent(probe.firstOp("R.exp").id), branch.id);
    QCOMPARE(probe.module().parent(probe.node("storage").id), probe.module().entry()->id);
    QCOMPARE(qt(probe.module().producer(probe.node("kinds").operands[0]).callee), "double");
  }

  void tirAloneHasOps() {
    const Probe probe(
        "@T.prim_func\ndef f(A: T.Buffer((4,), \"int8\"), C: T.Buffer((4,), \"int8\")):\n"
        "    B = T.alloc_buffer((4,), \"int8\")\n    for i in range(4):\n        B[i] = A[i]\n"
        "        C[i] = B[i] * 2\n");
    QCOMPARE(probe.count("T.store"), 2);
    QCOMPARE(probe.type("B"), "i8[4]");
  }

  void mlirGenericSyntax() {
    const Probe probe(fixtureDump("forms.mlir"));
    QCOMPARE(probe.module().functions().size(), 4u);
    QCOMPARE(probe.node("generic").role, Role::Function);
    QCOMPARE(probe.type("%0", 0), "f32[?,4]");
    QCOMPARE(probe.type("%0", 1), "i8[*]");
    QCOMPARE(qt(probe.node("%0").location.source), "encoder/split");
    QCOMPARE(probe.operands("%0"), "%arg0");
    QCOMPARE(probe.operands("%2"), "%0#1");
    QCOMPARE(probe.node("%2").regions.size(), 2u);
    QCOMPARE(probe.node("%2").attributes.integer("last"), 1);
  }

  void mlirCustomSyntax() {
    const Probe probe(fixtureDump("forms.mlir"));
    QCOMPARE(probe.type("%width"), "i64[]");
    QCOMPARE(probe.type("%element"), "f16[]");
    QCOMPARE(probe.type("%partial"), "f16[]");
    QCOMPARE(probe.type("%small"), "bool[]");
    QCOMPARE(probe.type("%wide"), "f32[]");
    QCOMPARE(probe.type("%flipped"), "f32[3,2]");
    QCOMPARE(probe.operands("%sum"), "%c0 %width %n %zero");
    QCOMPARE(probe.node("%sum").body().arguments.size(), 2u);
    QCOMPARE(probe.node("%wide").operands[0], probe.node("%late").result());
    QCOMPARE(probe.node("custom").regions[0].blocks[2].successors, (std::vector<uint32_t>{1, 2}));
  }

  void llvmHasAControlFlowGraph() {
    const Probe probe(sampleDump("sum_llvm.log"), 0);
    const std::vector<Block>& blocks = probe.node("sum").regions[0].blocks;
    QCOMPARE(blocks.size(), 3u);
    QCOMPARE(blocks[1].successors, (std::vector<uint32_t>{2, 1}));
    QCOMPARE(probe.operands("%i"), "%next");
    QCOMPARE(qt(probe.node("%term").callee), "twice");
    QCOMPARE(probe.stage->counts.ops, 7);
  }

  void machineIrStaysText() {
    const Probe probe(sampleDump("sum_llvm.log"));
    QVERIFY(qt(probe.listing->text()).contains("ADD32rr %0:gr32"));
    QCOMPARE(probe.module().entry()->body().nodes.size(), 4u);
  }

  void hlo() {
    const Probe probe(sampleDump("dense_hlo.txt"));
    QCOMPARE(qt(probe.module().entry()->name), "layer");
    QCOMPARE(probe.stage->counts.ops, 4);
    QCOMPARE(probe.operands("%tanh.3"), "%dot.2");
    QCOMPARE(probe.type("%dot.2"), "f32[4,8]");
    QCOMPARE(qt(probe.node("%dot.2").location.source), "dense/dot");
    QCOMPARE(qt(probe.node("%reduce.4").callee), "larger");
  }

  void fragments_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("format");
    QTest::newRow("relay") << "%1 = exp(%0);\n%2 = add(%1, %w);\n" << "relay";
    QTest::newRow("relax") << "a = R.exp(x)\nb = R.add(a, w)\n" << "relax";
    QTest::newRow("mlir") << "%1 = math.exp %0 : f32\n%2 = arith.addf %1, %w : f32\n" << "mlir";
    QTest::newRow("llvm") << "%1 = load i32, ptr %p\n%2 = add i32 %1, %w\n" << "llvm";
    QTest::newRow("hlo") << "%a = f32[] exponential(%x)\n%b = f32[] add(%a, %w)\n" << "hlo";
  }

  void fragments() {
    QFETCH(QString, text);
    const Probe probe("It fails here:\n" + text.toStdString());
    QTEST(qt(nameOf(probe.module().info().format)), "format");
    QCOMPARE(probe.stage->counts.ops, 2);
    QCOMPARE(probe.module().entry()->body().arguments.size(), 2u);
  }

  void kinds_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("kind");
    QTest::addColumn<QString>("attributes");
    const auto relay = [](const char* call) {
      return QString(
                 "def @main(%x: Tensor[(1, 8, 8, 4), float32], %w: Tensor[(3, 5, 2, 6), float32]) "
                 "{\n%y = ") +
             call + ";\n%y\n}";
    };
    const auto mlir = [](const char* ops) {
      return QString("func.func @main(%x: tensor<1x8x8x4xf32>, %w: tensor<3x5x2x6xf32>) {\n") +
             ops + "\n}";
    };
    QTest::newRow("relay conv")
        << relay(
               R"(nn.conv2d(%x, %w, padding=[1, 2], groups=2, dilation=[2, 2], data_layout="NHWC", kernel_layout="HWIO"))")
        << "Conv"
        << R"(kernel_shape=[3, 5];pads=[1, 2, 1, 2];group=2;dilations=[2, 2];layout="NHWC";channels_in=4;channels_out=6)";
    QTest::newRow("relay sum") << relay("sum(%x, axis=[0, -1], exclude=True)") << "ReduceSum"
                               << "axes=[1, 2];keepdims=0";
    QTest::newRow("relay max") << relay("max(%x, axis=[1], keepdims=True)") << "ReduceMax"
                               << "axes=[1];keepdims=1";
    QTest::newRow("relay clip") << relay("clip(%x, a_min=0f, a_max=6f)") << "Clip" << "min=0;max=6";
    QTest::newRow("relay cast") << relay(R"(cast(%x, dtype="float16"))") << "Cast" << "to=10";
    QTest::newRow("relay layout")
        << relay(R"(layout_transform(%x, src_layout="NHWC", dst_layout="NCHW"))") << "Transpose"
        << "perm=[0, 3, 1, 2]";
    QTest::newRow("relay pad")
        << relay(R"(nn.pad(%x, 0, pad_width=[[0, 0], [1, 2], [3, 4], [0, 0]], pad_mode="reflect"))")
        << "Pad" << R"(pads=[0, 1, 3, 0, 0, 2, 4, 0];mode="reflect")";
    QTest::newRow("relay resize")
        << relay(R"(image.resize2d(%x, size=[16, 16], method="nearest_neighbor"))") << "Resize"
        << R"(mode="nearest")";
    QTest::newRow("relay global pool")
        << relay("nn.adaptive_avg_pool2d(%x, output_size=[1, 1])") << "GlobalAveragePool" << "";
    QTest::newRow("relax leaky") << "y = R.nn.leakyrelu(x, alpha=0.25)" << "LeakyRelu"
                                 << "alpha=0.25";
    QTest::newRow("stablehlo conv")
        << mlir(
               "%y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, "
               "1, f], window = {stride = [2, 1], pad = [[0, 1], [2, 3]]} {feature_group_count = 2 "
               ": i64} : (tensor<1x8x8x4xf32>, tensor<3x5x2x6xf32>) -> tensor<1x4x9x6xf32>")
        << "Conv"
        << R"(kernel_shape=[3, 5];strides=[2, 1];pads=[0, 2, 1, 3];group=2;layout="NHWC";channels_out=6)";
    QTest::newRow("tosa pool")
        << mlir(
               "%y = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, pad = array<i64: 0, 1, 2, 3>, "
               "stride = array<i64: 2, 2>} : (tensor<1x8x8x4xf32>) -> tensor<1x4x6x4xf32>")
        << "MaxPool" << R"(kernel_shape=[3, 3];strides=[2, 2];pads=[0, 2, 1, 3];layout="NHWC")";
    QTest::newRow("linalg conv")
        << mlir(
               "%y = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>} ins(%x, %w : "
               "tensor<1x8x8x4xf32>, tensor<3x5x2x6xf32>) outs(%o : tensor<1x3x2x6xf32>) -> "
               "tensor<1x3x2x6xf32>")
        << "Conv" << "kernel_shape=[3, 5];strides=[2, 2];group=1";
    QTest::newRow("torch pool")
        << mlir(
               "%int3 = torch.constant.int 3\n%int2 = torch.constant.int 2\n"
               "%k = torch.prim.ListConstruct %int3, %int3 : (!torch.int, !torch.int) -> "
               "!torch.list<int>\n"
               "%s = torch.prim.ListConstruct %int2, %int2 : (!torch.int, !torch.int) -> "
               "!torch.list<int>\n"
               "%y = torch.aten.max_pool2d %x, %k, %s : !torch.vtensor<[1,8,8,4],f32>, "
               "!torch.list<int>, !torch.list<int> -> !torch.vtensor<[1,8,3,1],f32>")
        << "MaxPool" << "kernel_shape=[3, 3];strides=[2, 2]";
    QTest::newRow("torch onnx")
        << mlir(
               R"(%y = torch.operator "onnx.Softmax"(%x) {torch.onnx.axis = 3 : si64} : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>)")
        << "Softmax" << "axis=3";
    QTest::newRow("onnx dialect")
        << mlir(
               R"(%y = "onnx.Gemm"(%x, %w) {alpha = 2.0 : f32, transB = 1 : si64} : (tensor<1x8x8x4xf32>, tensor<3x5x2x6xf32>) -> tensor<*xf32>)")
        << "Gemm" << "alpha=2;transB=1";
    QTest::newRow("hlo conv")
        << "%x = f32[1,8,8,4] parameter(0)\n%w = f32[3,3,4,6] parameter(1)\n"
           "%y = f32[1,4,4,6] convolution(%x, %w), window={size=3x3 stride=2x2 pad=0_1x0_1}, "
           "dim_labels=b01f_01io->b01f"
        << "Conv"
        << R"(kernel_shape=[3, 3];strides=[2, 2];pads=[0, 0, 1, 1];layout="NHWC";channels_in=4)";
    QTest::newRow("unknown") << mlir("%y = acme.add %x, %x : tensor<1x8x8x4xf32>") << "" << "";
  }

  void kinds() {
    QFETCH(QString, text);
    QFETCH(QString, attributes);
    const Probe probe(text.toStdString());
    const Node& node = probe.node(text.contains('%') ? "%y" : "y");
    QTEST(qt(node.kind), "kind");
    for (const QString& expected : attributes.split(';', Qt::SkipEmptyParts)) {
      const QString name = expected.section('=', 0, 0);
      const Attribute* attribute = node.attributes.find(name.toStdString());
      QCOMPARE(name + '=' + (attribute ? qt(toString(*attribute)) : "nothing"), expected);
    }
  }
};

QTEST_APPLESS_MAIN(DumpReadersTest)
#include "dump_readers_test.moc"
