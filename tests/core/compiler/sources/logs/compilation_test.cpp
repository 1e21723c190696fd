#include <QTest>

#include <random>

#include "core/compiler/timeline/alignment.h"
#include "core/compiler/timeline/op_history.h"
#include "tests/core/compiler/sources/logs/dump_probe.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string headerOf(std::string_view title) {
  return cat("// -----// IR Dump ", title, " //----- //\n");
}

/// One function, whose `ops` are like "math.exp" or "math.exp loc(…)", each on the one before.
std::string chainOf(std::string_view name, const std::vector<std::string>& ops) {
  std::string text = cat("func.func @", name, "(%x: tensor<4xf32>) -> tensor<4xf32> {\n");
  std::string last = "%x";
  for (size_t index = 0; index < ops.size(); ++index) {
    const size_t end = std::min(ops[index].find(' '), ops[index].size());
    text += cat("  %", index, " = ", ops[index].substr(0, end), ' ', last, " : tensor<4xf32>",
                ops[index].substr(end), '\n');
    last = cat('%', index);
  }
  return cat(text, "  return ", last, " : tensor<4xf32>\n}\n");
}

std::string dumpAfter(std::string_view pass, const std::vector<std::string>& ops) {
  return cat(headerOf(cat("After ", pass)), "module {\n", chainOf("f", ops), "}\n");
}

/// "stage effect op" for each step.
QStringList historyIn(const std::string& log, size_t stage, std::string_view node) {
  const TimelinePtr timeline = openText(log, {});
  const Probe probe(timeline, stage);
  QStringList steps;
  for (const HistoryStep& step :
       historyOf({timeline, stage, probe.stage->module, probe.node(node).id}, Progress::none())
           .steps)
    steps << qt(cat(step.stage, ' ', nameOf(step.effect), step.ops.empty() ? "" : " ",
                    step.ops.empty() ? "" : step.ops[0].op));
  return steps;
}

size_t longestCommon(const std::string& a, const std::string& b) {
  std::vector table(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i < a.size(); ++i)
    for (size_t j = 0; j < b.size(); ++j)
      table[i + 1][j + 1] =
          a[i] == b[j] ? table[i][j] + 1 : std::max(table[i][j + 1], table[i + 1][j]);
  return table.back().back();
}

}  // namespace

class CompilationTest : public QObject {
  Q_OBJECT

 private slots:
  void anOpIsFollowedByItsLocationThoughTheOrderChanges() {
    const std::string log = dumpAfter("A", {R"(a.one loc("m":1:1))", R"(a.two loc("m":2:1))"}) +
                            dumpAfter("B", {R"(b.x loc("m":2:1))", R"(b.y loc("m":1:1))"}) +
                            dumpAfter("C", {R"(c.both loc(fused["m":1:1, "m":2:1]))"});
    QCOMPARE(historyIn(log, 0, "%0"),
             (QStringList{"0 seen a.one", "1 replaced b.y", "2 replaced c.both"}));
    QCOMPARE(historyIn(log, 1, "%0"),
             (QStringList{"0 seen a.two", "1 replaced b.x", "2 replaced c.both"}));
  }

  void withoutLocationsItIsFollowedByItsNeighbours() {
    const std::string log = dumpAfter("A", {"math.exp", "a.middle", "math.log"}) +
                            dumpAfter("Idle", {"math.exp", "a.middle", "math.log"}) +
                            dumpAfter("B", {"math.exp", "b.middle", "math.log"}) +
                            dumpAfter("C", {"math.exp", "math.log"});
    QCOMPARE(historyIn(log, 0, "%1"),
             (QStringList{"0 seen a.middle", "2 replaced b.middle", "3 removed"}));
  }

