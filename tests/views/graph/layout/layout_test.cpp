#include "views/graph/layout/layout.h"

#include <QFile>
#include <QTemporaryDir>
#include <QTest>

#include <random>

#include "core/platform/files.h"
#include "core/platform/installation.h"
#include "tests/support/program.h"
#include "views/common/strings.h"
#include "views/graph/layout/carry.h"
#include "views/graph/layout/graphviz.h"

using namespace irscope;
using namespace std::chrono_literals;

namespace {

LayoutGraph graphOf(uint32_t count, std::vector<Edge> edges) {
  LayoutGraph graph{.edges = std::move(edges)};
  for (const int rank : rankNodes(count, graph.edges)) {
    const size_t index = graph.nodes.size();
    graph.nodes.push_back({QSizeF(60 + 20 * (index % 4), 26), rank, qHash(index)});
  }
  return graph;
}

/// Each node uses one or two of the few before it.
LayoutGraph randomGraph(uint32_t count, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<Edge> edges;
  for (uint32_t node = 1; node < count; ++node)
    for (uint32_t uses = 1 + random() % 2; uses > 0; --uses)
      edges.push_back({node - 1 - static_cast<uint32_t>(random() % std::min(node, 6U)), node});
  return graphOf(count, edges);
}

bool touches(const QRectF& rect, QPointF point) {
  return rect.adjusted(-2, -2, 2, 2).contains(point) &&
         !rect.adjusted(2, 2, -2, -2).contains(point);
}

/// Empty if the layout is sound.
QString faultOf(const LayoutGraph& graph, const Layout& layout) {
  if (layout.nodes.size() != graph.nodes.size() || layout.edges.size() != graph.edges.size())
    return "something is missing";
  for (size_t a = 0; a < layout.nodes.size(); ++a)
    for (size_t b = 0; b < a; ++b)
      if (layout.nodes[a].intersects(layout.nodes[b])) return qcat(a, " overlaps ", b);
  for (size_t index = 0; index < graph.edges.size(); ++index) {
    const QPainterPath& path = layout.edges[index];
    if (!touches(layout.nodes[graph.edges[index].from], path.elementAt(0)) ||
        !touches(layout.nodes[graph.edges[index].to], path.currentPosition()))
      return qcat("edge ", index, " is loose");
  }
  return {};
}

}  // namespace

class LayoutTest : public QObject {
  Q_OBJECT

 private slots:
  void ranksPutAWeightJustAboveItsUser() {
    QCOMPARE(rankNodes(5, {{0, 1}, {1, 2}, {2, 3}, {4, 3}}), (std::vector{0, 1, 2, 3, 2}));
  }

  void ranksIgnoreTheEdgeThatClosesALoop() {
    QCOMPARE(rankNodes(4, {{0, 1}, {1, 2}, {2, 1}, {2, 2}, {2, 3}}), (std::vector{0, 1, 2, 3}));
  }

