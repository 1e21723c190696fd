#include <QTemporaryDir>
#include <QTest>

#include "core/session/workspace.h"
#include "tests/app/window/driver.h"
#include "tests/support/paths.h"
#include "views/common/strings.h"
#include "views/findings/findings_view.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string fixturePath(const std::string& name) { return sourcePath("tests/fixtures/" + name); }

}  // namespace

class FormatsWindowTest : public QObject {
  Q_OBJECT

 private slots:
  void anOpIsFollowedThroughItsConversion() {
    Driver user;
    user.open({fixturePath("conversions/net.pt2")});
    user.clickInText(user.node("layer_norm"));
    VERIFY_CONTAINS(user.inspectorText(), "aten.layer_norm.default");
    user.press(Qt::Key_BracketRight);
    QCOMPARE(user.selectedName(), "layer_norm");
    QCOMPARE(user.snapshot().module().node(user.node("layer_norm")).op, "LayerNormalization");
  }

  void velaPlacesTheFilesOwnOps() {
    Driver user;
    user.open({fixturePath("vendors/unet.tflite")});
    user.pick("Toolchain", "Vela from your Python…");
    user.answerDialog(qstr(fixturePath("vendors/replay.sh")));
    user.clickCard(*user.bench.findings, "AVERAGE_POOL_2D op stays on the CPU", "Show");
    QCOMPARE(user.selectedName(), "functional/average_pooling2d/AvgPool");
    VERIFY_CONTAINS(user.inspectorText(), "kernel width: 9 out of range");
  }

  void theFourthFrozenWorkspaceOpensWhole() {
    Driver user;
    user.drop({fixturePath("workspaces/version4.irscope")});
    QCOMPARE(user.snapshot().module().entry()->name, "scale");

    const QTemporaryDir folder;
    const std::string path = folder.filePath("saved.irscope").toStdString();
    writeWorkspace(path, user.window.workbench().workspace());
    QCOMPARE(readWorkspace(path).request.options.pins.signature, "scale");
  }
};

QTEST_MAIN(FormatsWindowTest)
#include "formats_window_test.moc"
