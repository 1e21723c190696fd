#include "views/graph/graph_view.h"

#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTest>

#include <cmath>

#include "core/platform/files.h"
#include "core/platform/installation.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/views/stage_rig.h"
#include "views/common/strings.h"
#include "views/graph/canvas_margins.h"
#include "views/graph/diagram/box_style.h"
#include "views/graph/layout/graphviz.h"
#include "views/graph/node_search.h"

using namespace irscope;
using namespace std::chrono_literals;

namespace {

constexpr auto kDetector = "samples/detector.onnx";
constexpr auto kClassifier = "samples/classifier.onnx";

struct Rig : test::StageRig {
  explicit Rig(std::shared_ptr<Graphviz> graphviz = nullptr)
      : view(selection, jobs, std::move(graphviz)) {
    activate(view, {900, 700});
  }

  const Diagram& diagram() const { return *canvas.diagram(); }
  const GraphBox& box(const std::string& name) const { return *diagram().boxOf(node(name)); }
  const BoxLook& look(const std::string& name) const {
    return canvas.scene()->picture().lookOf(box(name));
  }
  void clickAt(QPointF scenePoint) { click(canvas.viewport(), canvas.toViewport(scenePoint)); }
  void chord(Qt::Key first, Qt::Key second) {
    press(first);
    press(second);
  }
  QStringList titlesOf(BoxKind kind) const {
    QStringList titles;
    for (const GraphBox& each : diagram().boxes)
      if (each.kind == kind) titles << each.title;
    return titles;
  }
  /// Of the ops that are not ghosts, by node.
  std::map<NodeId, QPointF> centres() const {
    std::map<NodeId, QPointF> found;
    for (const GraphBox& each : diagram().boxes)
      if (each.kind == BoxKind::Op && !each.isGhost) found[each.node] = each.rect.center();
    return found;
  }

  GraphView view;
  GraphCanvas& canvas = view.canvas();
};

/// Empty if no boxes overlap, and each link joins its two and passes around the others.
QString faultOf(const Diagram& diagram) {
  for (const GraphBox& box : diagram.boxes)
    if (diagram.boxBands.meeting(BoxStyle::slotOf(box)).size() != 1)
      return box.title + " overlaps another box";
  for (const Link& link : diagram.links) {
    const auto touches = [&](uint32_t box, QPointF point) {
      return BoxStyle::slotOf(diagram.boxes[box]).adjusted(-3, -3, 3, 3).contains(point);
    };
    const QString name = diagram.boxes[link.from].name + " → " + diagram.boxes[link.to].name;
    if (!touches(link.from, link.path.elementAt(0)) ||
        !touches(link.to, link.path.currentPosition()))
      return name + " is loose";
    for (int step = 1; step < 12; ++step) {
      const QPointF point = link.path.pointAtPercent(step / 12.0);
      for (const uint32_t box : diagram.boxBands.meeting({point, point}))
        if (box != link.from && box != link.to &&
            diagram.boxes[box].rect.adjusted(4, 4, -4, -4).contains(point))
          return name + " goes through " + diagram.boxes[box].name;
    }
  }
  return {};
}

/// Each block is x + tanh(x) * x, except that `odd` adds its input to itself and drops the product.
std::string residualChain(int blocks, int odd = -1) {
  std::string text = "func.func @main(%x0: tensor<4xf32>) -> tensor<4xf32> {\n";
  for (int at = 0; at < blocks; ++at)
    text += cat("  %t", at, " = math.tanh %x", at, " : tensor<4xf32>\n  %m", at, " = arith.mulf %t",
                at, ", %x", at, " : tensor<4xf32>\n  %x", at + 1, " = arith.addf %",
                at == odd ? 't' : 'm', at, ", %m", at, " : tensor<4xf32>\n");
  return text + cat("  return %x", blocks, " : tensor<4xf32>\n}\n");
}

}  // namespace

class GraphViewTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { applyTheme(ThemeChoice::Light); }

  void nodesThatAPassLeftAloneStayWhereTheyWere() {
    Rig rig;
    rig.open(kClassifier);
    rig.show("import");
    rig.press(Qt::Key_T);
    const auto start = rig.centres();
    for (size_t stage = 1; stage <= rig.timeline->defaultStage(); ++stage) {
      rig.show(cat(stage));
      QCOMPARE(faultOf(rig.diagram()), "");
      for (const auto& [node, centre] : rig.centres())
        if (start.contains(node)) QCOMPARE(centre, start.at(node));
    }
    // The BatchNorms have gone.
    QVERIFY(rig.centres().size() < start.size());
  }

  void aRewriteIsLitAndTheRestHoldsStill() {
    Rig rig;
    rig.open(kClassifier);
    const size_t stage = rig.timeline->findStage("fold-batchnorm");
    rig.show(takeSnapshotWithin(rig.timeline, stage, 0, Progress::none()));
    const auto start = rig.centres();
    const size_t rewrites = rig.timeline->stage(stage, Progress::none())->history.rewrites.size();
    QVERIFY(rewrites > 2);
    for (size_t count = 1; count <= rewrites; ++count) {
      rig.show(takeSnapshotWithin(rig.timeline, stage, count, Progress::none()));
      const Picture picture = rig.canvas.scene()->picture();
      QStringList lit;
      for (const GraphBox& box : rig.diagram().boxes)
        if (picture.lookOf(box).isLit && rig.canvas.visibleRect().contains(box.rect))
          lit << box.title;
      QVERIFY2(lit.contains("Conv") && lit.contains("BatchNormalization") && lit.size() <= 3,
               qPrintable(lit.join(' ')));
      for (const auto& [node, centre] : rig.centres())
        if (start.contains(node)) QCOMPARE(centre, start.at(node));
    }
  }

  void aFusedKernelOpensAndClosesInPlace() {
    Rig rig;
    rig.open(kDetector);
    rig.show("fuse");
    const GraphBox closed = rig.box("stem/conv");
    QCOMPARE(closed.title, "Conv · Sigmoid · Mul");
    rig.canvas.reveal(closed.rect);
    const QPointF head = rig.canvas.toViewport({closed.rect.center().x(), closed.rect.top()});
    rig.clickAt(closed.rect.topRight() + QPointF(-14, 12));
    QCOMPARE(rig.box("stem/conv").title, "Conv");
    QCOMPARE(rig.box("stem/silu").title, "Mul");
    QCOMPARE(faultOf(rig.diagram()), "");
    const QRectF tab = BoxStyle::tabRect(rig.box("stem/conv"), 0);
    QCOMPARE(rig.canvas.toViewport({tab.center().x(), tab.top()}), head);

    rig.clickAt(tab.center());
    QCOMPARE(rig.box("stem/conv").kind, BoxKind::Group);
    // A selection from elsewhere opens it again.
    rig.select("stem/silu");
    QCOMPARE(rig.box("stem/silu").kind, BoxKind::Op);
    rig.press(Qt::Key_X);
    QCOMPARE(rig.box("stem/silu").kind, BoxKind::Group);
  }

  void aKernelTakesThePlaceOfItsFirstOp() {
    Rig rig;
    rig.open(kClassifier);
    rig.show("partition");
    rig.select("block1/a/conv");
    const auto onScreen = [&] {
      return rig.canvas.toViewport(rig.box("block1/a/conv").rect.center());
    };
    const QPointF before = onScreen();
    rig.show("fuse");
    QCOMPARE(rig.box("block1/a/conv").kind, BoxKind::Group);
    QCOMPARE(onScreen(), before);
  }

  void nameScopesNest() {
    Rig rig;
    rig.open(kDetector);
    rig.chord(Qt::Key_G, Qt::Key_S);
    QCOMPARE(rig.box("stem/conv").title, "stem");
    QCOMPARE(rig.box("backbone/down8/conv").title, "backbone");
    rig.canvas.fit();
    rig.clickAt(rig.box("backbone/down8/conv").rect.center());
    rig.press(Qt::Key_Return);
    QCOMPARE(rig.box("backbone/down8/conv").title, "down8");
    rig.press(Qt::Key_E);
    QCOMPARE(rig.titlesOf(BoxKind::Group), QStringList());
    QCOMPARE(faultOf(rig.diagram()), "");
  }

  void partitionsCloseIntoOneBoxEach() {
    Rig rig;
    rig.open(kDetector, {.target = loadTarget("vitis-dpu")});
    rig.show("partition");
    const auto nodes = rig.selection.snapshot()->module().allNodes();
    const auto partitions = std::ranges::count(nodes, kPartitionGroup, &Node::op);
    QVERIFY(partitions > 1);
    rig.chord(Qt::Key_G, Qt::Key_P);
    QCOMPARE(rig.titlesOf(BoxKind::Group).filter("partition").size(), partitions);
  }

  void inlinedCallsGroupByTheirFunction() {
    REQUIRE_CORPUS();
    Rig rig;
    rig.open(test::corpusPath("models/llama_attention_functions.onnx"));
    rig.show("inline-functions");
    rig.press(Qt::Key_S);
    rig.chord(Qt::Key_G, Qt::Key_F);
    const QStringList titles = rig.titlesOf(BoxKind::Group);
    QVERIFY(!titles.isEmpty());
    const ModulePtr imported = rig.timeline->stage(0, Progress::none())->module;
    for (const BoxGroup& group : rig.diagram().groups)
      QVERIFY(group.title.contains(u'…') || imported->function(group.title.toStdString()));
  }

  void repeatedBlocksFoldOnlyWhereTheirWiringIsTheSame() {
    Rig rig;
    rig.paste(residualChain(12));
    rig.press(Qt::Key_R);
    QCOMPARE(rig.titlesOf(BoxKind::Group), QStringList{"block × 12"});
    QCOMPARE(rig.diagram().boxes.size(), 3);
    rig.clickAt(rig.box("%t0").rect.topLeft() + QPointF(20, 12));
    rig.press(Qt::Key_Return);
    QCOMPARE(rig.box("%t0").kind, BoxKind::Op);
    QCOMPARE(rig.box("%t11").title, "block 2 … 12");
    rig.press(Qt::Key_Less);
    QCOMPARE(rig.box("%t0").title, "block 1 … 11");
    QCOMPARE(rig.box("%t11").kind, BoxKind::Op);

    rig.view.forgetPlace();
    rig.selection.select(NodeId::None);
    rig.paste(residualChain(12, 5));
    QCOMPARE(rig.titlesOf(BoxKind::Group), (QStringList{"block × 5", "block × 6"}));
  }

  void shapeArithmeticFolds() {
    REQUIRE_CORPUS();
    Rig rig;
    rig.open(test::corpusPath("models/gpt2_past.onnx"));
    rig.view.forgetPlace();
    rig.show("infer-shapes");
    const size_t folded = rig.diagram().boxes.size();
    for (const BoxGroup& group : rig.diagram().groups) {
      for (const NodeId member : group.members) {
        const Type& type = rig.selection.snapshot()->module().node(member).results[0].type;
        QVERIFY(type.dims && type.dims->size() <= 1);
      }
    }
    rig.press(Qt::Key_S);
    QVERIFY(folded * 4 < rig.diagram().boxes.size() * 3);
  }

  void allocationsFoldIntoTheKernelsThatTheyServe() {
    Rig rig;
    rig.open("samples/dumps/mlp_relay_vm.txt");
    const auto bookkeeping = [&] {
      return rig.titlesOf(BoxKind::Op).filter(QRegularExpression("alloc|invoke")).size();
    };
    QCOMPARE(bookkeeping(), 0);
    // The kernels still form a chain from the input to the output.
    rig.selection.select(rig.diagram().boxes.front().node);
    rig.press(Qt::Key_D);
    for (const GraphBox& box : rig.diagram().boxes)
      if (holdsOps(box))
        QVERIFY2(rig.canvas.scene()->picture().lookOf(box).isOnPath, qPrintable(box.title));
    for (const Node* node : rig.selection.snapshot()->module().allNodes())
      QVERIFY2(!node->isOp() || rig.diagram().boxOf(node->id), describe(*node).c_str());
    rig.press(Qt::Key_A);
    QVERIFY(bookkeeping() > 0);
  }

  void theNeighbourhoodFollowsItsStubs() {
    Rig rig;
    rig.paste(residualChain(40));
    rig.select("%m20");
    rig.press(Qt::Key_N);
    QVERIFY(rig.diagram().boxOf(rig.node("%x19")) && rig.diagram().boxOf(rig.node("%x22")));
    QVERIFY(!rig.diagram().boxOf(rig.node("%x17")) && !rig.diagram().boxOf(rig.node("%x24")));
    rig.canvas.fit();
    const auto stub = std::ranges::find_if(
        rig.diagram().boxes, [](const GraphBox& box) { return box.title.startsWith("from "); });
    const NodeId beyond = stub->node;
    rig.clickAt(stub->rect.center());
    QCOMPARE(rig.selection.node(), beyond);
    QVERIFY(rig.diagram().boxOf(beyond));
    rig.press(Qt::Key_N);
    QCOMPARE(rig.titlesOf(BoxKind::Op).size(), 120);
  }

  void tracingCrossesLinksThatAreCut() {
    std::string text = residualChain(30);
    text.insert(
        text.find("  %t0"),
        "  %mask = math.exp %x0 : tensor<4xf32>\n  %first = math.absf %mask : tensor<4xf32>\n");
    text.replace(text.find("tanh %x0"), 8, "tanh %first");
    text.replace(text.find("tanh %x29"), 9, "tanh %mask");
    Rig rig;
    rig.paste(text);
    QCOMPARE(rig.diagram().cutLinks.size(), 1);
    rig.select("%t29");
    rig.press(Qt::Key_U);
    QCOMPARE(rig.canvas.emphasis().tracedOps, 1);
    QVERIFY(!rig.look("%mask").isFaded && rig.look("%first").isFaded && rig.look("%m29").isFaded);
    rig.press(Qt::Key_D);
    QCOMPARE(rig.canvas.emphasis().tracedOps, 2);
    rig.press(Qt::Key_D);
    QVERIFY(!rig.look("%first").isFaded);
  }

  void searchFindsNodes_data() {
    QTest::addColumn<QString>("query");
    QTest::addColumn<QString>("names");
    QTest::newRow("name") << "name:%1" << "%1";
    QTest::newRow("op") << "CONV2D" << "%0 %2";
    QTest::newRow("whole dims") << "shape:8x4" << "%0 %1";
    QTest::newRow("pasted shape") << "1×32×4×4" << "%2";
    QTest::newRow("dtype") << "float16" << "%1 %2";
    QTest::newRow("attribute") << "strides=2,2" << "%0";
    QTest::newRow("whole numbers") << "attr:channels=3" << "";
    QTest::newRow("all words") << "op:conv fp16" << "%2";
  }

  void searchFindsNodes() {
    QFETCH(QString, query);
    test::StageRig rig;
    rig.paste(R"(def @main(%x: Tensor[(1, 3, 8, 8), float32]) {
  %0 = nn.conv2d(%x, meta[relay.Constant][0], strides=[2, 2], channels=8) /* ty=Tensor[(1, 8, 4, 4), float32] */;
  %1 = cast(%0, dtype="float16") /* ty=Tensor[(1, 8, 4, 4), float16] */;
  %2 = nn.conv2d(%1, meta[relay.Constant][1], channels=32) /* ty=Tensor[(1, 32, 4, 4), float16] */;
  (%2,)
})");
    const Snapshot& snapshot = *rig.selection.snapshot();
    QStringList names;
    for (const NodeId node : searchNodes(snapshot, query, Progress::none()))
      names << qstr(snapshot.module().node(node).name);
    QTEST(names.join(' '), "names");
  }

  void theSearchBarGoesFromNodeToNode() {
    Rig rig;
    rig.paste(residualChain(40));
    rig.press(Qt::Key_Slash);
    rig.type("tanh");
    QCOMPARE(std::ranges::count(rig.canvas.emphasis().looks, true, &BoxLook::isFound), 40);
    QCOMPARE(rig.selectedName(), "%t0");
    rig.press(Qt::Key_Return, Qt::ShiftModifier);
    QCOMPARE(rig.selectedName(), "%t39");
    QVERIFY(rig.canvas.visibleRect().contains(rig.box("%t39").rect));
    rig.press(Qt::Key_Escape);
    QVERIFY(!rig.look("%t39").isFound);
    QVERIFY(rig.canvas.hasFocus());
  }

  void theMinimapGoesWhereItIsClicked() {
    Rig rig;
    rig.paste(residualChain(100));
    auto* minimap = dynamic_cast<Minimap*>(rig.view.childAt(rig.view.width() - 10, 300));
    QVERIFY(minimap);
    const QPointF target = rig.box("%m70").rect.center();
    QVERIFY(!rig.canvas.visibleRect().contains(target));
    rig.click(minimap, minimap->fromScene(target));
    QVERIFY(rig.canvas.visibleRect().contains(target));
  }

  void aClosedBoxOfBothKindsIsShownAsMixed() {
    Rig rig;
    rig.paste(residualChain(12));
    rig.press(Qt::Key_R);
    const auto categoryOfBox = [&](double first, double last) {
      rig.selection.setOverlay(std::make_shared<const Overlay>(
          Overlay{.place = rig.selection.snapshot()->place,
                  .values = {{rig.node("%t0"), first}, {rig.node("%t11"), last}},
                  .categories = {{"here"}, {"partly"}, {"there"}},
                  .mixed = 1}));
      rig.settle();
      return rig.look("%t0").value;
    };
    QCOMPARE(categoryOfBox(0, 0), 0.0);
    QCOMPARE(categoryOfBox(0, 2), 1.0);
    QCOMPARE(categoryOfBox(2, 2), 2.0);
  }

  void anOverlayColoursByValue() {
    Rig rig;
    rig.paste(residualChain(2));
    rig.selection.setOverlay(
        std::make_shared<const Overlay>(Overlay{.title = "Error",
                                                .place = rig.selection.snapshot()->place,
                                                .values = {{rig.node("%t0"), 1e-4},
                                                           {rig.node("%m0"), 1e-2},
                                                           {rig.node("%x1"), 1},
                                                           {rig.node("%t1"), NAN}},
                                                .logarithmic = true}));
    rig.settle();
    QCOMPARE(rig.look("%t0").heat, 0.0F);
    QCOMPARE(rig.look("%m0").heat, 0.5F);
    QCOMPARE(rig.look("%t1").heat, 1.0F);
    QVERIFY(rig.look("%m1").heat < 0);
    QCOMPARE(rig.canvas.scene()->legend.texts(), QStringList{"Error  0.0001 to 1"});
    const QPoint inside =
        rig.canvas.toViewport(rig.box("%x1").rect.bottomLeft() + QPointF(5, -6)).toPoint();
    QCOMPARE(rig.canvas.viewport()->grab().toImage().pixelColor(inside),
             rig.canvas.scene()->picture().heatColour(1));
  }

  void anotherViewLooksAtTheSameNodes() {
    Rig left;
    left.open(kDetector);
    left.view.forgetPlace();
    left.show("import");
    Rig right;
    right.timeline = left.timeline;
    // Before it has anything to show.
    left.canvas.scrollTo(left.box("spp/concat").rect.center());
    right.view.setViewpoint(left.view.viewpoint());
    right.show("dce");
    const auto onScreen = [](const Rig& rig) {
      return rig.canvas.toViewport(rig.box("spp/concat").rect.center()).toPoint();
    };
    QCOMPARE(onScreen(right), onScreen(left));
  }

  void plainRowsShowUntilAHungWorkerIsReplaced() {
    const QTemporaryDir folder;
    const std::string cure = folder.filePath("cured").toStdString();
    const QString program = test::writeScript(
        folder.filePath("worker"),
        qcat("[ -e '", cure, "' ] && exec '", workerPath("irscope-layout"), "'\nexec sleep 600"));
    Rig rig(std::make_shared<Graphviz>(program, 60s));
    int plainBoxes = 0;
    connect(&rig.canvas, &GraphCanvas::viewChanged, this, [&] {
      if (!rig.canvas.diagram() || !rig.diagram().provisional) return;
      plainBoxes = static_cast<int>(rig.diagram().boxes.size());
      writeFileAtomically(cure, "");
    });
    rig.paste(residualChain(5));
    QCOMPARE(plainBoxes, 17);
    QVERIFY(!rig.diagram().provisional && !rig.diagram().degraded);
    QCOMPARE(faultOf(rig.diagram()), "");
  }

  /// Forwards and backwards, as each picture grows from the one before.
  void everyStageOfRealFilesIsDrawnSoundly() {
    REQUIRE_CORPUS();
    for (const char* name :
         {"models/bert_toy.onnx", "models/yunet_n_dynamic.onnx", "models/resnet8_fp16.onnx",
          "models/micro_kws_qdq.onnx", "models/llama_attention_functions.onnx",
          "pasted/nanotrack_relax.txt", "pasted/mobilenetv2_iree_mlir.txt",
          "dumps/relay_pass_instrument.log"}) {
      Rig rig;
      rig.open(test::corpusPath(name));
      const auto last = static_cast<int>(rig.timeline->lastGraphStage());
      for (int step = -last; step <= last; ++step) {
        rig.show(cat(std::abs(step)));
        const QString fault = faultOf(rig.diagram());
        QVERIFY2(fault.isEmpty(), qPrintable(qcat(name, ", stage ", step, ": ") + fault));
      }
    }
  }
};

QTEST_MAIN(GraphViewTest)

#include "graph_view_test.moc"
