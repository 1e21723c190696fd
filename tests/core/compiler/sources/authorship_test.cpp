// The right answers are those of tests/fixtures/modules/net.py, and of the exporters' documents.

#include <QTemporaryDir>
#include <QTest>

#include <algorithm>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/analysis/origins.h"
#include "core/compiler/ir/lookup.h"
#include "core/compiler/syntax/module_paths.h"
#include "core/compiler/syntax/stack_traces.h"
#include "core/platform/files.h"
#include "core/session/open.h"
#include "core/session/sizes.h"
#include "core/session/source_code.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

TimelinePtr openNet(const QString& exporter, PipelineOptions options = {}) {
  return openTimeline({sourcePath("tests/fixtures/modules/" + exporter.toStdString() + ".onnx.gz")},
                      std::move(options));
}

std::vector<const Node*> opsIn(const Module& module, std::string_view path) {
  std::vector<const Node*> ops = module.allNodes();
  std::erase_if(ops, [&](const Node* op) {
    return !op->isOp() || !op->authorship || !op->authorship->module ||
           op->authorship->module->path != path;
  });
  return ops;
}

void addExporters() {
  QTest::addColumn<QString>("exporter");
  QTest::newRow("dynamo") << "dynamo";
  QTest::newRow("torchscript") << "torchscript";
}

}  // namespace

class AuthorshipTest : public QObject {
  Q_OBJECT

 private slots:
  void bothExportersTellModuleAndLine_data() { addExporters(); }

  void bothExportersTellModuleAndLine() {
    QFETCH(QString, exporter);
    const ModulePtr module = stageNamed(openNet(exporter), "import")->module;
    const auto ops = opsIn(*module, "model.layers.4.attn.o_proj");
    QCOMPARE(ops.size(), 1);
    const Authorship& written = *ops[0]->authorship;
    QVERIFY(written.isWholeModule);
    QCOMPARE(written.module->shortPath, "layers.4.attn.o_proj");
    QCOMPARE(written.module->caller->path, "model.layers.4.attn");
    QCOMPARE(written.source()->place(), "net.py:25");
    QCOMPARE(written.calls->at(1).line, 34);
    // One module, called twice.
    QCOMPARE(opsIn(*module, "model.act").size(), 2);
    if (exporter != "dynamo") return;
    QCOMPARE(written.module->className, "torch.nn.modules.linear.Linear");
    QCOMPARE(written.source()->code, "return self.o_proj(weights @ keys), keys");
    QCOMPARE(describe(*ops[0]), "MatMul in layers.4.attn.o_proj");
    QCOMPARE(findNode(*module, "layers.4.attn.o_proj"), ops[0]->id);
  }

  void theyFollowEveryPassOfEachToolchain_data() { addExporters(); }

  void theyFollowEveryPassOfEachToolchain() {
    QFETCH(QString, exporter);
    for (const PipelineOptions& options :
         {PipelineOptions{.precision = DType::F16}, PipelineOptions{.toolchain = {"ort"}}}) {
      const TimelinePtr timeline = openNet(exporter, options);
      for (size_t stage = 0; stage <= timeline->lastGraphStage(); ++stage) {
        const ModulePtr module = timeline->stage(stage, Progress::none())->module;
        const auto ops = opsIn(*module, "model.layers.5.fc");
        const auto product = std::ranges::find_if(ops, [](const Node* op) { return isHeavy(*op); });
        QVERIFY2(product != ops.end(), timeline->headers()[stage].name.c_str());
        QCOMPARE((*product)->authorship->source()->line, 35);
      }
    }
  }

  void anUnknownSizeAndAConstraintNameTheirLines() {
    const TimelinePtr timeline = openNet("torchscript");
    const ModulePtr module = stageNamed(timeline)->module;
    const ShapeReport report = findOrigins(*module);
    const auto found = std::ranges::find(report.origins, Cause::Data, &ShapeOrigin::cause);
    QVERIFY(QString::fromStdString(found->explanation).contains("(net.py:60)"));
    const SizeReport sizes = reportSizes(*timeline);
    const auto baked = std::ranges::find(
        sizes.constraints, "seq == 3", [](const Constraint& c) { return c.condition.toString(); });
    QVERIFY(baked != sizes.constraints.end() &&
            QString::fromStdString(explain(*baked)).contains("(net.py:61)"));
  }