  void aCallKeepsItsKernelWhenAllCallsAreRewritten() {
    const std::string head =
        "@I.ir_module\nclass Module:\n  @R.function\n  def main(x):\n    cls = Module\n";
    const TimelinePtr timeline =
        openText(head +
                     "    a = R.call_tir(cls.conv, (x,))\n    b = R.call_tir(cls.relu, (a,))\n    "
                     "return b\n" +
                     head +
                     "    p = R.builtin.alloc_tensor()\n    cls.conv(x, p)\n"
                     "    q = R.builtin.alloc_tensor()\n    cls.relu(p, q)\n    return q\n",
                 {});
    const Probe probe(timeline, 0);
    const OpHistory history =
        historyOf({timeline, 0, probe.stage->module, probe.node("a").id}, Progress::none());
    QCOMPARE(history.steps.size(), 2);
    QCOMPARE(history.steps[1].ops.size(), 1);
    QCOMPARE(history.steps[1].ops[0].line, 15);
  }

  void aFusedFunctionBecomesTheKernelOfItsName() {
    const auto moduleOf = [](std::string_view decorator, std::string_view body,
                             std::string_view main) {
      std::string text = "@I.ir_module\nclass Module:\n";
      for (const char* name : {"one", "two"})
        text += cat("  @", decorator, "\n  def ", name, "(x):\n    cls = Module\n", body);
      return cat(text, "  @R.function\n  def main(x):\n    cls = Module\n", main, "    return b\n");
    };
    const TimelinePtr timeline = openText(
        moduleOf("R.function", "    lv = R.call_tir(cls.conv, (x,))\n    return lv\n",
                 "    a = cls.two(x)\n    b = cls.one(a)\n") +
            moduleOf("T.prim_func", "    x[0] = x[1]\n",
                     "    a = R.call_tir(cls.two, (x,))\n    b = R.call_tir(cls.one, (a,))\n"),
        {});
    const Probe probe(timeline, 0);
    QCOMPARE(historyOf({timeline, 0, probe.stage->module, probe.node("lv").id}, Progress::none())
                 .kernels()
                 .first,
             std::vector<std::string>{"one"});
  }

  void layersThatAreAlikeAreToldApartByTheirWeights() {
    const std::string dot = R"(, metadata={op_name="jit(f)/dot_general"})";
    const std::string entry =
        "ENTRY main {\n%x = f32[4,4] parameter(0)\n%v = f32[4,4] parameter(1)\n%w = f32[4,4] "
        "parameter(2)\n";
    const auto fusedAs = [&](std::string_view name) {
      return cat('%', name, " {\n%p = f32[4,4] parameter(0)\n%q = f32[4,4] parameter(1)\n",
                 "ROOT %d = f32[4,4] dot(%p, %q)", dot, "\n}\n");
    };
    const TimelinePtr timeline =
        openText(cat("HloModule m\n", entry, "%a = f32[4,4] dot(%x, %v)", dot,
                     "\nROOT %b = f32[4,4] dot(%a, %w)", dot, "\n}\n", "HloModule m\n",
                     fusedAs("fused_last"), fusedAs("fused_first"), entry,
                     "%f = f32[4,4] fusion(%x, %v), kind=kLoop, calls=%fused_first\n",
                     "ROOT %g = f32[4,4] fusion(%f, %w), kind=kLoop, calls=%fused_last\n}\n"),
                 {});
    const Probe probe(timeline, 0);
    for (const auto& [node, kernel] :
         {std::pair("%a", "fused_first"), std::pair("%b", "fused_last")})
      QCOMPARE(historyOf({timeline, 0, probe.stage->module, probe.node(node).id}, Progress::none())
                   .kernels()
                   .first,
               std::vector<std::string>{kernel});
  }

  void aModulesAttributesAreInTheDiff() {
    const auto dumpFor = [](std::string_view target) {
      return cat(headerOf("After P"), "module attributes {target = \"", target, "\"} {\n",
                 chainOf("f", {"a.a"}), "}\n");
    };
    const TimelinePtr timeline = openText(dumpFor("cuda:80") + dumpFor("cuda:90"), {});
    QCOMPARE(timeline->diff(0, 1, Progress::none()).changed.size(), 1);
  }

