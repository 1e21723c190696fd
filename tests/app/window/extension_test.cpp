#include <QComboBox>
#include <QLabel>
#include <QTemporaryDir>
#include <QTest>

#include "core/compiler/sources/source.h"
#include "core/platform/files.h"
#include "core/toolchains/model_timeline.h"
#include "tests/app/window/driver.h"
#include "tests/support/models.h"
#include "views/common/panels.h"
#include "views/common/strings.h"
#include "views/tensors/tensors_view.h"

using namespace irscope;
using namespace irscope::test;

// A source, a toolchain and a view, added as docs/architecture.md says: with no line elsewhere.
namespace {

/// A file of the form "one-op Relu".
constexpr std::string_view kMagic = "one-op ";

Confidence recognisesOneOp(const FileHead& file) {
  return file.start.starts_with(kMagic) ? Confidence::Sure : Confidence::No;
}

Loaded loadOneOp(const std::vector<std::string>& paths, const PipelineOptions& /*options*/,
                 const Progress& /*progress*/) {
  return {importOnnxText(
      cat("<ir_version: 8, opset_import: [\"\" : 17]> g (float[4] x) => (float[4] y) { y = ",
          FileHead(paths[0]).start.substr(kMagic.size()), "(x) }"))};
}

const SourceRegistration kOneOpSource{{"one-op", recognisesOneOp, loadOneOp}};

class IdleTimeline final : public ModelTimeline {
 public:
  IdleTimeline(ModelPtr model, PipelineOptions options)
      : ModelTimeline(std::move(model), std::move(options)) {
    for (const char* name : {"import", "do-nothing"})
      headers_.push_back({.name = name, .can = {Can::Run, Can::StableIds}});
  }

  size_t defaultStage() const override { return 1; }
  StagePtr stage(size_t index, const Progress& /*progress*/) const override {
    return std::make_shared<Stage>(Stage{
        .module = model_->module, .counts = countOps(*model_->module), .changed = index == 0});
  }
};

Toolchain idleToolchain() {
  return {.name = "idle",
          .title = "Idle",
          .compile = [](const ModelPtr& model, PipelineOptions options, const Timeline*,
                        const Progress&) -> TimelinePtr {
            return std::make_shared<IdleTimeline>(model, std::move(options));
          }};
}

const ToolchainRegistration kIdleToolchain{idleToolchain};

QWidget* makeStageName(const PanelContext& context) {
  auto* label = new QLabel;
  QObject::connect(&context.selection, &Selection::changed, label,
                   [label, &selection = context.selection] {
                     label->setText(qstr(selection.snapshot()->header().name));
                   });
  return label;
}

const PanelRegistration kStageNamePanel{{"Stage name", "Profile", makeStageName}};

}  // namespace

class ExtensionTest : public QObject {
  Q_OBJECT

 private slots:
  void aSourceAToolchainAndAViewNeedNoLineElsewhere() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("model.txt").toStdString();
    writeFileAtomically(path, "one-op Relu");
    Driver user;
    user.open({path});
    QCOMPARE(user.snapshot().timeline().format(), "one-op");
    QCOMPARE(user.snapshot().stage->counts.byOp.at("Relu"), 1);

    user.choose("Toolchain", "Idle");
    user.showPanel("Stage name");
    QCOMPARE(qobject_cast<QLabel*>(user.bench.docks.named("Stage name").view())->text(),
             "do-nothing");
    user.press(Qt::Key_F5);
    VERIFY_CONTAINS(Driver::textOf(*user.bench.tensors), "Match");
  }
};

QTEST_MAIN(ExtensionTest)
#include "extension_test.moc"
