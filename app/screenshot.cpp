#include "app/screenshot.h"

#include <QAction>
#include <QBuffer>

#include <algorithm>
#include <map>

#include "app/common/application.h"
#include "app/window/main_window.h"
#include "app/workbench/dock.h"
#include "app/workbench/workbench.h"
#include "core/compiler/ir/lookup.h"
#include "core/platform/files.h"
#include "core/support/error.h"
#include "views/common/strings.h"
#include "views/findings/findings_view.h"
#include "views/findings/fixes_view.h"
#include "views/graph/graph_view.h"
#include "views/partitions/partitions_view.h"
#include "views/profile/profile_view.h"
#include "views/tensors/tensors_view.h"
#include "views/text/text_view.h"

namespace irscope::cli {
namespace {

constexpr QSize kSmallest(800, 500);
constexpr QSize kLargest(8192, 8192);

using Arrangement = void (*)(Workbench&);

const std::map<std::string, Arrangement>& views() {
  static const std::map<std::string, Arrangement> views{
      {"all", [](Workbench&) {}},
      {"graph", [](Workbench& bench) { bench.text->hide(); }},
      {"text", [](Workbench& bench) { bench.graph->hide(); }},
      {"findings", [](Workbench& bench) { bench.docks.show(bench.findings); }},
      {"fixes", [](Workbench& bench) { bench.docks.show(bench.fixes); }},
      {"partitions", [](Workbench& bench) { bench.docks.show(bench.partitions); }},
      {"targets",
       [](Workbench& bench) {
         bench.docks.show(bench.partitions);
         bench.partitions->showTargets();
       }},
      {"tensors", [](Workbench& bench) { bench.docks.show(bench.tensors); }},
      {"profile", [](Workbench& bench) { bench.profile->run(); }},
      {"accuracy",
       [](Workbench& bench) { bench.docks.show(bench.docks.named("Accuracy").view()); }},
      {"memory", [](Workbench& bench) { bench.docks.show(bench.docks.named("Memory").view()); }}};
  return views;
}

std::string viewNames() {
  return join(views(), ", ", [](const auto& view) { return view.first; });
}

QSize parseSize(const std::string& text) {
  const QStringList parts = qstr(text).split('x');
  const QSize size(parts.front().toInt(), parts.back().toInt());
  if (parts.size() != 2 || size.expandedTo(kSmallest).boundedTo(kLargest) != size)
    fail("--size '", text, "': write it like 1366x768, from ", kSmallest.width(), 'x',
         kSmallest.height(), " to ", kLargest.width(), 'x', kLargest.height());
  return size;
}

void settleOrFail(MainWindow& window) {
  window.settle();
  if (!window.error().isEmpty()) fail(window.error().toStdString());
}

void press(MainWindow& window, const std::string& keys) {
  settleOrFail(window);
  const QList<QAction*> actions = window.findChildren<QAction*>();
  const auto found =
      std::ranges::find_if(actions, [wanted = QKeySequence(qstr(keys))](const QAction* action) {
        return action->isEnabled() && action->shortcuts().contains(wanted);
      });
  if (found == actions.end()) fail("--press '", keys, "': no command has this shortcut here");
  (*found)->trigger();
  settleOrFail(window);
}

void check(const Request& request, const ScreenshotOptions& options) {
  if (options.output.empty()) fail("say where to write the picture: -o OUT.png");
  if (!qstr(options.output).endsWith(".png", Qt::CaseInsensitive))
    fail(options.output, ": a screenshot is a PNG, so its name must end in .png");
  for (const std::string& file : request.files)
    if (isSameFile(file, options.output))
      fail(options.output, ": this is the input; choose another name");
  if (!views().contains(options.view))
    fail("--view '", options.view, "': choose one of ", viewNames());
}

void select(MainWindow& window, const std::string& name) {
  const Snapshot& snapshot = *window.selection().snapshot();
  NodeId node = findNode(snapshot.module(), name);
  if (node == NodeId::None && snapshot.header().level != Level::Graph) {
    const Timeline& timeline = snapshot.timeline();
    const size_t last = timeline.lastGraphStage();
    node = findNode(*timeline.stage(last, Progress::none())->module, name);
    node = timeline.follow(node, last, snapshot.place.stage, Progress::none());
  }
  if (node == NodeId::None)
    fail("--select '", name, "': the stage ", snapshot.header().name, " has no such node");
  window.selection().select(node);
}

void save(const QPixmap& picture, const std::string& path) {
  QBuffer png;
  if (!picture.save(&png, "PNG")) fail(path, ": cannot encode the picture");
  writeFileAtomically(path, png.data().toStdString());
}

}  // namespace

PictureSize saveScreenshot(const Request& request, const ScreenshotOptions& options) {
  check(request, options);
  const QSize size = parseSize(options.size);
  const Workspace saved = request.workspace.value_or(Workspace());
  OpenRequest asked = saved.request;
  asked.paths = request.files;
  asked.options = request.options;
  asked.stage = request.stage;
  const Application application(Application::Display::Offscreen);
  const Opening opening = Opening::begin(asked);
  MainWindow window;
  applyTheme(options.dark ? ThemeChoice::Dark : ThemeChoice::Light);
  window.resize(size);
  window.show();
  QObject::connect(&window.document(), &Document::opened, &window, [&] {
    // Once the workbench has its size, and before the graph is placed in it.
    QMetaObject::invokeMethod(
        &window, [&] { views().at(options.view)(window.workbench()); }, Qt::QueuedConnection);
  });
  window.workbench().tensors->setInputs(saved.inputFiles, saved.seed);
  window.document().open(opening);
  settleOrFail(window);
  if (!options.node.empty()) select(window, options.node);
  if (options.view == "tensors") window.workbench().tensors->run();
  settleOrFail(window);
  for (const std::string& keys : options.keys) press(window, keys);
  const QPixmap picture = window.grab();
  save(picture, options.output);
  return {picture.width(), picture.height()};
}

}  // namespace irscope::cli
