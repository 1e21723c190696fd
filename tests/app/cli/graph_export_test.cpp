#include <QFile>
#include <QImage>
#include <QProcess>
#include <QRegularExpression>
#include <QStandardPaths>
#include <QTemporaryDir>
#include <QTest>
#include <QXmlStreamReader>

#include "core/platform/files.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "views/common/strings.h"

using namespace irscope;

namespace {

/// Markup, an entity, DOT's escape for a node's name, and a control character.
constexpr auto kOddName = "<script>a&amp;b\\N\x01</script>";

struct Xml {
  QString error;
  QSet<QString> elements;
  QStringList texts;
};

Xml readXml(const QByteArray& bytes) {
  Xml xml;
  QXmlStreamReader reader(bytes);
  while (!reader.atEnd()) {
    reader.readNext();
    if (reader.isStartElement()) xml.elements << reader.name().toString();
    if (reader.isCharacters() && !reader.isWhitespace()) xml.texts << reader.text().toString();
  }
  if (reader.hasError()) xml.error = reader.errorString();
  return xml;
}

}  // namespace

class GraphExportTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() {
    writeFileAtomically(
        odd_.toStdString(),
        cat("func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {\n  %0 = \"t.", kOddName,
            "\"(%x) : (tensor<4xf32>) -> tensor<4xf32>\n  return %0 : tensor<4xf32>\n}\n"));
  }

  void anSvgHasEveryOp() {
    const Xml svg = readXml(exported(detector_, "svg", {"--stage", "import"}));
    QCOMPARE(svg.error, "");
    const QJsonObject ops = test::runProgram({"stages", detector_, "--stage", "import", "--json"})
                                .json.value("stages")[0]["ops"]
                                .toObject();
    QVERIFY(!ops.isEmpty());
    for (const QString& op : ops.keys()) QCOMPARE(svg.texts.count(op), ops[op].toInt());
  }

  void aPngIsAsTallAsTheGraph() {
    const QImage image = QImage::fromData(exported(detector_, "png"), "PNG");
    QVERIFY(image.height() > 2 * image.width() && image.width() > 800);
    QVERIFY(!image.isGrayscale());
  }

  void aPageHoldsGraphTextAndFindingsAndNothingFromOutside() {
    const QString page = exported(detector_, "html", {"--skip-pass", "bind-params"});
    QVERIFY(page.contains("<svg") && page.contains("%images") &&
            page.contains("unbound parameter"));
    QVERIFY(page.contains(QRegularExpression("<h2>[^<]*Slice")));
    QVERIFY(!page.contains(QRegularExpression("<script| src=|url[(][^#]|@import")));
    int links = 0;
    for (const auto& link : QRegularExpression("href=\"?([^\">]*)").globalMatch(page)) {
      const QString id = link.captured(1).mid(1);
      QVERIFY2(page.contains("id=" + id + '>') || page.contains("id=\"" + id + '"'),
               qPrintable(link.captured()));
      ++links;
    }
    QVERIFY(links > 100);
  }

  void namesStayText() {
    const Xml svg = readXml(exported(odd_, "svg"));
    QCOMPARE(svg.error, "");
    QVERIFY(!svg.elements.contains("script"));
    QVERIFY(!svg.texts.filter("<script>a&amp;b").isEmpty());
    const QByteArray page = exported(odd_, "html");
    QVERIFY(!page.contains("<script") && page.contains("&lt;script&gt;a&amp;amp;b"));
  }

  void graphvizReadsTheDotAndKeepsNamesAsText() {
    if (QStandardPaths::findExecutable("dot").isEmpty()) QSKIP("dot is not on the PATH");
    QVERIFY(!exported(odd_, "dot").isEmpty());
    QProcess dot;
    dot.start("dot", {"-Tsvg", folder_.filePath("out.dot")});
    QVERIFY(dot.waitForFinished() && dot.exitCode() == 0);
    const Xml svg = readXml(dot.readAllStandardOutput());
    QVERIFY2(svg.texts.contains("t.<script>a&amp;b\\N </script>"), qPrintable(svg.texts.join('|')));
    QCOMPARE(svg.texts.filter("->").size(), 2);
  }

  void anotherFormatIsRefused() {
    const test::ProgramResult result =
        test::runProgram({"export", detector_, "-o", folder_.filePath("out.pdf")});
    QCOMPARE(result.exitCode, 2);
    QVERIFY(result.err.contains(".svg"));
  }

 private:
  /// Empty if it fails.
  QByteArray exported(const QString& input, const QString& extension,
                      const QStringList& options = {}) {
    QFile file(folder_.filePath("out." + extension));
    const test::ProgramResult result =
        test::runProgram(QStringList{"export", input, "-o", file.fileName()} + options);
    if (result.exitCode != 0) qWarning() << result.err;
    return result.exitCode == 0 && file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
  }

  QTemporaryDir folder_;
  QString detector_ = qstr(test::sourcePath("samples/detector.onnx"));
  QString odd_ = folder_.filePath("odd.mlir");
};

QTEST_MAIN(GraphExportTest)
#include "graph_export_test.moc"
