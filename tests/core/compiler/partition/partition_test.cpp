#include <QTest>

#include <numeric>
#include <random>

#include "core/compiler/partition/builtin_profiles.h"
#include "core/compiler/partition/prediction.h"
#include "core/compiler/partition/regions.h"
#include "core/support/text.h"
#include "core/support/topological_order.h"
#include "tests/support/models.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// Whether the graph has a cycle once the ops with the same label are one node.
bool hasCycle(const OpGraph& graph, const std::vector<size_t>& labels) {
  std::vector<std::vector<size_t>> needs(graph.size());
  for (size_t op = 0; op < graph.size(); ++op)
    for (const size_t user : graph.ops()[op].users)
      if (labels[user] != labels[op]) needs[labels[user]].push_back(labels[op]);
  return sortTopologically(needs).cycle.has_value();
}

/// Each rejection as "node rule: reason".
QStringList rejections(const std::string& graph, const Target& target) {
  const ModulePtr module = stageNamed(modelOfText(graph), "infer-shapes")->module;
  QStringList lines;
  for (const Rejection& r : predictPartitions(*module, target).rejected)
    lines << QString::fromStdString(
        cat(module->node(r.node).name, ' ', nameOf(r.rule), ": ", r.reason));
  return lines;
}

TargetPtr profile(const std::string& body) {
  return parseTarget("format = 1\nname = 't'\n" + body, "t.toml");
}

}  // namespace

class PartitionTest : public QObject {
  Q_OBJECT

 private slots:
  void regionsAreMaximalAndAcyclic() {
    std::mt19937 random(2);
    for (int trial = 0; trial < 200; ++trial) {
      const size_t count = 5 + random() % 30;
      std::string text = cat("(float[1] v0) => (v", count, ") {");
      for (size_t i = 1; i <= count; ++i)
        text += cat(" v", i, " = Add(v", i - 1 - random() % std::min<size_t>(i, 3), ", v",
                    random() % i, ')');
      const ModulePtr module = stageNamed(modelOfText(text + '}'), "import")->module;
      const OpGraph graph = OpGraph::ofEntry(*module);
      std::vector<bool> accepted(count);
      for (auto&& flag : accepted) flag = random() % 4 != 0;

      std::vector<size_t> labels(count);
      std::iota(labels.begin(), labels.end(), 0);
      std::vector<bool> covered(count);
      for (const OpSet& region : findRegions(graph, accepted)) {
        for (const size_t op : region) {
          QVERIFY(!covered[op]);
          covered[op] = true;
          labels[op] = region.front();
        }
      }
      QCOMPARE(covered, accepted);
      QVERIFY2(!hasCycle(graph, labels), text.c_str());
      for (size_t op = 0; op < count; ++op) {
        for (const size_t user : graph.ops()[op].users) {
          if (!accepted[op] || !accepted[user] || labels[op] == labels[user]) continue;
          std::vector<size_t> merged = labels;
          std::ranges::replace(merged, labels[user], labels[op]);
          QVERIFY2(hasCycle(graph, merged), text.c_str());
        }
      }
    }
  }

  void reportsWorkAndTraffic() {
    const ModulePtr module =
        stageNamed(modelOfText(R"((float[2,3] x, float[3,5] u, float[5,7] v) => (y) {
      a = MatMul(x, u) b = Sigmoid(a) y = MatMul(b, v) })"))
            ->module;
    const Partitioning all = predictPartitions(*module, *profile("[[rule]]\nops = 'MatMul'"));
    QCOMPARE(all.partitions.size(), 2);
    QCOMPARE(all.partitions[0].macs, 2 * 3 * 5);
    QCOMPARE(all.partitions[0].bytesIn, (2 * 3 + 3 * 5) * 4);
    QCOMPARE(all.partitions[0].bytesOut, 2 * 5 * 4);
    QCOMPARE(all.blockers.at(0).partitionsWithout, 1);

    const Partitioning one = predictPartitions(
        *module, *profile("[limits]\nmax_partitions = 1\n[[rule]]\nops = 'MatMul'"));
    QCOMPARE(one.macsShare, 70.0 / (30 + 70));
    QCOMPARE(one.rejected.at(0).rule, Rule::PartitionLimit);
  }

  void theFrozenProfileOpensWhole() {
    const TargetPtr target = loadTarget(sourcePath("tests/fixtures/formats/profile_1.toml"));
    QCOMPARE(cat(target->title, '|', target->toolchain, '|', target->version, '|', target->source),
             "A frozen profile|none|1.0|the tests");
    const QStringList lines =
        rejections(R"((float[n,1,9,9] x, float[1,1,5,5] v) => (y) <float[1,1,1,1] w = {2}> {
      a = Conv(x, w) i = Identity(a) b = Relu(i) s = Sigmoid(b) c = Mul(b, s)
      d = Conv(c, v) e = MaxPool<kernel_shape=[2,2], strides=[2,2]>(d)
      f = Relu(e) g = Neg(f) y = Tanh(g) })",
                   *target);
    const QStringList expected{"i unsupported-op: frozen has no rule for Identity",
                               "d attribute: kernel 5 > 3 (small kernels only)",
                               "d attribute: operand 1 is not constant",
                               "e unknown: it is not known whether MaxPool with stride > 1 runs",
                               "f attribute: it follows MaxPool, not Conv",
                               "g attribute: it feeds Tanh, not one Abs",
                               "g dtype: its input is f32, not f16",
                               "y unsupported-op: frozen has no rule for Tanh"};
    QCOMPARE(lines, expected);
  }

  void theBuiltInProfilesNameTheirSources() {
    QCOMPARE(builtinProfiles().size(), 10);
    for (const BuiltinProfile& file : builtinProfiles()) {
      const TargetPtr target = loadTarget(std::string(file.name));
      QCOMPARE(target->name, file.name);
      QVERIFY(!target->toolchain.empty() && !target->version.empty() && !target->source.empty());
    }
  }

  void aBadProfileNamesItsLineAndKey_data() {
    QTest::addColumn<QString>("body");
    QTest::addColumn<QString>("start");
    QTest::newRow("key") << "[limits]\nmax_partition = 1"
                         << "t.toml:4: max_partition: there is no such key";
    QTest::newRow("type") << "[limits]\nquantized = 'yes'"
                          << "t.toml:4: quantized: expected true or false";
    QTest::newRow("op") << "[[rule]]\nops = ['Conv',\n'Conv2D']"
                        << "t.toml:5: ops: ONNX has no op 'Conv2D'";
    QTest::newRow("fact") << "[[rule]]\nops = 'Conv'\nrequire = 'kernal < 3'"
                          << "t.toml:5: require:";
    QTest::newRow("condition") << "[[rule]]\nops = 'Conv'\nwhen = 'kernel <'" << "t.toml:5: when:";
    QTest::newRow("no ops") << "[[rule]]\nnote = 'x'" << "t.toml:3: ops:";
    QTest::newRow("syntax") << "[limits\n" << "t.toml:3:";
  }

  void aBadProfileNamesItsLineAndKey() {
    QFETCH(QString, body);
    QFETCH(QString, start);
    QCOMPARE(errorOf([&] { profile(body.toStdString()); }).left(start.size()), start);
  }
};

QTEST_GUILESS_MAIN(PartitionTest)
#include "partition_test.moc"