  void layersKeepTheirOrderAndSizeThoughTheirNeighboursMislead() {
    const auto product = [](std::string_view name, std::string_view of, std::string_view shape) {
      return cat(name, " = linalg.matmul ins(", of, ", ", of, " : f32, f32) -> tensor<", shape,
                 "xf32>\n");
    };
    const std::string head = headerOf("After P") + "func.func @f(%x: f32, %y: f32) {\n";
    const TimelinePtr timeline = openText(
        cat(head, product("%small", "%x", "2x4"), product("%large", "%y", "8x8"), "return\n}\n",
            head, product("%small", "%y", "1x8"), product("%large", "%x", "1x64"), "return\n}\n"),
        {});
    const Probe probe(timeline, 0);
    const OpHistory history =
        historyOf({timeline, 0, probe.stage->module, probe.node("%small").id}, Progress::none());
    QCOMPARE(qt(history.steps.at(1).ops.at(0).name), "%small");
  }

  void aNewOpIsCreditedToItsPass() {
    const std::string log = dumpAfter("A", {"math.exp", "math.log"}) +
                            dumpAfter("B", {"math.exp", "b.copy", "math.log"}) +
                            dumpAfter("Idle", {"math.exp", "b.copy", "math.log"});
    QCOMPARE(historyIn(log, 2, "%1"), QStringList{"1 created b.copy"});
  }

  void aDumpFromBeforeIsCreditedWithinItsFunction() {
    const std::string both = chainOf("f", {"a.a"}) + chainOf("g", {"a.a"});
    const TimelinePtr timeline =
        openText(cat(headerOf("Before Outer"), "module {\n", both, "}\n", headerOf("Before One"),
                     chainOf("f", {"a.a"}), headerOf("Before Two"), chainOf("f", {"b.b"}),
                     headerOf("Before One"), chainOf("g", {"a.a"})),
                 {});
    QStringList passes;
    for (const StageHeader& header : timeline->headers())
      passes << qt(cat(header.pass(), '@', header.dump.value().function));
    QCOMPARE(passes, (QStringList{"@", "Outer@f", "One@f", "Outer@g"}));
  }

  void aModuleCompiledOnTheSideIsPassedOver() {
    const TimelinePtr timeline = openText(
        cat(dumpAfter("A", {"math.exp", "math.log"}), headerOf("After Inner"), "module {\n",
            chainOf("jit_eval", {"a.a"}), "}\n", dumpAfter("B", {"math.exp"})),
        {});
    QVERIFY(timeline->headers()[1].dump.value().isInner);
    QCOMPARE(timeline->stageBefore(2), std::optional<size_t>(0));
  }

