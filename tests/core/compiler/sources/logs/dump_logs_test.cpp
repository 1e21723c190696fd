#include <QDir>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTest>

#include <random>
#include <thread>

#include "core/compiler/analysis/dump_origins.h"
#include "core/compiler/analysis/memory.h"
#include "core/compiler/analysis/structural_diff.h"
#include "core/platform/files.h"
#include "core/support/error.h"
#include "tests/core/compiler/sources/logs/dump_probe.h"
#include "tests/support/files.h"
#include "tests/support/models.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// What a timeline holds, whatever the text looks like.
QStringList summaryOf(const std::string& text) {
  const TimelinePtr timeline = openText(text, {});
  QStringList summary = stageNames(*timeline);
  for (size_t index = 0; index < timeline->size(); ++index) {
    const Probe probe(timeline, index);
    summary << probe.diagnostics();
    for (const Node* node : probe.module().allNodes())
      summary << qt(cat(node->location.line, node->name, node->op,
                        indexOf(probe.module().parent(node->id)))) +
                     probe.operands(*node);
  }
  return summary;
}

/// Opens a text that may be damaged, and does to it all that the window would.
QString flawAfterOpening(const std::string& text) {
  TimelinePtr timeline;
  try {
    timeline = openText(text, {});
  } catch (const Error& error) {
    return qt(error.what()).contains("no IR found") ? QString() : qt(error.what());
  }
  for (size_t index = 0; index < timeline->size(); ++index) {
    const Probe probe(timeline, index);
    if (QString flaw = flawIn(probe); !flaw.isEmpty()) return flaw;
    dumpOrigins(probe.module());
    analyzeMemory(probe.module());
    timeline->diff(0, index, Progress::none());
  }
  return {};
}

}  // namespace

class DumpLogsTest : public QObject {
  Q_OBJECT

 private slots:
  void headers_data() {
    QTest::addColumn<QString>("header");
    QTest::addColumn<QString>("name");
    QTest::newRow("2020") << "*** IR Dump After Canonicalizer ***" << "Canonicalizer";
    QTest::newRow("2021") << "// *** IR Dump After a::b::Pass ***" << "a::b::Pass";
    QTest::newRow("2022")
        << "// -----// IR Dump After CSE (cse) ('func.func' operation: @f) //----- //" << "CSE";
    QTest::newRow("options") << "// -----// IR Dump After CSEPass: cse{depth=1} //----- //"
                             << "CSEPass";
    QTest::newRow("before") << "// -----// IR Dump Before CSE (cse) //----- //" << "before CSE";
  }

  void headers() {
    QFETCH(QString, header);
    const TimelinePtr timeline =
        openText(header.toStdString() + "\nfunc @f() {\n  return\n}\n", {});
    QTEST(qt(timeline->headers()[0].name), "name");
    QCOMPARE(timeline->format(), "mlir");
  }

  void passesAreNamedByTheLinesAhead() {
    QCOMPARE(stageNames(*openText(sampleDump("stem_relay.log"), {})),
             (QStringList{"InferType", "DynamicToStatic", "FuseOps"}));
    QCOMPARE(stageNames(*openText(sampleDump("block_relax.log"), {})),
             (QStringList{"before FoldConstant", "FoldConstant"}));
  }

  void dumpsWithNothingBetweenThemAreApart() {
    for (const auto& [name, text] : ownDumps())
      QVERIFY2(openText(text + text, {})->size() == 2 * openText(text, {})->size(),
               qPrintable(name));
  }

  void aFunctionIsShownWithinTheModuleLastSeen() {
    const TimelinePtr timeline = openText(sampleDump("conv_mlir.log"), {});
    const Probe probe(timeline, 2);
    QCOMPARE(qt(probe.module().entry()->name), "square");
    // @main is as the dump before left it, and each line keeps its number in the file.
    QCOMPARE(probe.count("stablehlo.reshape"), 0);
    QCOMPARE(probe.firstOp("stablehlo.convolution").location.line, 26u);
    QCOMPARE(probe.firstOp("arith.mulf").location.line, 37u);
    const size_t line = probe.listing->lineAt(probe.listing->text().find("arith.mulf"));
    QCOMPARE(probe.listing->lineNumber(line), 37u);
    // Only an alias was written out.
    QVERIFY(!probe.stage->changed);
    QVERIFY(Probe(timeline, 1).stage->changed);
  }

  void anInnerModuleDoesNotReplaceTheOuter() {
    const std::string header = "// -----// IR Dump After P //----- //\n";
    const Probe probe(
        header +
        "module {\nfunc.func @host() {\nreturn\n}\nhal.executable @e {\nbuiltin.module {\n"
        "func.func @kernel() {\nreturn\n}\n}\n}\n}\n" +
        header + "module {\nllvm.func @kernel() {\nllvm.return\n}\n}\n");
    QCOMPARE(probe.module().functions().size(), 2u);
    QCOMPARE(qt(probe.node("kernel").op), "llvm.func");
  }

