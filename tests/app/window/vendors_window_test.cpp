#include <QComboBox>
#include <QFile>
#include <QTemporaryDir>
#include <QTest>

#include "core/platform/files.h"
#include "core/session/workspace.h"
#include "tests/app/window/driver.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "views/common/strings.h"
#include "views/findings/findings_view.h"
#include "views/findings/fixes_view.h"
#include "views/toolchain/toolchains_page.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string fixturePath(const std::string& name) { return sourcePath("tests/fixtures/" + name); }

}  // namespace

class VendorsWindowTest : public QObject {
  Q_OBJECT

 private slots:
  void aClickOnAFixLeavesOnePartition() {
    Driver user;
    user.open({fixturePath("vendors/rows.onnx")});
    user.pick("Toolchain", "QNN from your Python…");
    user.answerDialog(qstr(fixturePath("vendors/replay.sh")));
    QCOMPARE(user.find<QComboBox>("Toolchain").currentText(), "QNN 2.7.0");
    QCOMPARE(user.column("Partitions", 0).size(), 2);
    QCOMPARE(user.window.selection().overlay()->title, "Placement");

    user.clickCard(*user.bench.findings, "ConvTranspose op stays on the CPU", "Show");
    QCOMPARE(user.selectedName(), "wide");
    VERIFY_CONTAINS(user.inspectorText(), "only supports default dilation");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.findings),
                    "partitions 2 → 1, layers on the CPU 1 → 0");
    user.clickCard(*user.bench.findings, "ConvTranspose op stays on the CPU", "Fix");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.findings), "QNN 2.7.0 takes the whole model");

    user.press(Qt::Key_Z, Qt::ControlModifier);
    user.showPanel("Fixes");
    user.clickButton(*user.bench.fixes, "All exact fixes");
    VERIFY_CONTAINS(Driver::textOf(*user.bench.fixes), "observed by QNN 2.7.0: 1 partition");
  }

  void droppedReportsColourTheModel() {
    Driver user;
    user.open({fixturePath("vendors/rows.onnx")});
    user.drop({fixturePath("reports/trt_layers.json")});
    user.drop({fixturePath("reports/trt_profile.json")});
    VERIFY_CONTAINS(Driver::textOf(*user.bench.findings),
                    "1 name that TensorRT uses matches no node");
    user.showPanel("Partitions");
    user.choose("Colour the graph by", "Colour by time");
    QCOMPARE(user.window.selection().overlay()->values.at(user.node("y")), 1.25);
    user.choose("Colour the graph by", "Colour by fusion");
    const auto& kernels = user.window.selection().overlay()->values;
    QCOMPARE(kernels.at(user.node("wide")), kernels.at(user.node("y")));
    QVERIFY(kernels.at(user.node("wide")) != kernels.at(user.node("turned")));

    user.clickTab("Its layers");
    user.clickRow("Its layers", "PWN(second)");
    QCOMPARE(user.selectedName(), "second");
    user.command("remove the reports");
    QVERIFY(!user.window.selection().overlay());
  }

  void theThirdFrozenWorkspaceOpensWhole() {
    Driver user;
    user.drop({fixturePath("workspaces/version3.irscope")});
    QCOMPARE(user.selectedName(), "wide");
    QCOMPARE(user.column("Its layers", 4).value(4), "1.25 ms");

    const QTemporaryDir folder;
    writeWorkspace(folder.filePath("saved.irscope").toStdString(),
                   user.window.workbench().workspace());
    const std::vector<std::string> reports =
        readWorkspace(folder.filePath("saved.irscope").toStdString()).request.options.reports;
    QCOMPARE(reports.size(), 2);
    QVERIFY(isSameFile(reports[1], fixturePath("reports/trt_profile.json")));
  }

  void aWorkspaceNamesNoLibraryUnasked() {
    const QTemporaryDir folder;
    const PipelineOptions options{
        .toolchain = {"qnn", "", {{"soc_model", "57"}, {"backend_path", "./library.so"}}}};
    writeWorkspace(folder.filePath("w.irscope").toStdString(),
                   {{.paths = {fixturePath("vendors/rows.onnx")}, .options = options}});
    const Workspace read = readWorkspace(folder.filePath("w.irscope").toStdString());
    QCOMPARE(read.request.options.toolchain.options.size(), 1);
    QCOMPARE(read.settings.at("backend_path"), "./library.so");
  }

  void thePageNamesTheLicenceBeforeItInstalls() {
    // The only Python is one that makes an environment of itself, and has a package only there.
    const QTemporaryDir folder;
    writeScript(folder.filePath("python3"), R"(
      case "$0 $2" in
        *venv) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
        */bin/python\ version) echo 9.9 >"$3/version.txt" ;;
      esac)");
    qputenv("PATH", folder.path().toUtf8() + ':' + qgetenv("PATH"));
    qputenv("XDG_DATA_HOME", folder.path().toUtf8());

    Driver user;
    user.open({fixturePath("vendors/rows.onnx")});
    user.command("toolchains");
    const auto& page = *user.window.findChild<ToolchainsPage*>();
    user.clickCard(page, "RKNN is not installed", "Install…");
    VERIFY_CONTAINS(Driver::textOf(page), "Its licence: Rockchip's proprietary licence");
    QVERIFY(!QFile::exists(folder.filePath("irscope")));
    user.clickCard(page, "RKNN is not installed", "Accept and install");
    VERIFY_CONTAINS(Driver::textOf(page), "RKNN 9.9");
  }
};

QTEST_MAIN(VendorsWindowTest)
#include "vendors_window_test.moc"
