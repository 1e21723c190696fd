#pragma once

#include <QObject>
#include <QString>

#include <functional>
#include <memory>
#include <vector>

#include "core/support/progress.h"

class QThreadPool;

namespace irscope {

struct Task;

/// All the work that a window does off the GUI thread.
class Jobs : public QObject {
  Q_OBJECT

 public:
  /// Of each thread: the readers recurse.
  static constexpr unsigned kStackBytes = 16U << 20U;

  Jobs();
  /// Cancels what is running, and waits for it.
  ~Jobs() override;

  bool isIdle() const { return running_.empty(); }
  /// What the oldest job is doing, and how far it is: 0 to 1, or negative if it has not said.
  std::pair<QString, double> status() const;
  /// The user gives up: each job's owner is told that it was cancelled.
  void cancelAll();
  /// Lets go of something on another thread: freeing a large graph takes a while.
  void dispose(std::shared_ptr<const void> garbage);

 signals:
  void busyChanged();
  /// A job without a handler of its own has failed.
  void failed(const QString& message);
  /// A job has read beyond the new end of a mapped file: see `cutFiles`.
  void fileCut();

 private:
  friend class Job;
  void launch(const std::shared_ptr<Task>& task);
  void finish(const std::shared_ptr<Task>& task, const std::function<void()>& deliver);

  std::unique_ptr<QThreadPool> pool_;
  std::vector<std::shared_ptr<Task>> running_;
};

/// One kind of work, of which only the latest request matters: starting it again cancels the run
/// before and drops its result. So does destroying it.
class Job {
 public:
  using Failure = std::function<void(const QString& message)>;

  /// Without `onFailure`, errors go to `Jobs::failed`.
  Job(Jobs& jobs, QString title, Failure onFailure = {});
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// `work(progress)` runs on another thread and must own all that it reads. `done(result)` runs on
  /// the GUI thread.
  template <typename Work, typename Done>
  void start(Work work, Done done) {
    launch([work = std::move(work), done = std::move(done)](const Progress& progress) {
      return std::function<void()>([result = work(progress), done] { done(result); });
    });
  }

  void cancel();
  bool isRunning() const;

 private:
  void launch(std::function<std::function<void()>(const Progress&)> work);

  Jobs& jobs_;
  QString title_;
  Failure onFailure_;
  std::weak_ptr<Task> task_;
};

}  // namespace irscope
