#include <QTest>

#include "core/compiler/analysis/counts.h"
#include "core/compiler/ops/channels_last.h"
#include "core/compiler/ops/definitions/definitions.h"
#include "core/compiler/ops/standard/schemas.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// An op that nothing else in the program has heard of.
struct SquaredProduct {
  static void infer(InferContext& c) { inferMatMul(c, 1); }
  static void expand(Expansion& e) {
    const Slot product = e.apply("MatMul", {e.operand(0), e.operand(1)});
    e.set(e.apply("Mul", {product, product}));
  }
};

OpList testOps() {
  return {defineFused<SquaredProduct>("local.SquaredProduct", 2).with(Family::Matrix, matrixMacs)};
}

const OpRegistration kTestOps{testOps};

Node opaque(const std::string& op, const std::string& kind, const std::string& domain = {}) {
  Node node;
  node.op = op;
  node.kind = kind;
  node.domain = domain;
  return node;
}

const Node& lastOpOf(const Module& module) {
  return module.producer(module.resultsOf(module.entry()->body()).front());
}

}  // namespace

class TraitsTest : public QObject {
  Q_OBJECT

 private slots:
  void aDefinitionIsAllThatANewOpNeeds() {
    const std::string head = "(float[3,7] a, float[7,5] b) => (y) {";
    const TimelinePtr timeline = modelOfText(head + "y = local.SquaredProduct(a, b) }");
    const ModulePtr module = stageNamed(timeline)->module;
    const Node& op = lastOpOf(*module);
    QCOMPARE(op.results[0].type.toString(), "f32[3,5]");
    QCOMPARE(familyOf(op), Family::Matrix);
    QCOMPARE(macsOf(*module, op).value(), 3 * 7 * 5);
    const auto against = [&](const std::string& ops) {
      return compareRuns(
                 thorough(runOf(timeline), {modelOfText(head + ops), 0, engineNamed("ort")}))
          .verdict;
    };
    QCOMPARE(against("p = MatMul(a, b) y = Mul(p, p) }"), Verdict::Match);
    QCOMPARE(against("p = MatMul(a, b) y = Abs(p) }"), Verdict::Mismatch);
  }

  void anOpWithoutARuleHasTraitsButNoDef() {
    const ModulePtr module =
        stageNamed(modelOfText("(float[3] x) => (y) { y = RandomNormalLike(x) }"))->module;
    QVERIFY(lastOpOf(*module).def == nullptr);
    QVERIFY(isRandom(lastOpOf(*module)));
    QVERIFY(findOp("", "Loop") == nullptr);
    QVERIFY(isControlFlow("Loop"));
    QCOMPARE(familyOf(opaque("Loop", "Loop")), Family::Control);
  }

  void aNodeOfADumpHasTheTraitsOfItsKind() {
    QVERIFY(hasTrait(opaque("shape_of", "Shape"), Trait::ReadsOnlySizes));
    QCOMPARE(familyOf(opaque("nn.conv2d", "Conv")), Family::Convolution);
    QCOMPARE(familyOf(opaque("memref.alloc", "")), Family::Memory);
  }

  void aNamesakeSharesAFamilyButNoTrait() {
    const Node foreign = opaque("Shape", "", "org.example");
    QCOMPARE(familyOf(foreign), Family::Shape);
    QVERIFY(!hasTrait(foreign, Trait::ReadsOnlySizes));
  }

  void anNhwcFormKeepsItsOpsTraits() {
    Node conv = makeOp("QLinearConv", "conv", {});
    makeChannelsLast(conv);
    QCOMPARE(familyOf(conv), Family::Convolution);
    QVERIFY(hasTrait(conv, Trait::TakesScales));
    QVERIFY(!hasChannelsLastForm(conv));
  }

  void theStandardsKindsOfOpHaveTheirTraits() {
    for (const StandardOp& op : standardOps()) {
      const OpDef& def = descriptionOf("", op.name);
      QVERIFY2(!op.name.starts_with("Random") || def.has(Trait::Random), op.name.c_str());
      QCOMPARE(def.has(Trait::ReducesAxes), op.name.starts_with("Reduce"));
      QCOMPARE(def.has(Trait::PoolsGlobally), op.name.starts_with("Global"));
      QCOMPARE(def.has(Trait::TakesScales), op.name.starts_with("QLinear"));
    }
  }

  void workIsCountedInEveryLayout() {
    const ModulePtr module =
        stageNamed(
            modelOfText(
                R"((uint8[1,6,7,4] x, uint8[2,4,3,3] w) => (y) <float s = {0.02}, uint8 z = {120}> {
      y = com.microsoft.QLinearConv<channels_last=1>(x, s, z, w, s, z, s, z) })"))
            ->module;
    QCOMPARE(macsOf(*module, lastOpOf(*module)).value(), (4 * 5 * 2) * (4 * 3 * 3));
  }
};

QTEST_GUILESS_MAIN(TraitsTest)
#include "traits_test.moc"
