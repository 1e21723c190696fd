#include <QTest>

#include <random>

#include "core/compiler/ir/printer.h"
#include "core/compiler/ir/rewriter.h"
#include "core/compiler/ir/verifier.h"
#include "core/compiler/ops/op_def.h"
#include "tests/support/models.h"

using namespace irscope;
using namespace irscope::test;

namespace {

/// An expression, and what plain arithmetic makes of it at the sizes of one trial.
struct Sample {
  Dim dim;
  int64_t value = 0;
};

int64_t floorOf(int64_t a, int64_t b) { return (a - ((a % b) + b) % b) / b; }

Sample randomSample(std::mt19937& random, const std::map<std::string, int64_t>& sizes, int depth) {
  const auto number = static_cast<int64_t>(random() % 7) + 1;
  if (depth == 0) {
    const auto symbol = std::next(sizes.begin(), random() % sizes.size());
    return random() % 3 == 0 ? Sample{number, number}
                             : Sample{Dim::symbol(symbol->first), symbol->second};
  }
  const Sample a = randomSample(random, sizes, depth - 1);
  const Sample b = randomSample(random, sizes, static_cast<int>(random() % depth));
  const std::array<Sample, 7> choices{{{a.dim + b.dim, a.value + b.value},
                                       {a.dim - b.dim, a.value - b.value},
                                       {a.dim * b.dim, a.value * b.value},
                                       {floorDiv(a.dim, number), floorOf(a.value, number)},
                                       {ceilDiv(a.dim, number), -floorOf(-a.value, number)},
                                       {minOf(a.dim, b.dim), std::min(a.value, b.value)},
                                       {maxOf(a.dim, b.dim), std::max(a.value, b.value)}}};
  return choices[random() % choices.size()];
}

ModulePtr chain() {
  return stageNamed(modelOfText("(float[2] x) => (y) { a = Neg(x) b = Relu(a) y = Abs(b) }"),
                    "import")
      ->module;
}

const Node& named(const Module& module, const char* name) {
  const std::vector<const Node*> nodes = module.allNodes();
  return **std::ranges::find(nodes, name, &Node::name);
}

}  // namespace

class IrTest : public QObject {
  Q_OBJECT

 private slots:
  void simplifiedDimsKeepTheirValues() {
    std::mt19937 random(1);
    for (int trial = 0; trial < 3000; ++trial) {
      const std::map<std::string, int64_t> sizes{{"h", random() % 41}, {"n", random() % 4}};
      const auto at = [&](Dim dim) {
        return dim.substitute([&](const std::string& name) { return Dim(sizes.at(name)); });
      };
      const Sample a = randomSample(random, sizes, 3);
      const Sample b = randomSample(random, sizes, 2);
      const std::string text = a.dim.toString() + " and " + b.dim.toString();
      QVERIFY2(at(a.dim) == Dim(a.value), text.c_str());
      QVERIFY2(at(a.dim.within({{"h", {0, 40}}})) == Dim(a.value), text.c_str());
      QVERIFY2(a.value <= a.dim.upperBound().value_or(INT64_MAX), text.c_str());
      QVERIFY2(equal(a.dim, b.dim) != (a.value == b.value ? Answer::No : Answer::Yes),
               text.c_str());
      QVERIFY2(lessOrEqual(a.dim, b.dim) != (a.value <= b.value ? Answer::No : Answer::Yes),
               text.c_str());
    }
  }

  void dimsAreCanonical() {
    const Dim h = Dim::symbol("h");
    const Dim n = Dim::symbol("n");
    QVERIFY((h + n) * 2 - n == n + h + h);
    QVERIFY(floorDiv(h * n * 6, n * 2) == h * 3);
    QVERIFY(floorDiv(floorDiv(h, 2), 2) == floorDiv(h, 4));
    QCOMPARE(equal(h, n), Answer::Unknown);
    QCOMPARE(equal(h, h + 1), Answer::No);
    QCOMPARE(equal(Dim::unknown(), Dim::unknown()), Answer::Unknown);
  }

