// window_probe TASK FILE: times the real window, painted in software. All figures are milliseconds.

#include <QAction>
#include <QElapsedTimer>
#include <QScrollBar>
#include <QTimer>
#include <QWheelEvent>

#include <algorithm>
#include <iostream>

#include "app/common/application.h"
#include "app/window/main_window.h"
#include "app/workbench/dock.h"
#include "app/workbench/workbench.h"
#include "core/session/open.h"
#include "core/support/error.h"
#include "views/graph/graph_view.h"
#include "views/text/text_area.h"
#include "views/text/text_view.h"

using namespace irscope;

namespace {

constexpr QSize kScreen(1920, 1080);
constexpr int kFrames = 120;

double millisecondsOf(const std::function<void()>& work) {
  QElapsedTimer timer;
  timer.start();
  work();
  return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

void report(const std::string& name, double value) {
  std::cout << name << ' ' << value << '\n' << std::flush;
}

/// Each frame is a gesture and the painting that follows from it.
void reportFrames(const std::string& name, const std::function<void(int)>& gesture) {
  std::vector<double> times(kFrames);
  for (int frame = 0; frame < kFrames; ++frame) {
    times[frame] = millisecondsOf([&] {
      gesture(frame);
      QCoreApplication::processEvents();
    });
  }
  std::ranges::sort(times);
  report(name + ".median", times[kFrames / 2]);
  report(name + ".p95", times[kFrames * 95 / 100]);
}

void turnWheel(QWidget* target, int angle, Qt::KeyboardModifiers modifiers = {}) {
  const QPointF middle = target->rect().center();
  QWheelEvent event(middle, middle, {}, {0, angle}, {}, modifiers, Qt::NoScrollPhase, false);
  QCoreApplication::sendEvent(target, &event);
}

class Probe {
 public:
  explicit Probe(std::string file) : file_(std::move(file)) {
    window_.resize(kScreen);
    window_.show();
  }

  /// It starts as the program does, and leaves as soon as the graph is painted, so that the caller
  /// can time the whole process.
  [[noreturn]] void firstPicture(const Opening& opening) {
    window_.document().open(opening);
    waitUntil([&] { return canvas().diagram() != nullptr; });
    report("plain", canvas().diagram()->provisional ? 1 : 0);
    std::_Exit(0);
  }

  /// With the whole screen for the graph.
  void frames() {
    const auto view = alone<GraphView>("infer-shapes");
    GraphCanvas& canvas = view->canvas();
    report("boxes", static_cast<double>(canvas.diagram()->boxes.size()));
    for (const int percent : {100, 60, 35, 15, 5}) {
      canvas.zoomBy(percent / 100.0 / canvas.camera().zoom);
      canvas.scrollTo(canvas.diagram()->bounds.center());
      reportFrames(cat("pan@", percent, '%'), [&](int frame) {
        turnWheel(canvas.viewport(), frame < kFrames / 2 ? -40 : 40);
      });
    }
    canvas.fit();
    reportFrames("pan@whole",
                 [&](int frame) { turnWheel(canvas.viewport(), frame % 2 == 0 ? -20 : 20); });
    canvas.zoomBy(1 / canvas.camera().zoom);
    canvas.scrollTo(canvas.diagram()->bounds.center());
    reportFrames("zoom", [&](int frame) {
      turnWheel(canvas.viewport(), frame < kFrames / 2 ? -30 : 30, Qt::ControlModifier);
    });
  }

  void text() {
    const auto view = alone<TextView>("0");
    report("lines", static_cast<double>(view->area().rows().size()));
    QScrollBar* bar =
        std::ranges::max({view->area().verticalScrollBar(), view->area().horizontalScrollBar()}, {},
                         &QScrollBar::maximum);
    reportFrames("scroll", [&](int frame) { bar->setValue(bar->maximum() / kFrames * frame); });
  }

  /// Through the graph stages, once all are computed: forwards, and then back. The window
  /// comes to rest between steps.
  void steps() {
    window_.document().open({.paths = {file_}, .stage = "0"});
    window_.settle();
    const Timeline& timeline = *window_.document().timeline();
    const auto last = static_cast<int>(timeline.lastGraphStage());
    timeline.stage(last, Progress::none());
    for (int step = 1; step <= 2 * last; ++step) {
      const size_t stage = last - std::abs(last - step);
      report(cat(step <= last ? "forwards:" : "back:", timeline.headers()[stage].name),
             millisecondsOf([&] { showStage(stage); }));
      window_.settle();
    }
  }

  /// The longest that the GUI thread goes without looking at its events.
  void stalls() {
    const auto watch = [&](const std::string& name, const std::function<void()>& act) {
      QElapsedTimer sinceBeat;
      qint64 longest = 0;
      QTimer heart;
      QObject::connect(&heart, &QTimer::timeout,
                       [&] { longest = std::max(longest, sinceBeat.restart()); });
      heart.start(2);
      sinceBeat.start();
      act();
      window_.settle();
      report(name, static_cast<double>(std::max(longest, sinceBeat.elapsed())));
    };
    const auto trigger = [&](const char* id) {
      window_.workbench().graph->findChild<QAction*>(id)->trigger();
    };
    window_.settle();
    watch("open", [&] { window_.document().open({.paths = {file_}}); });
    const Timeline& timeline = *window_.document().timeline();
    for (const char* stage : {"import", "fold-batchnorm", "fuse"})
      watch(cat("show:", stage), [&] { window_.document().showStage(timeline.findStage(stage)); });
    watch("ungroup", [&] { trigger("graph.groupByKernel"); });
    const auto& boxes = canvas().diagram()->boxes;
    watch("select", [&] { window_.selection().select(boxes[boxes.size() / 2].node); });
    watch("trace", [&] { trigger("graph.downstream"); });
    watch("fit", [&] { canvas().fit(); });
    watch("fold-repeats", [&] { trigger("graph.foldRepeats"); });
    for (const Dock* dock : window_.workbench().docks.all())
      watch("panel:" + dock->objectName().toStdString(),
            [&] { window_.workbench().docks.show(dock->view()); });
    watch("step-into", [&] { window_.document().showRewrites(1); });
    watch("side-by-side", [&] { window_.document().setDiffBase({.sideBySide = true}); });
    watch("switch-a-pass", [&] { window_.document().togglePass(timeline.findStage("cse")); });
    watch("second-tab", [&] { window_.open({.paths = {file_}}); });
    watch("theme", [&] { applyTheme(ThemeChoice::Dark); });
  }

 private:
  GraphCanvas& canvas() const { return window_.workbench().graph->canvas(); }

  void waitUntil(const std::function<bool()>& isDone) {
    while (!isDone()) {
      if (!window_.error().isEmpty()) fail(window_.error().toStdString());
      QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    QCoreApplication::sendPostedEvents(nullptr, QEvent::UpdateRequest);
  }

  void showStage(size_t stage) {
    window_.document().showStage(stage);
    waitUntil([&] { return canvas().diagram()->snapshot->place.stage == stage; });
  }

  template <typename View>
  std::unique_ptr<View> alone(const std::string& stage) {
    window_.hide();
    auto view = std::make_unique<View>(selection_, jobs_);
    view->resize(kScreen);
    view->show();
    const TimelinePtr timeline = openTimeline({file_}, {});
    selection_.show(takeSnapshot(timeline, timeline->findStage(stage), {}, Progress::none()),
                    NodeId::None);
    waitUntil([&] { return jobs_.isIdle(); });
    return view;
  }

  std::string file_;
  MainWindow window_;
  Jobs jobs_;
  Selection selection_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) fail("usage: window_probe first|frames|text|steps|stalls FILE");
  const Application application(Application::Display::Offscreen);
  const std::string task = argv[1];
  if (task == "first") {
    const Opening opening = Opening::begin({.paths = {argv[2]}});
    Probe(argv[2]).firstPicture(opening);
  }
  Probe probe(argv[2]);
  if (task == "frames") probe.frames();
  if (task == "text") probe.text();
  if (task == "steps") probe.steps();
  if (task == "stalls") probe.stalls();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