  void scopesOfNames_data() {
    QTest::addColumn<QString>("name");
    QTest::addColumn<QString>("path");
    QTest::newRow("nested lists") << "/features/features.4/features.4.1/block/block.1/Conv"
                                  << "features.4.1.block.1";
    QTest::newRow("keras") << "StatefulPartitionedCall/model/dense_1/BiasAdd" << "model.dense_1";
    QTest::newRow("fused") << "net/conv/Relu;net/bn/FusedBatchNormV3" << "net.conv";
    QTest::newRow("jax") << "jit(f)/jit(main)/transpose(jvp(Mlp))/Dense_0/dot_general[a=b/c]"
                         << "Mlp.Dense_0";
    QTest::newRow("none") << "/Add" << "";
    QTest::newRow("plain") << "Conv_12" << "";
  }

  void scopesOfNames() {
    QFETCH(QString, name);
    QFETCH(QString, path);
    const AuthoredModulePtr module = ModuleTree().fromOpName(name.toStdString());
    QCOMPARE(QString::fromStdString(module ? module->path : ""), path);
  }

  void aNumberedModuleIsNoSecondCall() {
    const auto timeline = modelOfText(R"((float[2,2] x) => (y)
      <float[2,2] "fc.weight" = {1,2,3,4}, float[2,2] "fc_1.weight" = {4,3,2,1}> {
      ["/fc/MatMul"] a = MatMul(x, "fc.weight")
      ["/fc_1/MatMul"] b = MatMul(a, "fc_1.weight")
      ["/fc_2/MatMul"] y = MatMul(b, "fc.weight") })");
    const ModulePtr module = stageNamed(timeline, "import")->module;
    QCOMPARE(opsIn(*module, "fc").size(), 2);
    QCOMPARE(opsIn(*module, "fc_1").size(), 1);
  }

  void theInnermostFrameOutsideTheFrameworkIsTheSource() {
    const auto placeIn = [](std::string_view trace) {
      const std::vector<SourceLine> calls = readStackTrace(trace);
      return calls.empty() ? "" : calls.front().place();
    };
    // An environment that is called torch is not the framework.
    QCOMPARE(placeIn("File \"/envs/torch/site-packages/timm/a.py\", line 7, in f\n  g()\n"
                     "File \"/envs/torch/site-packages/torch/nn/b.py\", line 9, in g\n  h()"),
             "a.py:7");
    QCOMPARE(
        placeIn("C:\\py\\site-packages\\torch\\nn\\b.py(9): g\r\nC:\\my (old)\\a.py(7): f\r\n"),
        "a.py:7");
    QCOMPARE(placeIn("File \"torch/fx/passes/c.py\", line 24, in run"), "c.py:24");
    QCOMPARE(placeIn("A note (really): by the author"), "");
  }

  void codeOfAFileThatHasChangedIsNotShown() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("a.py").toStdString();
    writeFileAtomically(
        path, "class A:\n  def __init__(s):\n    s.a = 1\n  def forward(s):\n    return 2\n");
    QCOMPARE(codeAround({path, 5, "forward", "return 2"}, 1).lines,
             (std::vector<std::string>{"def forward(s):", "  return 2"}));
    QCOMPARE(codeAround({path, 5, "forward"}, 0).lines.size(), 1);
    QVERIFY(codeAround({path, 5, "forward", "return 3"}, 1).hasChanged);
    QVERIFY(codeAround({path, 3, "forward"}, 1).hasChanged);
    QVERIFY(codeAround({path, 50, "forward"}, 1).hasChanged);
    writeFileAtomically(path + ".key", "secret\n");
    QVERIFY(codeAround({path + ".key", 1}, 1).lines.empty());
  }
};

QTEST_GUILESS_MAIN(AuthorshipTest)
#include "authorship_test.moc"
