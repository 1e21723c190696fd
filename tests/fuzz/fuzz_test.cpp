#include <QTest>

#include "tests/fuzz/mutation.h"
#include "tests/fuzz/targets.h"
#include "tests/support/paths.h"

using namespace irscope;
using namespace irscope::fuzz;

/// A crash, a hang or a stray exception fails these. `./dev fuzz` looks for longer.
class FuzzTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase_data() {
    QTest::addColumn<size_t>("index");
    for (size_t i = 0; i < targets().size(); ++i) QTest::newRow(targets()[i].name.c_str()) << i;
  }

  void pastFindingsAreSurvived() {
    QFETCH_GLOBAL(size_t, index);
    const fuzz::Target& target = targets()[index];
    for (const std::string& input : filesIn(test::sourcePath("tests/fuzz/findings/" + target.name)))
      QVERIFY_THROWS_NO_EXCEPTION(isAccepted(target, input));
  }

  void mutationsAreSurvived() {
    QFETCH_GLOBAL(size_t, index);
    constexpr int kRuns = 400;
    const fuzz::Target& target = targets()[index];
    const std::vector<std::string> seeds = target.seeds();
    QVERIFY(!seeds.empty());
    Random random(1);
    int accepted = 0;
    for (int run = 0; run < kRuns; ++run)
      accepted += isAccepted(target, mutate(seeds, random)) ? 1 : 0;
    // Or else the mutations would never get past the first check.
    QCOMPARE_GE(accepted, kRuns / 50);
  }
};

QTEST_GUILESS_MAIN(FuzzTest)
#include "fuzz_test.moc"
