#include "views/text/text_view.h"

#include <QScrollBar>
#include <QTest>

#include "tests/views/stage_rig.h"
#include "views/common/strings.h"
#include "views/text/text_area.h"
#include "views/text/token_colours.h"

using namespace irscope;

namespace {

/// As a web page leaves it, with no indentation.
constexpr auto kTwoFunctions = R"(func.func @twice(%a: f32) -> f32 {
%b = arith.addf %a, %a : f32
return %b : f32
}
func.func @main(%x: f32) -> f32 {
%y = math.tanh %x : f32
%z = func.call @twice(%y) : (f32) -> f32
%w = arith.mulf %z, %y : f32
return %w : f32
}
)";

struct Rig : test::StageRig {
  Rig() { activate(view, {700, 400}); }

  size_t offsetOf(const std::string& text) const { return area.rows().listing().text().find(text); }
  void clickOn(const std::string& text, Qt::KeyboardModifiers modifiers = {}) {
    click(area.viewport(), area.pointOf(offsetOf(text)), modifiers);
  }
  bool shows(const std::string& text) const {
    return area.viewport()->rect().contains(area.pointOf(offsetOf(text)));
  }
  QStringList firstWords() const {
    QStringList words;
    for (size_t row = 0; row < area.rows().size(); ++row)
      words << qstr(area.rows()[row].text()).trimmed().section(' ', 0, 0);
    return words;
  }

  TextView view{selection, jobs};
  TextArea& area = view.area();
};

}  // namespace

class TextViewTest : public QObject {
  Q_OBJECT

 private slots:
  void aFunctionFoldsByItsMarginAndOpensForASelection() {
    Rig rig;
    rig.paste(kTwoFunctions);
    rig.click(rig.area.viewport(), rig.area.pointOf(0) - QPoint(9, 0));
    QCOMPARE(rig.firstWords(),
             (QStringList{"func.func", "func.func", "%y", "%z", "%w", "return", "}"}));
    QCOMPARE(rig.area.rows()[0].folded, 3);
    rig.clickOn("%w =");
    QCOMPARE(rig.selectedName(), "%w");
    rig.press(Qt::Key_Z);
    QCOMPARE(rig.area.rows().size(), 2);
    rig.select("%b");
    QCOMPARE(rig.firstWords(), (QStringList{"func.func", "%b", "return", "}", "func.func"}));
    rig.press(Qt::Key_Z, Qt::ShiftModifier);
    QCOMPARE(rig.area.rows().size(), 10);
  }

  void foldsHideRemovedLinesToo() {
    Rig rig;
    rig.open("samples/classifier.onnx");
    rig.show("fold-batchnorm");
    QVERIFY(rig.area.rows().size() > rig.area.rows().listing().lineCount());
    rig.area.verticalScrollBar()->setValue(0);
    rig.press(Qt::Key_Z);
    QCOMPARE(rig.firstWords(), QStringList{"func"});
    rig.show("dce");
    QCOMPARE(rig.firstWords(), QStringList{"func"});
  }

  void usesAndDefinitionsLeadToEachOther() {
    Rig rig;
    rig.paste(kTwoFunctions);
    rig.clickOn("%y =");
    for (const char* use : {"%y)", "%y : f32", "%y)"}) {
      rig.press(Qt::Key_F12, Qt::ShiftModifier);
      QCOMPARE(rig.area.marked().begin, rig.offsetOf(use));
      QCOMPARE(rig.selectedName(), "%y");
    }
    rig.clickOn("%z, %y");
    rig.press(Qt::Key_F12);
    QCOMPARE(rig.selectedName(), "%z");
    rig.press(Qt::Key_F12);
    QCOMPARE(rig.selectedName(), "twice");
    rig.press(Qt::Key_F12, Qt::ShiftModifier);
    QCOMPARE(rig.area.marked().begin, rig.offsetOf("twice(%y)"));
  }

  void aMillionLinesAreScrolledAndSearched() {
    std::string text = "func.func @main(%x: f32) -> f32 {\n";
    for (int line = 0; line < 1'000'000; ++line) text += "  // padding\n";
    Rig rig;
    rig.paste(text + "  %last = math.tanh %x : f32\n  return %last : f32\n}\n");
    QCOMPARE(rig.area.rows().size(), 1'000'004);
    rig.press(Qt::Key_Home, Qt::ControlModifier);
    QVERIFY(!rig.shows("%last"));
    rig.view.startSearch();
    rig.type("MATH.tanh");
    QVERIFY(rig.shows("%last"));
    QCOMPARE(rig.selectedName(), "%last");
    rig.press(Qt::Key_G, Qt::ControlModifier);
    rig.type("500000");
    QCOMPARE(rig.area.rows().listing().lineAt(rig.area.marked().begin), 499'999);
  }

  void withoutASelectionTheTopLineStays() {
    Rig rig;
    rig.open("samples/detector.onnx");
    rig.show("import");
    const auto heightOf = [&] {
      return rig.area
          .pointOf(rig.selection.snapshot()->listing->definitionOf(rig.node("spp/concat"))->begin)
          .y();
    };
    rig.area.verticalScrollBar()->setValue(
        static_cast<int>(*rig.area.rows().rowOf(rig.node("spp/concat"))));
    const int height = heightOf();
    rig.show("dce");
    QCOMPARE(heightOf(), height);
  }

  void loweredCodeIsHighlighted_data() {
    QTest::addColumn<bool>("isAssembly");
    QTest::addColumn<QString>("line");
    QTest::addColumn<TokenKind>("kind");
    QTest::addColumn<QString>("tokens");
    const QString instruction = "\tvmulps\tzmm0, zmm1, zmmword ptr [rdi + 4*rax] # a; b";
    QTest::newRow("mnemonic") << true << instruction << TokenKind::Op << "vmulps";
    QTest::newRow("registers") << true << instruction << TokenKind::Value << "zmm0 zmm1 rdi rax";
    QTest::newRow("comment") << true << instruction << TokenKind::Comment << "# a; b";
    QTest::newRow("target") << true << "\tjne\t.LBB0_1" << TokenKind::Symbol << ".LBB0_1";
    QTest::newRow("directive") << true << "\t.p2align\t4" << TokenKind::Keyword << ".p2align";
    QTest::newRow("label") << false << "vector.body:  ; preds = %entry" << TokenKind::Symbol
                           << "vector.body";
  }

  void loweredCodeIsHighlighted() {
    QFETCH(bool, isAssembly);
    QFETCH(QString, line);
    QFETCH(TokenKind, kind);
    QStringList words;
    for (const Token& token : lexLine(line.toStdString(), {Format::Llvm, isAssembly}))
      if (token.kind == kind)
        words << line.mid(static_cast<int>(token.begin), static_cast<int>(token.end - token.begin));
    QTEST(words.join(' '), "tokens");
  }
};

QTEST_MAIN(TextViewTest)
#include "text_view_test.moc"
