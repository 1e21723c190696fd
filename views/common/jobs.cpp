#include "views/common/jobs.h"

#include <QThreadPool>

#include <mutex>

#include "core/platform/cut_files.h"
#include "views/common/strings.h"

namespace irscope {

struct Task {
  QString title;
  /// Gives what to do with its result.
  std::function<std::function<void()>(const Progress&)> work;
  Job::Failure onFailure;
  /// Only the GUI thread touches this.
  bool wanted = true;

  std::mutex mutex;
  QString activity;
  double fraction = -1;
  Progress progress{[this](double done, std::string_view doing) {
    const std::lock_guard lock(mutex);
    fraction = done;
    activity = qstr(doing);
  }};

  void abandon() {
    wanted = false;
    progress.cancel();
  }
};

Jobs::Jobs() : pool_(std::make_unique<QThreadPool>()) {
  // More threads than cores: a long run must not hold up the step to the next stage.
  pool_->setMaxThreadCount(16);
  pool_->setStackSize(kStackBytes);
}

Jobs::~Jobs() {
  for (const auto& task : running_) task->abandon();
  pool_->waitForDone();
}

std::pair<QString, double> Jobs::status() const {
  for (const auto& task : running_) {
    if (!task->wanted) continue;
    const std::lock_guard lock(task->mutex);
    return {task->activity.isEmpty() ? task->title : task->title + ": " + task->activity,
            task->fraction};
  }
  return {"Stopping", -1};
}

void Jobs::cancelAll() {
  for (const auto& task : std::vector(running_)) {
    if (!task->wanted) continue;
    task->abandon();
    if (task->onFailure) task->onFailure(task->title + " was cancelled.");
  }
}

void Jobs::dispose(std::shared_ptr<const void> garbage) {
  pool_->start([garbage = std::move(garbage)]() mutable { garbage.reset(); });
}

void Jobs::launch(const std::shared_ptr<Task>& task) {
  running_.push_back(task);
  pool_->start([this, task] {
    std::function<void()> deliver;
    const uint64_t cuts = countOfCuts();
    try {
      task->progress.throwIfCancelled();
      deliver = task->work(task->progress);
      if (countOfCuts() != cuts) failIfFilesAreCut();
    } catch (const std::exception& error) {
      const bool isMemory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
      deliver = [this, task,
                 message = isMemory ? task->title + " ran out of memory." : qstr(error.what())] {
        if (task->onFailure) return task->onFailure(message);
        emit failed(message);
      };
    }
    if (countOfCuts() != cuts)
      QMetaObject::invokeMethod(this, &Jobs::fileCut, Qt::QueuedConnection);
    QMetaObject::invokeMethod(
        this, [this, task, deliver = std::move(deliver)] { finish(task, deliver); },
        Qt::QueuedConnection);
  });
  emit busyChanged();
}

void Jobs::finish(const std::shared_ptr<Task>& task, const std::function<void()>& deliver) {
  if (std::exchange(task->wanted, false)) deliver();
  // Only now, so that there is no idle moment between a job and the one that it starts.
  std::erase(running_, task);
  emit busyChanged();
}

Job::Job(Jobs& jobs, QString title, Failure onFailure)
    : jobs_(jobs), title_(std::move(title)), onFailure_(std::move(onFailure)) {}

Job::~Job() { cancel(); }

void Job::cancel() {
  if (const auto task = task_.lock()) task->abandon();
}

bool Job::isRunning() const {
  const auto task = task_.lock();
  return task && task->wanted;
}

void Job::launch(std::function<std::function<void()>(const Progress&)> work) {
  cancel();
  const auto task = std::make_shared<Task>();
  task->title = title_;
  task->work = std::move(work);
  task->onFailure = onFailure_;
  task_ = task;
  jobs_.launch(task);
}

}  // namespace irscope