  void aFailedPassHasItsError() {
    const Probe probe(sampleDump("conv_mlir.log"));
    QVERIFY(probe.stage->failed);
    QCOMPARE(qt(probe.stage->error), "failed to legalize operation 'stablehlo.reduce'");
  }

  void anOmittedLlvmDumpChangesNothing() {
    const Probe probe(sampleDump("sum_llvm.log"), 2);
    QVERIFY(!probe.stage->changed);
    QCOMPARE(probe.count("shl"), 1);
    QCOMPARE(probe.count("phi"), 2);
  }

  void disguises_data() {
    QTest::addColumn<QString>("pattern");
    QTest::addColumn<QString>("replacement");
    QTest::newRow("CRLF") << "\n" << "\r\n";
    QTest::newRow("byte-order mark") << "\\A" << "\uFEFF";
    QTest::newRow("trailing spaces") << "\n" << "  \n";
    QTest::newRow("no indentation") << "^ +" << "";
    QTest::newRow("no-break spaces") << "  " << "\u00A0\u00A0";
    QTest::newRow("colours") << "(\\w+)" << "\x1B[1;32m\\1\x1B[0m";
    QTest::newRow("CI timestamps") << "^" << "2031-02-03T04:05:06.789Z ";
    QTest::newRow("Python logging") << "^" << "DEBUG:root:";
    QTest::newRow("MPI") << "^" << "[1,0]<stderr>:";
    QTest::newRow("quoted") << "^" << "> ";
  }

  void disguises() {
    QFETCH(QString, pattern);
    QFETCH(QString, replacement);
    const QRegularExpression expression(pattern, QRegularExpression::MultilineOption);
    for (const auto& [name, text] : ownDumps())
      QCOMPARE(summaryOf(qt(text).replace(expression, replacement).toStdString()), summaryOf(text));
  }

  void utf16IsRead() {
    const std::string text = sampleDump("conv_mlir.log");
    const QString wide = QChar::ByteOrderMark + qt(text);
    QCOMPARE(summaryOf({reinterpret_cast<const char*>(wide.utf16()),
                        static_cast<size_t>(wide.size()) * 2}),
             summaryOf(text));
  }

  void aBadLineIsMarkedAndTheRestIsRead() {
    const Probe probe(
        "def @main(%x) {\n%0 = exp(%x);\n%1 = add(%0, ...;\n%2 = log(%1);\n%2\n}\nThanks!\n");
    QCOMPARE(probe.stage->counts.ops, 2);
    QCOMPARE(probe.operands("%2"), "%1");
    QCOMPARE(probe.module().info().diagnostics.at(0).line, 3u);
    QCOMPARE(probe.listing->spanAt(probe.listing->text().find("..."))->kind, SpanKind::Unreadable);
    QVERIFY(!probe.stage->truncated);
    QVERIFY(!qt(probe.listing->text()).contains("Thanks"));
  }

  void aCutIsNoticed_data() {
    QTest::addColumn<QString>("sample");
    QTest::addColumn<QString>("cutAt");
    QTest::addColumn<int>("ops");
    QTest::newRow("relay") << "stem_relay.log" << "channels=8" << 3;
    QTest::newRow("relax") << "block_relax.log" << "lv, lv1)" << 2;
    QTest::newRow("mlir") << "conv_mlir.log" << "init: " << 2;
    QTest::newRow("llvm") << "sum_llvm.log" << "erm = call" << 3;
    QTest::newRow("hlo") << "dense_hlo.txt" << "%dot.2)" << 2;
  }

  void aCutIsNoticed() {
    QFETCH(QString, sample);
    QFETCH(QString, cutAt);
    const std::string text = sampleDump(sample.toStdString());
    const Probe probe(text.substr(0, text.find(cutAt.toStdString())) + "\nSign in to comment\n");
    QVERIFY(probe.stage->truncated);
    QTEST(static_cast<int>(probe.stage->counts.ops), "ops");
    QVERIFY(!qt(probe.listing->text()).contains("Sign in"));
  }

  void anyCutIsSurvived() {
    for (const auto& [name, text] : ownDumps()) {
      for (size_t offset = 0; offset < text.size(); offset += 3) {
        const QString flaw =
            flawAfterOpening(text.substr(0, offset)) + flawAfterOpening(text.substr(offset));
        QVERIFY2(flaw.isEmpty(),
                 qPrintable(QString("%1 at %2: %3").arg(name).arg(offset).arg(flaw)));
      }
    }
  }

  void damageIsSurvived() {
    std::mt19937 random(1);
    const int rounds = qEnvironmentVariableIsSet("IRSCOPE_FUZZ_ROUNDS")
                           ? qEnvironmentVariableIntValue("IRSCOPE_FUZZ_ROUNDS")
                           : 400;
    for (const auto& [name, original] : ownDumps()) {
      for (int round = 0; round < rounds; ++round) {
        std::string text = original;
        for (int edit = 0; edit < 4; ++edit) {
          const size_t longest = random() % 2 ? 3 : 120;
          const std::string piece = original.substr(random() % original.size(), random() % longest);
          text.replace(random() % text.size(), random() % longest, piece);
        }
        const QString flaw = flawAfterOpening(text);
        QVERIFY2(flaw.isEmpty(), qPrintable(flaw + '\n' + qt(text)));
      }
    }
  }