  void ranksNeedNoRecursion() {
    std::vector<Edge> chain;
    for (uint32_t node = 1; node < 500'000; ++node) chain.push_back({node - 1, node});
    QCOMPARE(rankNodes(chain.size() + 1, chain).back(), 499'999);
  }

  void piecesJoinUpAndFlowDownwards() {
    Graphviz graphviz;
    for (const uint32_t count : {1U, 2U, 40U, 700U}) {
      const LayoutGraph graph = randomGraph(count, count);
      const Layout layout = layOut(graph, graphviz, Progress::none());
      QVERIFY(!layout.degraded);
      QCOMPARE(faultOf(graph, layout), "");
      for (const Edge edge : graph.edges)
        QVERIFY(layout.nodes[edge.from].bottom() < layout.nodes[edge.to].top());
    }
  }

  void loopsKeepTheirDirectionAcrossPieces() {
    std::vector<Edge> edges{{5, 5}};
    for (uint32_t node = 1; node < 400; ++node) edges.push_back({node - 1, node});
    for (uint32_t node = 3; node < 400; ++node) edges.push_back({node, node - 3});
    const LayoutGraph graph = graphOf(400, edges);
    Graphviz graphviz;
    QCOMPARE(faultOf(graph, layOut(graph, graphviz, Progress::none())), "");
  }

  void aFailingWorkerGivesPlainRows_data() {
    QTest::addColumn<QString>("script");
    QTest::newRow("dies") << "exit 1";
    QTest::newRow("hangs") << "exec sleep 600";
    QTest::newRow("talks nonsense") << "echo 1 2 three; exec cat >/dev/null";
  }

  void aFailingWorkerGivesPlainRows() {
    QFETCH(QString, script);
    Graphviz graphviz(worker(script), 100ms);
    const LayoutGraph graph = randomGraph(500, 1);
    const Layout layout = layOut(graph, graphviz, Progress::none());
    QVERIFY(layout.degraded);
    QCOMPARE(faultOf(graph, layout), "");
  }

  void aWorkerThatFailsOnceIsReplaced_data() {
    QTest::addColumn<QString>("script");
    QTest::newRow("dies") << "exit 1";
    QTest::newRow("hangs") << "exec sleep 600";
  }

  void aWorkerThatFailsOnceIsReplaced() {
    QFETCH(QString, script);
    const QString mark = folder_.filePath(QTest::currentDataTag());
    Graphviz graphviz(
        worker("[ -e '" + mark + "' ] && exec '" + qstr(workerPath("irscope-layout")) + "'\n: >'" +
               mark + "'\n" + script),
        2s);
    QVERIFY(!layOut(randomGraph(10, 4), graphviz, Progress::none()).degraded);
    QVERIFY(QFile::exists(mark));
  }

  void aRowOpensOnlyWhereANewNodeHasNoRoom() {
    Graphviz graphviz;
    const Layout before = layOut(graphOf(4, {{0, 1}, {1, 2}, {2, 3}}), graphviz, Progress::none());
    // Node 4 goes between 1 and 2, and node 5 beside 1.
    const LayoutGraph graph = graphOf(6, {{0, 1}, {1, 4}, {4, 2}, {2, 3}, {0, 5}, {5, 3}});
    Precedent precedent{before.nodes, {before.edges[0], {}, {}, before.edges[2], {}, {}}};
    precedent.nodes.resize(6);
    const Layout after = carryOver(graph, precedent).value();
    QCOMPARE(faultOf(graph, after), "");
    QCOMPARE(after.nodes[0], before.nodes[0]);
    QCOMPARE(after.nodes[1], before.nodes[1]);
    QCOMPARE(after.nodes[5].top(), before.nodes[1].top());
    const QPointF drop = after.nodes[2].center() - before.nodes[2].center();
    QCOMPARE(drop, QPointF(0, 26 + 42));
    QCOMPARE(after.nodes[3], before.nodes[3].translated(drop));
  }

  void onlyChangedPiecesAreLaidOutAgain() {
    // Without a worker, whatever is still laid out by Graphviz came from the cache.
    const QString program = worker("exec '" + qstr(workerPath("irscope-layout")) + "'");
    Graphviz graphviz(program, 60s);
    LayoutGraph graph = randomGraph(700, 2);
    const Layout before = layOut(graph, graphviz, Progress::none());
    QVERIFY(QFile::remove(program));
    QVERIFY(!layOut(graph, graphviz, Progress::none()).degraded);

    graph.nodes.front().size *= 2;
    const Layout after = layOut(graph, graphviz, Progress::none());
    QVERIFY(after.degraded);
    const QPointF shift = after.nodes.back().center() - before.nodes.back().center();
    for (size_t node = 400; node < graph.nodes.size(); ++node)
      QVERIFY((after.nodes[node].center() - before.nodes[node].center() - shift).manhattanLength() <
              0.01);
  }

  void cancellingDoesNotWaitForTheWorker() {
    Graphviz graphviz(worker("exec sleep 6000"), 6000s);
    Progress progress([&](double, std::string_view) { progress.cancel(); });
    QVERIFY_THROWS_EXCEPTION(Cancelled, layOut(randomGraph(10, 3), graphviz, progress));
  }

 private:
  QString worker(const QString& script) {
    return test::writeScript(folder_.filePath("worker"), script);
  }

  QTemporaryDir folder_;
};

QTEST_GUILESS_MAIN(LayoutTest)
#include "layout_test.moc"