  void dimsRefuseToOverflow() {
    QVERIFY(!errorOf([] { Dim(INT64_MAX) + 1; }).isEmpty());
    QVERIFY(!errorOf([] { floorDiv(Dim::symbol("h"), 0); }).isEmpty());
  }

  void anUnknownRemembersItsOriginThroughArithmetic() {
    const Origin origin{NodeId{7}, Cause::Data, "it counts"};
    const Dim size = Dim::unknown(3, origin) * 4 + Dim::symbol("h");
    QCOMPARE(size.origins().size(), 1);
    QVERIFY(*size.origins().front() == origin);
  }

  void aRewriteIsRecordedAndSharesTheRest() {
    const ModulePtr before = chain();
    const Node& relu = named(*before, "b");
    Rewriter rewriter(before);
    NodeId made{};
    rewriter.transact("to-tanh", {relu.id}, [&] {
      made = rewriter.insert(relu.id, makeOp("Tanh", "t", relu.operands));
      rewriter.replace(relu.result(), {made, 0});
      rewriter.erase(relu.id);
    });
    const auto [after, history] = rewriter.finish();
    verify(*after);

    const Rewrite& rewrite = history.rewrites.at(0);
    QCOMPARE(rewrite.created, std::vector{made});
    QCOMPARE(rewrite.erased, std::vector{relu.id});
    QCOMPARE(rewrite.updated, std::vector{named(*before, "y").id});
    QVERIFY(indexOf(made) >= before->idLimit());
    QCOMPARE(after->name({made, 0}), "b");
    QCOMPARE(after->node(made).sources, std::vector{relu.id});
    QCOMPARE(&named(*after, "a"), &named(*before, "a"));
    QVERIFY(before->find(relu.id) && !after->find(relu.id));
  }

  void theRewriterRefusesBadEdits() {
    const ModulePtr module = chain();
    const NodeId neg = named(*module, "a").id;
    const auto errorOfEdit = [&](const std::function<void(Rewriter&)>& edit) {
      return errorOf([&] {
        Rewriter rewriter(module);
        rewriter.transact("bad", {}, [&] { edit(rewriter); });
        verify(*rewriter.finish().module);
      });
    };
    const auto reading = [&](Value value) {
      return [=](Rewriter& r) { r.update(neg, [&](Node& node) { node.operands = {value}; }); };
    };
    QVERIFY(errorOfEdit([&](Rewriter& r) { r.erase(neg); }).contains("in use"));
    QVERIFY(errorOfEdit(reading(named(*module, "y").result())).contains("cycle"));
    QVERIFY(errorOf([&] {
              Rewriter(module).update(neg, [](Node&) {});
            }).contains("outside a transaction"));
  }

  void theVerifierFindsAUseOutOfScope() {
    const ModulePtr module = stageNamed(modelOfText(R"((bool c, float[2] x) => (y) {
      r = If(c) <then_branch = t () => (p) { p = Neg(x) }, else_branch = e () => (q) { q = Abs(x) }>
      y = Relu(r) })"),
                                        "import")
                                 ->module;
    Rewriter rewriter(module);
    rewriter.transact("leak", {}, [&] {
      rewriter.replace(named(*module, "r").result(), named(*module, "p").result());
    });
    QVERIFY(errorOf([&] { verify(*rewriter.finish().module); }).contains("not defined ahead"));
  }

  void textAndNodesAreLinked() {
    const ModulePtr module = chain();
    const Listing listing = print(*module);
    const Span* definition = listing.definitionOf(named(*module, "b").id);
    QVERIFY(listing.line(listing.lineAt(definition->begin)).find("%b = Relu(%a)") !=
            std::string::npos);
    const Span* use = listing.spanAt(listing.text().find("%a", definition->begin));
    QCOMPARE(use->kind, SpanKind::Use);
    QCOMPARE(use->node, named(*module, "a").id);
  }
};

QTEST_GUILESS_MAIN(IrTest)
#include "ir_test.moc"
