#include <QTest>

#include "core/compiler/analysis/dump_origins.h"
#include "core/compiler/analysis/memory.h"
#include "core/compiler/analysis/structural_diff.h"
#include "tests/core/compiler/sources/logs/dump_probe.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// "-%1 +%2 ~%3".
QString changesBetween(const Probe& before, const Probe& after) {
  const StageDiff diff =
      diffByStructure(before.module(), after.module(), matchNodes(before.module(), after.module()));
  QStringList changes;
  for (const NodeId id : diff.removed) changes << '-' + qt(before.module().node(id).name);
  for (const NodeId id : diff.added) changes << '+' + qt(after.module().node(id).name);
  for (const StageDiff::Change& change : diff.changed)
    changes << qt(cat('~', after.module().node(change.after).name, ':', change.what));
  return changes.join(' ');
}

/// The statements start at line 2.
std::string relayFunction(const QString& parameters, QString statements) {
  return ("def @main(" + parameters + ") {\n" + statements.replace("; ", ";\n") + "\n}\n")
      .toStdString();
}

}  // namespace

class DumpAnalysesTest : public QObject {
  Q_OBJECT

 private slots:
  void diff_data() {
    QTest::addColumn<QString>("after");
    QTest::addColumn<QString>("changes");
    QTest::newRow("renumbered and reordered")
        << "%7 = log(%y); %5 = exp(%x); %6 = clip(%5, a_max=6f); %8 = subtract(%6, %7); %9 = "
           "add(%8, 1f); %9"
        << "";
    QTest::newRow("removed")
        << "%0 = exp(%x); %1 = log(%y); %2 = subtract(%0, %1); %3 = add(%2, 1f); %3" << "-%1";
    QTest::newRow("added") << "%0 = exp(%x); %1 = exp(%0); %2 = clip(%1, a_max=6f); %3 = log(%y); "
                              "%4 = subtract(%2, %3); %5 = add(%4, 1f); %5"
                           << "+%1";
    QTest::newRow("replaced") << "%0 = exp(%x); %1 = nn.relu(%0); %2 = log(%y); %3 = subtract(%1, "
                                 "%2); %4 = add(%3, 1f); %4"
                              << "-%1 +%1";
    QTest::newRow("attribute") << "%0 = exp(%x); %1 = clip(%0, a_max=7f); %2 = log(%y); %3 = "
                                  "subtract(%1, %2); %4 = add(%3, 1f); %4"
                               << "~%1:attributes";
    QTest::newRow("swapped operands") << "%0 = exp(%x); %1 = clip(%0, a_max=6f); %2 = log(%y); %3 "
                                         "= subtract(%2, %1); %4 = add(%3, 1f); %4"
                                      << "~%3:operands";
    QTest::newRow("constant") << "%0 = exp(%x); %1 = clip(%0, a_max=6f); %2 = log(%y); %3 = "
                                 "subtract(%1, %2); %4 = add(%3, 2f); %4"
                              << "~%4:operands";
    QTest::newRow("type") << "%0 = exp(%x) /* ty=float16 */; %1 = clip(%0, a_max=6f); %2 = "
                             "log(%y); %3 = subtract(%1, %2); %4 = add(%3, 1f); %4"
                          << "~%0:type";
  }

  void diff() {
    QFETCH(QString, after);
    const QString before =
        "%0 = exp(%x); %1 = clip(%0, a_max=6f); %2 = log(%y); %3 = subtract(%1, %2); %4 = add(%3, "
        "1f); %4";
    QTEST(changesBetween(Probe(relayFunction("%x, %y", before)),
                         Probe(relayFunction("%x, %y", after))),
          "changes");
  }

  void foldingAConstantOnlyRemoves() {
    const std::string log = sampleDump("block_relax.log");
    QCOMPARE(changesBetween(Probe(log, 0), Probe(log, 1)), "-lv1");
  }

  void fusionKeepsTheOps() {
    const std::string log = sampleDump("stem_relay.log");
    QCOMPARE(changesBetween(Probe(log, 1), Probe(log, 2)), "");
  }

  void aNodeIsFollowedBothWays() {
    const TimelinePtr timeline = openText(sampleDump("block_relax.log"), {});
    const Probe before(timeline, 0);
    const Probe after(timeline, 1);
    QCOMPARE(timeline->follow(before.node("lv3").id, 0, 1, Progress::none()), after.node("lv2").id);
    QCOMPARE(timeline->follow(after.node("lv2").id, 1, 0, Progress::none()), before.node("lv3").id);
    QCOMPARE(timeline->follow(before.node("lv1").id, 0, 1, Progress::none()), NodeId::None);
  }

