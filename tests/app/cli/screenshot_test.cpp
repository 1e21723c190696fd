#include <QImage>
#include <QTemporaryDir>
#include <QTest>

#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "views/common/strings.h"

using namespace irscope;
using namespace irscope::test;

class ScreenshotTest : public QObject {
  Q_OBJECT

 private slots:
  void eachOptionChangesThePicture() {
    const QList<QStringList> variants{{},
                                      {"--view", "graph"},
                                      {"--view", "text"},
                                      {"--view", "partitions"},
                                      {"--view", "tensors"},
                                      {"--view", "memory"},
                                      {"--select", "backbone/down8/conv"},
                                      {"--stage", "fuse"},
                                      {"--skip-pass", "bind-params"},
                                      {"--dark"}};
    QList<QImage> pictures;
    for (const QStringList& options : variants) {
      const ProgramResult result = runProgram(
          QStringList{"screenshot", model_, "-o", output_, "--size", "1200x700"} + options);
      QCOMPARE(result.err, "");
      QCOMPARE(result.exitCode, 0);
      const QImage picture(output_);
      QCOMPARE(picture.size(), QSize(1200, 700));
      QVERIFY2(!pictures.contains(picture), qPrintable(options.join(' ')));
      pictures << picture;
    }
  }

  void badInputIsRefused_data() {
    QTest::addColumn<QStringList>("arguments");
    QTest::addColumn<QString>("words");
    const QStringList shoot{"screenshot", model_, "-o", output_};
    QTest::newRow("no output") << QStringList{"screenshot", model_} << "-o OUT.png";
    QTest::newRow("no file") << QStringList{"screenshot", "absent.onnx", "-o", output_}
                             << "absent.onnx";
    QTest::newRow("not a PNG") << QStringList{"screenshot", model_, "-o",
                                              folder_.filePath("a.onnx")}
                               << ".png";
    QTest::newRow("view") << shoot + QStringList{"--view", "aerial"} << "partitions";
    QTest::newRow("node") << shoot + QStringList{"--select", "nobody"} << "nobody";
    QTest::newRow("stage") << shoot + QStringList{"--stage", "encore"} << "encore";
    QTest::newRow("size") << shoot + QStringList{"--size", "0x9"} << "1366x768";
    QTest::newRow("window without a display") << QStringList{model_} << "no display";
  }

  void badInputIsRefused() {
    QFETCH(QStringList, arguments);
    QFETCH(QString, words);
    QFile::remove(output_);
    const ProgramResult result = runProgram(arguments);
    QCOMPARE(result.exitCode, 2);
    QVERIFY2(result.err.contains(words), qPrintable(result.err));
    QVERIFY(!QFile::exists(output_));
  }

 private:
  QTemporaryDir folder_;
  QString model_ = qstr(sourcePath("samples/detector.onnx"));
  QString output_ = folder_.filePath("window.png");
};

QTEST_GUILESS_MAIN(ScreenshotTest)
#include "screenshot_test.moc"
