#include <QTest>

#include "core/compiler/ir/lookup.h"
#include "core/compiler/ir/low_bit.h"
#include "core/compiler/sources/conversion/dialect.h"
#include "core/compiler/sources/pt2/conversions.h"
#include "core/compiler/sources/pt2/sizes.h"
#include "core/compiler/sources/tflite/conversions.h"
#include "core/compiler/sources/tflite/torch_names.h"
#include "core/platform/files.h"
#include "core/session/open.h"
#include "core/support/text.h"
#include "tests/support/paths.h"

using namespace irscope;

namespace {

std::string tableOf(const Dialect& dialect) {
  std::map<std::string_view, std::vector<std::string>> byKind;
  for (const OpConversion* conversion : dialect.conversions())
    byKind[conversion->mainKind].push_back(conversion->name);
  std::string table = cat("## ", dialect.facts().title, "\n\n| Mainly | Ops |\n|---|---|\n");
  for (const auto& [kind, names] : byKind)
    table += cat("| ", kind, " | `", join(names, "`, `"), "` |\n");
  return table;
}

}  // namespace

class ConversionTest : public QObject {
  Q_OBJECT

 private slots:
  void guardsAreRead() {
    const Dim past = Dim::symbol("past");
    const Dim mask = Dim::symbol("mask");
    const auto read = [&](std::string_view text) {
      return pt2::parseGuard(text, [&](const std::string& input, size_t axis) {
        return input == "cache_0" && axis == 2 ? std::optional(past)
               : input == "mask" && axis == 1  ? std::optional(mask)
                                               : std::nullopt;
      });
    };
    QVERIFY(read("L['cache'][0].size()[2] + 1 + ((-1)*L['mask'].size()[1]) <= 0") ==
            atMost(past + 1 - mask, 0));
    QVERIFY(read("2 * L['mask'].size()[1] // 4 == L['cache'][0].size()[2]") ==
            sameSize(floorDiv(mask, 2), past));
    QVERIFY(read("L['mask'].size()[1] > 7") == atLeast(mask, 8));
    for (const char* other :
         {"L['mask'].size()[1] != 1", "L['mask'].stride()[1] == 1", "L['other'].size()[1] == 1",
          "L['mask'].size()[1] == 1 or True", "L['mask'].size()[1] // 0 == 1", "(("})
      QVERIFY2(!read(other), other);
  }

  void aFusedLayerIsInTheModuleOfItsWeights() {
    const std::string tensor = "a.Net/b.Block_0/nn.ReLU_act_1;;a.Net/b.Block_0/nn.Conv2d_conv;1";
    QCOMPARE(tflite::torchScopesIn(tensor, true), ": a.Net/0: b.Block/0.conv: nn.Conv2d/");
    QCOMPARE(tflite::torchScopesIn(tensor, false), ": a.Net/0: b.Block/0.act_1: nn.ReLU/");
    QCOMPARE(tflite::torchScopesIn("model/tf.nn.relu/Relu;model/conv/Conv2D", true), "");
  }

  void aFilterOfEightBitFloatsKeepsItsValues() {
    const TimelinePtr timeline =
        openTimeline({test::sourcePath("tests/fuzz/findings/tflite/float8_filter.tflite")}, {});
    const auto constantIn = [&](size_t stage, const char* name) {
      const ModulePtr module = requireStage(*timeline, stage)->module;
      return module->node(findNode(*module, name)).data;
    };
    const Tensor written = constantIn(0, "Conv2D_3");
    const Tensor turned = constantIn(1, "Conv2D_3.turned");
    QCOMPARE(written.shape(), (Shape{6, 3, 3, 2}));
    for (int64_t filter = 0; filter < 6; ++filter)
      for (int64_t place = 0; place < 9; ++place)
        for (int64_t channel = 0; channel < 2; ++channel)
          QCOMPARE(lowBitAt(turned, filter * 18 + channel * 9 + place),
                   lowBitAt(written, filter * 18 + place * 2 + channel));
  }

  void theTableOfOpsIsCurrent() {
    const std::string path = test::sourcePath("docs/converted-ops.md");
    const std::string page(MappedFile::open(path)->bytes());
    const std::string current = cat(page.substr(0, page.find("## ")), tableOf(tflite::dialect()),
                                    '\n', tableOf(pt2::dialect()));
    if (qEnvironmentVariableIsSet("IRSCOPE_UPDATE_DOCS")) return writeFileAtomically(path, current);
    QVERIFY2(page == current, "run this test with IRSCOPE_UPDATE_DOCS=1 to rewrite the table");
  }
};

QTEST_GUILESS_MAIN(ConversionTest)
#include "conversion_test.moc"
