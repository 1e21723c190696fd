#include <QApplication>
#include <QClipboard>
#include <QScrollBar>
#include <QTemporaryDir>
#include <QTest>

#include "core/platform/files.h"
#include "core/session/findings.h"
#include "tests/app/window/driver.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/findings/findings_view.h"
#include "views/graph/graph_view.h"
#include "views/memory/memory_chart.h"
#include "views/memory/memory_view.h"
#include "views/text/text_area.h"
#include "views/text/text_view.h"
#include "views/timeline/pass_list.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// A dump whose `main` applies `ops` one after another, then calls `helper`.
std::string dumpOf(const std::string& pass, const std::vector<std::string>& ops) {
  std::string text = cat("// -----// IR Dump After ", pass, " //----- //\n", R"(module {
  func.func @helper(%arg0: tensor<4xf32>) -> tensor<4xf32> {
    %0 = stablehlo.sine %arg0 : tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func @main(%arg0: tensor<4xf32>) -> tensor<4xf32> {
)");
  std::string last = "%arg0";
  for (size_t index = 0; index < ops.size(); ++index) {
    text += cat("    %", index, " = stablehlo.", ops[index], ' ', last, " : tensor<4xf32>\n");
    last = cat('%', index);
  }
  return text + cat("    %out = call @helper(", last, ") : (tensor<4xf32>) -> tensor<4xf32>\n",
                    "    return %out : tensor<4xf32>\n  }\n}\n\n");
}

std::string threePasses() {
  return dumpOf("First", {"abs", "negate", "tanh"}) + dumpOf("Idle", {"abs", "negate", "tanh"}) +
         dumpOf("Last", {"abs", "tanh"});
}

constexpr auto kLoop = R"(define i32 @count(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %next
}
)";

void paste(Driver& user, const std::string& text) {
  QApplication::clipboard()->setText(qstr(text));
  user.press(Qt::Key_V, Qt::ControlModifier);
}

const Diagram& diagramOf(const Driver& user) { return *user.bench.graph->canvas().diagram(); }

std::string functionOnShow(Driver& user) {
  return user.snapshot().module().node(diagramOf(user).scope.owner).name;
}

}  // namespace

class LogWindowTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { applyTheme(ThemeChoice::Dark); }

  void pastedTextBecomesATimeline() {
    Driver user;
    paste(user, threePasses());
    QCOMPARE(user.column("Passes", 0), (QStringList{"First", "Idle", "Last"}));
    QCOMPARE(user.column("Passes", 2), (QStringList{"", "", "−1"}));
    VERIFY_CONTAINS(user.inspectorText(), "Removed stablehlo.negate 1");
    VERIFY_CONTAINS(Driver::textOf(user.window), "inferred");

    paste(user, "Dear all, nothing here is IR.");
    VERIFY_CONTAINS(user.window.error(), "MLIR");
    QCOMPARE(user.column("Passes", 0).size(), 3);
  }

  void theSelectionFollowsThroughRenumberingAndHiddenPasses() {
    Driver user;
    paste(user, threePasses());
    user.clickInText(user.node("%1"));
    user.press(Qt::Key_BracketLeft);
    QCOMPARE(user.snapshot().header().name, "First");
    QCOMPARE(user.selectedName(), "%2");

    user.choose("Compare with", "Last");
    VERIFY_CONTAINS(Driver::textOf(user.window), "Compare (inferred) with");
    QCOMPARE(diagramOf(user).boxOf(user.node("%1"))->mark, Mark::Added);
  }

  void callsCanBeEnteredAndLeft() {
    Driver user;
    paste(user, threePasses());
    const std::string caller = functionOnShow(user);
    user.clickInGraph(user.node("%out"), true);
    QVERIFY(functionOnShow(user).ends_with("helper"));
    user.press(Qt::Key_BracketLeft);
    QVERIFY(functionOnShow(user).ends_with("helper"));
    user.press(Qt::Key_Backspace);
    QCOMPARE(functionOnShow(user), caller);
    user.choose("Function", "helper");
    QVERIFY(functionOnShow(user).ends_with("helper"));
  }

  void aFunctionWithBlocksIsDrawnAsItsControlFlow() {
    Driver user;
    paste(user, kLoop);
    QVERIFY(diagramOf(user).isControlFlow);
    QCOMPARE(diagramOf(user).boxes.size(), 3);
    std::set<std::pair<uint32_t, uint32_t>> jumps;
    for (const Link& link : diagramOf(user).links) jumps.emplace(link.from, link.to);
    QVERIFY((jumps == decltype(jumps){{0, 1}, {1, 1}, {1, 2}}));

    user.clickInGraph(user.node("%next"), true);
    QVERIFY(!diagramOf(user).isControlFlow);
    QCOMPARE(diagramOf(user).boxOf(user.node("%done"))->title, "icmp");
  }

  void aCutOffDumpIsMarked() {
    Driver user;
    const std::string log = threePasses();
    paste(user, log.substr(0, log.rfind("tanh") + 2));
    QCOMPARE(user.row("Passes", "Last").data(Qt::AccessibleDescriptionRole), "cut off");
    VERIFY_CONTAINS(Driver::textOf(user.bench), "This dump is cut off");
    const auto findings = collectFindings(user.snapshot().timeline(), 2, nullptr);
    QCOMPARE(std::ranges::count_if(findings,
                                   [](const Finding& finding) {
                                     return finding.headline.find("cut off") != std::string::npos;
                                   }),
             1);
  }

  void aFileThatChangesIsReloadedInPlace() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("log.mlir").toStdString();
    std::string log = threePasses();
    writeFileAtomically(path, log);
    Driver user;
    user.open({path});
    user.clickRow("Passes", "Idle");
    user.clickInGraph(user.node("%2"));
    for (const size_t stages : {4U, 5U}) {
      writeFileAtomically(path, log += dumpOf("More", {"abs"}));
      QTRY_COMPARE_WITH_TIMEOUT(user.snapshot().timeline().size(), stages, 60'000);
      QCOMPARE(user.snapshot().header().name, "Idle");
      QCOMPARE(user.selectedName(), "%2");
    }
  }

  void onlyStagesInSightAreCounted() {
    std::string log;
    for (int stage = 0; stage < 3000; ++stage)
      log += dumpOf(cat("Pass", stage), {stage % 2 == 0 ? "abs" : "tanh"});
    Driver user;
    paste(user, log);
    const QStringList counts = user.column("Passes", 1);
    QCOMPARE(counts.back(), "3");
    QVERIFY(counts.count("3") < 100);
  }

  void aMegabyteLineCanBeScrolledAndSearched() {
    std::string numbers;
    while (numbers.size() < 1'000'000) numbers += "1.5, ";
    Driver user;
    paste(user,
          cat("func.func @main() -> tensor<200001xf32> {\n  %0 = arith.constant dense<[", numbers,
              "42.25]> : tensor<200001xf32>\n  return %0 : tensor<200001xf32>\n}\n"));
    user.press(Qt::Key_F, Qt::ControlModifier);
    user.type("42.25");
    TextArea& area = user.bench.text->area();
    QCOMPARE(area.markedText(), "42.25");
    QVERIFY(area.viewport()->rect().contains(
        area.pointOf(user.snapshot().listing->text().find("42.25"))));
    QVERIFY(!area.grab().isNull());
  }

  void buffersAreLinkedToTheSelection() {
    Driver user;
    paste(user, dumpOf("Only", {"abs", "negate", "tanh"}));
    user.press(Qt::Key_5, Qt::ControlModifier);
    // Four results of four floats; each op needs its operand and its result.
    VERIFY_CONTAINS(Driver::textOf(*user.bench.docks.named("Memory").view()),
                    "64 bytes without reuse, 32 bytes live");
    auto& chart = user.find<MemoryChart>("Buffer lifetimes");
    const Buffer buffer = analyzeMemory(user.snapshot().module()).buffers.at(1);
    QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.rectOf(buffer).center().toPoint());
    user.window.settle();
    QCOMPARE(user.selectedName(), "%1");
  }

  /// The answers are those of the corpus's cases/README.md.
  void pastedDumpsShowTheirAnswers_data() {
    QTest::addColumn<QString>("file");
    QTest::addColumn<QString>("stage");
    QTest::addColumn<QStringList>("answers");
    QTest::newRow("yolox") << "yolox_vitis_relay.txt" << ""
                           << QStringList{"Ops 536", "with a ? 492", "nn.conv2d 113",
                                          "dyn.strided_slice", "DynamicToStatic"};
    QTest::newRow("resnet") << "resnet50_vm_relay.txt" << ""
                            << QStringList{"Fused kernels 163", "nn.conv2d 53", "163 buffers",
                                           "161,891,904 bytes", "13,887,488 bytes"};
    QTest::newRow("nanotrack") << "nanotrack_relax.txt" << ""
                               << QStringList{"Ops 141", "Removed R.reshape 44", "R.nn.conv2d 48"};
    QTest::newRow("maskrcnn") << "maskrcnn_fp16_relay.txt" << ""
                              << QStringList{"nn.conv2d 81", "cast 459", "layout_transform 224"};
    QTest::newRow("mobilenet") << "mobilenetv2_iree_mlir.txt" << "MHLOToMHLOPreprocessing"
                               << QStringList{"Removed mhlo.batch_norm_inference 52",
                                              "mhlo.convolution 52"};
  }

  void pastedDumpsShowTheirAnswers() {
    REQUIRE_CORPUS();
    QFETCH(QString, file);
    QFETCH(QString, stage);
    QFETCH(QStringList, answers);
    Driver user;
    user.open({corpusPath("pasted/" + file.toStdString())});
    if (!stage.isEmpty()) user.clickRow("Passes", stage);
    QString shown = user.inspectorText() + Driver::textOf(*user.bench.findings);
    user.press(Qt::Key_5, Qt::ControlModifier);
    shown += Driver::textOf(*user.bench.docks.named("Memory").view());
    for (const QString& answer : answers) QVERIFY2(shown.contains(answer), qPrintable(answer));
  }
};

QTEST_MAIN(LogWindowTest)
#include "log_window_test.moc"