  void deepNestingIsSurvived() {
    constexpr int kDepth = 50'000;
    const std::string relax = "@R.function\ndef f(x):\n  y = ";
    for (const std::string& text : {
             "def @f(%x) {\n" + repeated("exp(", kDepth) + "%x" + repeated(")", kDepth) + "\n}",
             "def @f(%x: " + repeated("(", kDepth) + ") {\n%x\n}",
             "def @f(%x) {\n" + repeated("if (%x) {\n", kDepth),
             "def @f(%x) {\nlet %t = %x;\n" + repeated("let %t = (%t, %t);\n", 1000) + "%t\n}",
             relax + repeated("R.exp(", kDepth) + "x" + repeated(")", kDepth),
             relax + "x" + repeated(" + x", kDepth),
             relax + "x" + repeated("[0]", kDepth),
             relax + "x\n" + repeated("if x:\n", kDepth),
             repeated("@R.function\ndef f(x):\n", 1000),
             "// *** IR Dump After P ***\n" + repeated("module @m {\n", kDepth),
             "func @f() {\n" + repeated("\"a.b\"() ({\n", kDepth) +
                 repeated("}) : () -> ()\n", kDepth),
             std::string("#a = [#a, #a]\nfunc @f() {\na.b {c = #a}\n}"),
             "HloModule m\nENTRY e {\n%a = " + repeated("(", kDepth) + repeated(")", kDepth) +
                 " tuple()\n}",
         })
      QCOMPARE(flawAfterOpening(text), QString());
  }

  void aLongChainIsNoNesting() {
    constexpr int kLength = 30'000;
    const Probe probe("def @f(%x) {\n" + repeated("let %x = exp(%x);\n", kLength) + "%x\n}");
    QCOMPARE(probe.stage->counts.ops, kLength);
    QVERIFY(
        diffByStructure(probe.module(), probe.module(), matchNodes(probe.module(), probe.module()))
            .empty());
  }

  void textWithoutIrNamesTheFormats() {
    const QString message =
        errorOf([] { openText("We define a module and a func, then def it.\n", {}); });
    for (const char* format : {"Relay", "Relax", "MLIR", "LLVM", "HLO"})
      QVERIFY(message.contains(format));
  }

  void filesComeInNaturalOrder() {
    const QTemporaryDir folder;
    const auto write = [&](const char* name, const std::string& text) {
      std::string path = folder.filePath(name).toStdString();
      writeFileAtomically(path, text);
      return path;
    };
    const std::string dump = sampleDump("dense_hlo.txt");
    const std::vector paths{write("10_dce.txt", dump), write("2_cse.txt", dump)};
    write("notes.txt", "Nothing to see.");
    write("weights.bin", std::string(100, '\0'));
    QCOMPARE(stageNames(*openTimeline({folder.path().toStdString()}, {})),
             (QStringList{"2_cse", "10_dce"}));
    QCOMPARE(stageNames(*openTimeline(paths, {})), (QStringList{"2_cse", "10_dce"}));
    QCOMPARE(stageNames(*openTimeline({write("before.txt", dump), write("after.txt", dump)}, {})),
             (QStringList{"before", "after"}));
  }

  void aLargeLogIsReadOnDemand() {
    constexpr int kCopies = 5000;
    const QTemporaryDir folder;
    const std::string path = folder.filePath("large.log").toStdString();
    const std::string sample = sampleDump("conv_mlir.log");
    writeFileAtomically(path, repeated(sample, kCopies));
    const TimelinePtr timeline = openTimeline({path}, {});
    QCOMPARE(timeline->size(), 4u * kCopies);
    QCOMPARE(Probe(timeline, 4 * kCopies - 2).firstOp("arith.mulf").location.line,
             qt(sample).count('\n') * (kCopies - 1) + 37);

    // As when the compiler is run again.
    QVERIFY(QFile::resize(qt(path), 1000));
    QVERIFY(errorOf([&] { timeline->stage(100, Progress::none()); }).contains("has changed"));
  }

  void threadsSeeTheSameStages() {
    const TimelinePtr timeline = openText(repeated(sampleDump("conv_mlir.log"), 50), {});
    std::atomic<int> wrong = 0;
    const auto visit = [&](size_t stride) {
      for (size_t step = 0; step < timeline->size(); ++step) {
        const size_t index = step * stride % timeline->size();
        wrong += Probe(timeline, index).count("stablehlo.reshape") != (index % 4 == 0);
      }
    };
    {
      const std::jthread forwards(visit, 1);
      const std::jthread jumping(visit, 37);
    }
    QCOMPARE(wrong.load(), 0);
  }
};

QTEST_APPLESS_MAIN(DumpLogsTest)

#include "dump_logs_test.moc"
