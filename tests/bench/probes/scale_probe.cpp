// scale_probe MODEL: the seconds and the peak of extra memory of each step from a file to a layout.

#include <QElapsedTimer>

#include <fstream>
#include <iostream>

#include "app/common/application.h"
#include "core/platform/memory.h"
#include "core/session/open.h"
#include "views/graph/layout/graphviz.h"
#include "views/graph/paint/drawing.h"

using namespace irscope;

namespace {

int64_t statusBytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  int64_t kilobytes = 0;
  for (std::string word; status >> word;)
    if (word == field) status >> kilobytes;
  return kilobytes * 1024;
}

template <typename Step>
auto measured(const char* name, const Step& step) {
  releaseFreedMemory();
  std::ofstream("/proc/self/clear_refs") << 5;  // Resets the peak.
  const int64_t before = statusBytes("VmRSS:");
  QElapsedTimer timer;
  timer.start();
  auto result = step();
  const double seconds = static_cast<double>(timer.nsecsElapsed()) / 1e9;
  std::cout << name << ".seconds " << seconds << '\n'
            << name << ".bytes " << statusBytes("VmHWM:") - before << '\n';
  return result;
}

void probe(const std::string& model) {
  const Progress& none = Progress::none();
  const TimelinePtr timeline = measured("import", [&] { return openTimeline({model}, {}); });
  const size_t last = timeline->lastGraphStage();
  measured("passes", [&] { return timeline->stage(last, none); });
  measured("diff", [&] { return timeline->diff(0, last, none); });
  const TargetPtr target = loadTarget("vitis-dpu");
  const ModulePtr module = timeline->stage(timeline->defaultStage(), none)->module;
  measured("partition", [&] { return predictPartitions(*module, *target); });
  // The first stage with shapes, which still has every op.
  const DrawingOrder order{.snapshot = takeSnapshot(timeline, timeline->findStage("infer-shapes"),
                                                    {.enabled = false}, none)};
  Graphviz graphviz;
  measured("layout", [&] { return draw(order, graphviz, none); });
}

}  // namespace

int main(int argc, char** argv) try {
  const Application application(Application::Display::Offscreen);
  probe(argc > 1 ? argv[1] : "");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
