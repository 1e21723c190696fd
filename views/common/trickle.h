#pragma once

#include <QTimer>

#include <mutex>

#include "views/common/jobs.h"

namespace irscope {

/// A job whose results are shown as they come, a few times a second.
template <typename Item>
class Trickle {
 public:
  using Tell = std::function<void(const Item&)>;

  /// `onNews` runs on the GUI thread, and once more at the end.
  Trickle(Jobs& jobs, QString title, std::function<void()> onNews)
      : job_(jobs, std::move(title)), onNews_(std::move(onNews)) {
    timer_.setInterval(std::chrono::milliseconds(150));
    QObject::connect(&timer_, &QTimer::timeout, &timer_, [this] { collect(); });
  }

  /// `work(tell, progress)` runs on another thread.
  template <typename Work>
  void start(Work work) {
    clear();
    job_.start(
        [work = std::move(work), inbox = inbox_](const Progress& progress) {
          work(Tell([&](const Item& item) {
                 const std::scoped_lock lock(inbox->mutex);
                 inbox->items.push_back(item);
               }),
               progress);
          return true;
        },
        [this](bool) {
          isComplete_ = true;
          collect();
        });
    timer_.start();
  }

  void clear() {
    job_.cancel();
    timer_.stop();
    inbox_ = std::make_shared<Inbox>();
    items_.clear();
    isComplete_ = false;
  }

  const std::vector<Item>& items() const { return items_; }
  bool isRunning() const { return timer_.isActive(); }
  /// False too if it failed, or if the user gave up.
  bool isComplete() const { return isComplete_; }

 private:
  struct Inbox {
    std::mutex mutex;
    std::vector<Item> items;
  };

  void collect() {
    const size_t known = items_.size();
    {
      const std::scoped_lock lock(inbox_->mutex);
      for (Item& item : std::exchange(inbox_->items, {})) items_.push_back(std::move(item));
    }
    if (isComplete_ || !job_.isRunning()) timer_.stop();
    if (items_.size() > known || !isRunning()) onNews_();
  }

  Job job_;
  std::function<void()> onNews_;
  QTimer timer_;
  std::shared_ptr<Inbox> inbox_;
  std::vector<Item> items_;
  bool isComplete_ = false;
};

}  // namespace irscope