  void timesGoToTheirPasses() {
    const TimelinePtr timeline = openText(
        dumpAfter("CSE", {"a.a"}) + dumpAfter("Inliner", {"b.b"}) +
            R"(===-------------------------------------------------------------------------===
                         ... Execution time report ...
===-------------------------------------------------------------------------===
  Total Execution Time: 0.0500 seconds

  ----Wall Time----  ----Name----
    0.0050 ( 10.0%)  Parser
    0.0150 ( 30.0%)  CSE
    0.0300 ( 60.0%)  Inliner
    0.0500 (100.0%)  Total
)",
        {});
    QCOMPARE(timeline->headers()[0].dump.value().milliseconds, 15.0);
    QCOMPARE(timeline->headers()[1].dump.value().milliseconds, 30.0);
  }

  void aWarningIsOnTheOpWithItsLocation() {
    const TimelinePtr timeline =
        openText("m.mlir:2:1: warning: this is slow\nm.mlir:2:1: note: try another layout\n" +
                     dumpAfter("A", {R"(a.one loc("m.mlir":1:1))", R"(a.two loc("m.mlir":2:1))"}),
                 {});
    const std::vector<Remark> remarks = timeline->remarks(0, Progress::none());
    QCOMPARE(remarks.size(), 1);
    QCOMPARE(qt(remarks[0].message), "this is slow");
    QVERIFY(qt(remarks[0].notes.at(0)).contains("try another layout"));
    QCOMPARE(remarks[0].nodes, std::vector{Probe(timeline, 0).node("%1").id});
    QVERIFY(!timeline->failure(Progress::none()));
  }

  void anAlignmentPairsAsManyPassesAsCanBe() {
    std::mt19937 random(18);
    const auto somePasses = [&] {
      std::string passes(2 + random() % 12, ' ');
      for (char& pass : passes) pass = static_cast<char>('A' + random() % 4);
      return passes;
    };
    const auto logOf = [](const std::string& passes) {
      std::string log;
      for (const char pass : passes) log += dumpAfter(std::string(1, pass), {"math.exp"});
      return openText(log, {});
    };
    for (int round = 0; round < 200; ++round) {
      const std::string a = somePasses();
      const std::string b = somePasses();
      const Alignment alignment = alignStages(*logOf(a), *logOf(b), true, Progress::none());
      std::pair<size_t, size_t> next;
      size_t pairs = 0;
      for (const Alignment::Row& row : alignment.rows) {
        if (row.a) QCOMPARE(*row.a, next.first++);
        if (row.b) QCOMPARE(*row.b, next.second++);
        if (!row.a || !row.b) continue;
        QCOMPARE(a[*row.a], b[*row.b]);
        ++pairs;
      }
      QCOMPARE(next, std::pair(a.size(), b.size()));
      QCOMPARE(pairs, longestCommon(a, b));
      QVERIFY(!alignment.firstDivergence());
    }
  }

  void locationsAreNoDivergence() {
    const auto logOf = [](const std::string& file, const std::string& last) {
      return openText(dumpAfter("A", {cat("a.a loc(\"", file, "\":1:1)")}) + dumpAfter("B", {last}),
                      {});
    };
    const Alignment alignment =
        alignStages(*logOf("one", "b.b"), *logOf("two", "c.c"), false, Progress::none());
    QCOMPARE(alignment.firstDivergence(), &alignment.rows.at(1));
  }

  void aGenericSaysWhatItComputes_data() {
    QTest::addColumn<QString>("maps");
    QTest::addColumn<QString>("iterators");
    QTest::addColumn<QString>("body");
    QTest::addColumn<QString>("words");
    QTest::addColumn<QString>("kind");
    const QString product = "%m = arith.mulf %p, %q : f32\n%r = arith.addf %o, %m : f32";
    QTest::newRow("matmul") << "(d0, d2)|(d2, d1)|(d0, d1)" << "reduction" << product << "matmul"
                            << "MatMul";
    QTest::newRow("conv") << "(d0, d1 + d2)|(d0, d2)|(d0, d1)" << "reduction" << product << "conv"
                          << "Conv";
    QTest::newRow("reduce") << "(d0, d2)|(d0, d1)|(d0, d1)" << "reduction"
                            << "%r = arith.maximumf %p, %o : f32" << "reduce max" << "ReduceMax";
    QTest::newRow("fused") << "(d0, d1)|(d1, d2)|(d0, d1)" << "parallel"
                           << "%s = arith.addf %p, %q : f32\n%c = arith.cmpf ugt, %s, %zero : f32\n"
                              "%r = arith.select %c, %s, %zero : f32"
                           << "add + relu" << "Add";
  }

  void aGenericSaysWhatItComputes() {
    QFETCH(QString, maps);
    QFETCH(QString, iterators);
    QFETCH(QString, body);
    const QString map = "affine_map<(d0, d1, d2) -> ";
    const Probe probe(
        QString("func.func @f(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {\n"
                "%zero = arith.constant 0.0 : f32\n"
                "%g = linalg.generic {indexing_maps = [" +
                map + maps.replace("|", ">, " + map) +
                ">], iterator_types = [\"parallel\", \"parallel\", \"" + iterators +
                "\"]} ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) {\n"
                "^bb0(%p: f32, %q: f32, %o: f32):\n" +
                body +
                "\nlinalg.yield %r : f32\n} -> tensor<4x4xf32>\nreturn %g : tensor<4x4xf32>\n}\n")
            .toStdString());
    QTEST(qt(probe.node("%g").attributes.text("computes")), "words");
    QTEST(qt(probe.node("%g").kind), "kind");
  }
};

QTEST_APPLESS_MAIN(CompilationTest)
#include "compilation_test.moc"
