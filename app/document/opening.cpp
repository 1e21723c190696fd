#include "app/document/opening.h"

#include <QThread>

#include <future>

#include "app/document/position.h"
#include "core/session/open.h"
#include "views/common/jobs.h"

namespace irscope {
namespace {

TimelinePtr openRequested(const OpenRequest& request, const Progress& progress) {
  TimelinePtr timeline = request.paths.empty()
                             ? openText(request.text, request.options, progress)
                             : openTimeline(request.paths, request.options, progress);
  if (!request.suggestTarget || request.options.target) return timeline;
  PipelineOptions options = timeline->options();
  options.target = request.sampleTarget.empty() ? targetNamedBy(*timeline, request.text)
                                                : loadTarget(request.sampleTarget);
  if (!options.target) return timeline;
  return timeline->withOptions(std::move(options));
}

Place startOf(const OpenRequest& request, const Progress& progress) {
  const TimelinePtr timeline = openRequested(request, progress);
  Place start = request.stage.empty() ? placeAt(timeline, request.position, progress)
                                      : Place{timeline, timeline->findStage(request.stage)};
  if (timeline->can(Can::Run) && start.stage <= homeStageOf(*timeline))
    timeline->stage(start.stage, progress);
  return start;
}

}  // namespace

struct Opening::Early {
  Progress progress;
  std::future<Place> start;
  std::unique_ptr<QThread> thread;

  Early() = default;
  Early(const Early&) = delete;
  Early& operator=(const Early&) = delete;
  ~Early() {
    progress.cancel();
    thread->wait();
  }
};

Opening Opening::begin(OpenRequest request) {
  Opening opening(std::move(request));
  Early& early = *(opening.early_ = std::make_shared<Early>());
  std::packaged_task<Place()> work(
      [request = opening.request_, &early] { return startOf(*request, early.progress); });
  early.start = work.get_future();
  early.thread.reset(QThread::create(std::move(work)));
  early.thread->setStackSize(Jobs::kStackBytes);
  early.thread->start();
  return opening;
}

Place Opening::finish(const Progress& progress) const {
  if (!early_) return startOf(*request_, progress);
  while (early_->start.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
    if (progress.isCancelled()) early_->progress.cancel();
  return early_->start.get();
}

}  // namespace irscope
