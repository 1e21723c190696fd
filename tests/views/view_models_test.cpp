#include <QAbstractItemModelTester>
#include <QSemaphore>
#include <QSignalSpy>
#include <QTest>
#include <QTextDocument>

#include <cmath>

#include "core/compiler/ir/module.h"
#include "core/support/error.h"
#include "views/common/jobs.h"
#include "views/common/strings.h"
#include "views/common/table.h"
#include "views/inspector/page.h"
#include "views/text/lexer.h"
#include "views/text/text_rows.h"

using namespace irscope;

namespace {

/// The tokens of one kind, with blanks between them.
QString tokensOf(std::string_view line, Format format, TokenKind kind) {
  QStringList words;
  for (const Token& token : lexLine(line, format))
    if (token.kind == kind) words << qstr(line.substr(token.begin, token.end - token.begin));
  return words.join(' ');
}

QString rendered(const QString& html) {
  QTextDocument document;
  document.setHtml(html);
  return document.toPlainText();
}

}  // namespace

class ViewModelsTest : public QObject {
  Q_OBJECT

 private slots:
  void theLexerFindsOpsAndUnknowns_data() {
    QTest::addColumn<Format>("format");
    QTest::addColumn<QString>("line");
    QTest::addColumn<QString>("ops");
    QTest::addColumn<QString>("unknowns");
    QTest::newRow("ours") << Format::Onnx << "%a/b = Conv(%x) {group=1} : f32[1,?3]  // Why(?)"
                          << "Conv" << "?3";
    QTest::newRow("relay") << Format::Relay
                           << "%1 = nn.relu(%0) /* ty=Tensor[(?, 8), float32] */ /* f(?) */;"
                           << "nn.relu" << "?";
    QTest::newRow("relax") << Format::Relax << "lv: R.Tensor((n, 4)) = R.add(x, y)  # g(?)"
                           << "R.add" << "";
    QTest::newRow("mlir") << Format::Mlir << "%0 = arith.addf %a, %b : tensor<?x4x?xf32>"
                          << "arith.addf" << "? ?";
    QTest::newRow("generic mlir") << Format::Mlir << "%0 = \"tf.Abs\"(%a) {s = \"b\\\"?\"}"
                                  << "\"tf.Abs\"" << "";
    QTest::newRow("llvm") << Format::Llvm << "  store i32 %a, ptr %p ; why?" << "store" << "";
    QTest::newRow("hlo") << Format::Hlo << "ROOT %r.1 = f32[?]{0} get-tuple-element(%t), index=0"
                         << "get-tuple-element" << "?";
  }

  void theLexerFindsOpsAndUnknowns() {
    QFETCH(Format, format);
    QFETCH(QString, line);
    const std::string text = line.toStdString();
    QTEST(tokensOf(text, format, TokenKind::Op), "ops");
    QTEST(tokensOf(text, format, TokenKind::Unknown), "unknowns");
    // Logs are cut off anywhere.
    for (size_t length = 0; length < text.size(); ++length)
      for (const Token& token : lexLine(std::string_view(text).substr(0, length), format))
        QVERIFY(token.begin < token.end && token.end <= length);
  }

  void columnsCountCharacters() {
    QCOMPARE(columnOf("a×b", 3), 2);
    QCOMPARE(byteOf("a×b", 2), 3);
    QCOMPARE(byteOf("a×b", 9), 4);
    QCOMPARE(columnOf("0123456789×2345678×9", 22), 20);
    QCOMPARE(byteOf("0123456789×2345678×9", 19), 21);
  }

  void namesNeverBecomeMarkup() {
    const std::string name = "<img src=x><b>&amp;";
    Page page;
    page.paragraph(Html::link(name, NodeId(1)));
    QCOMPARE(rendered(page.html()), qstr(name));
    QCOMPARE(rendered(plainTooltip(qstr(name))), qstr(name));
  }

  void aSortedTableNamesRowsByTheirOwnIndex() {
    Table table("Sizes", {{"Size", 0, Column::Kind::Number}});
    const QAbstractItemModelTester tester(table.model());
    const std::vector<double> sizes{100, 9, 20};
    table.setRows(sizes.size(), [&](size_t row) {
      return std::vector<Cell>{{.text = qcat(sizes[row]), .number = sizes[row]}};
    });
    table.sortByColumn(0, Qt::AscendingOrder);
    const QSignalSpy chosen(&table, &Table::rowChosen);
    table.setChosenRow(1);
    QCOMPARE(table.currentIndex().row(), 0);
    QVERIFY(chosen.isEmpty());
    QTest::keyClick(&table, Qt::Key_Down);
    QCOMPARE(chosen.size(), 1);
    QCOMPARE(table.chosenRow(), 2);
  }

  void aSupersededResultIsDropped() {
    QSemaphore started;
    QSemaphore release;
    std::vector<int> results;
    Jobs jobs;
    Job job(jobs, "Counting");
    const auto keep = [&](int result) { results.push_back(result); };
    job.start(
        [&](const Progress&) {
          started.release();
          release.acquire();
          return 1;
        },
        keep);
    started.acquire();
    job.start([](const Progress&) { return 2; }, keep);
    release.release();
    QTRY_VERIFY(jobs.isIdle());
    QCOMPARE(results, std::vector{2});
  }

  void failureAndCancellingReachTheOwner() {
    QStringList messages;
    Jobs jobs;
    Job job(jobs, "Counting", [&](const QString& message) { messages << message; });
    job.start([](const Progress&) -> int { fail("no fingers"); }, [](int) {});
    QTRY_VERIFY(jobs.isIdle());
    job.start(
        [](const Progress& progress) -> int {
          for (;;) progress.report(0, "forever");
        },
        [](int) {});
    jobs.cancelAll();
    QTRY_VERIFY(jobs.isIdle());
    QCOMPARE(messages, (QStringList{"no fingers", "Counting was cancelled."}));
  }
};

QTEST_MAIN(ViewModelsTest)
#include "view_models_test.moc"