  void origins_data() {
    QTest::addColumn<QString>("statements");
    QTest::addColumn<QString>("origins");
    const QString dynamic = " /* ty=Tensor[(?), float32] */";
    const QString sizes = " /* ty=Tensor[(1), int64] */";
    QTest::newRow("constant sizes")
        << "dyn.reshape(%x, meta[relay.Constant][0]" + sizes + ")" + dynamic << "foldable@2";
    QTest::newRow("a static shape")
        << "%0 = shape_of(%x)" + sizes + "; dyn.reshape(%x, %0)" + dynamic << "foldable@3";
    QTest::newRow("an unbound parameter") << "dyn.reshape(%x, %size)" + dynamic << "parameter@2";
    QTest::newRow("computed sizes")
        << "%0 = argmax(%x)" + sizes + "; dyn.reshape(%x, %0)" + dynamic << "data@3";
    QTest::newRow("a dynamic shape") << "%0 = argwhere(%x)" + dynamic + "; %1 = shape_of(%0)" +
                                            sizes + "; dyn.zeros(%1)" + dynamic
                                     << "data@2";
    QTest::newRow("a count") << "%0 = vision.non_max_suppression(%x)" + sizes +
                                    "; dyn.strided_slice(%x, %0)" + dynamic
                             << "data@2";
    QTest::newRow("a count that is no size") << "vision.non_max_suppression(%x)" + sizes << "";
    QTest::newRow("branches") << "if (%size) {\nzeros(shape=[1])" + dynamic +
                                     "\n} else {\nzeros(shape=[2])" + dynamic + "\n}" + dynamic
                              << "branch@2";
    QTest::newRow("no rule") << "acme.filter(%x, 1)" + dynamic << "unknown@2";
  }

  void origins() {
    QFETCH(QString, statements);
    const Probe probe(
        relayFunction("%x: Tensor[(64), float32], %size: Tensor[(1), int64]", statements));
    QTEST(probe.origins().join(' '), "origins");
  }

  void theRemedyIsInTheCompilersTerms() {
    const Probe probe(sampleDump("stem_relay.log"), 0);
    QCOMPARE(probe.origins(), (QStringList{"foldable@3", "foldable@4"}));
    QVERIFY(qt(dumpOrigins(probe.module())[0].remedy).contains("DynamicToStatic"));
  }

  void aSymbolicInputIsTheOnlyOrigin() {
    QCOMPARE(Probe(sampleDump("block_relax.log"), 0).origins(), QStringList{"input@15"});
  }

  void lifetimesInTheVm() {
    const Probe probe(sampleDump("mlp_relay_vm.txt"));
    const MemoryReport report = analyzeMemory(probe.module());
    QVERIFY(report.explicitAllocation);
    // Each of four kernels reads the buffer before its own.
    QCOMPARE(report.liveBytes, (std::vector<int64_t>{1024, 1024 + 1024, 1024 + 64, 64 + 64}));
    QCOMPARE(report.totalBytes, 2 * 1024 + 2 * 64);
    QCOMPARE(report.steps[report.peakStep], probe.node("%run_b").id);
    QCOMPARE(report.plannedBytes, 2048);
  }

  void aBufferThatALoopReadsLivesThroughIt() {
    const Probe probe(R"(func.func @f(%n: index) {
      %outer = memref.alloc() : memref<100xi8>
      %unsized = memref.alloc(%n) : memref<?xi8>
      %view = memref.cast %outer : memref<100xi8> to memref<?xi8>
      scf.for %i = %n to %n step %n {
        acme.read %view : memref<?xi8>
        %inner = memref.alloc() : memref<10xi8>
        acme.write %inner : memref<10xi8>
      }
      %later = memref.alloc() : memref<1xi8>
      acme.write %later : memref<1xi8>
      memref.dealloc %outer : memref<100xi8>
      return
    })");
    const MemoryReport report = analyzeMemory(probe.module());
    QCOMPARE(report.liveBytes, (std::vector<int64_t>{100, 110, 1}));
    QCOMPARE(report.unsized, std::vector{probe.node("%unsized").id});
  }

  void withoutAllocationResultsAreBuffers() {
    const MemoryReport report = analyzeMemory(Probe(sampleDump("stem_relay.log")).module());
    QVERIFY(!report.explicitAllocation);
    // Of three fused kernels: 6x16x16, 8x16x16 and 8x8x8 floats.
    QCOMPARE(report.liveBytes, (std::vector<int64_t>{6144, 6144 + 8192, 8192 + 2048}));
  }

  void aLongChainTakesTwoSlotsInTurn() {
    std::string text = "func.func @main(%0: tensor<16xf32>) {\n";
    for (int n = 0; n < 6000; ++n)
      text += cat("  %", n + 1, " = math.exp %", n, " : tensor<16xf32>\n");
    const MemoryReport report = analyzeMemory(Probe(text + "  return\n}\n").module());
    QCOMPARE(report.plannedBytes, 2 * 64);
    for (int n = 1; n < 6000; ++n) QCOMPARE(report.buffers.at(n).offset, n % 2 * 64);
  }
};

QTEST_APPLESS_MAIN(DumpAnalysesTest)
#include "dump_analyses_test.moc"
