#pragma once

#include <QWidget>

#include "core/compiler/timeline/timeline.h"
#include "views/common/trickle.h"

class QComboBox;
class QLabel;
class QLineEdit;

namespace irscope {

/// The field above a log's passes. It filters them by name, or counts an op or a text in each.
class StageSearch : public QWidget {
  Q_OBJECT

 public:
  explicit StageSearch(Jobs& jobs);

  void setTimeline(TimelinePtr timeline);
  /// Takes the focus, and counts that op if there is one.
  void begin(const std::string& op);

  bool filters() const { return !words_.isEmpty(); }
  bool lets(const StageHeader& header) const;
  /// Empty unless it counts.
  const std::optional<Query>& query() const { return query_; }
  /// Empty until it is known.
  std::optional<int64_t> countAt(size_t stage) const;
  int64_t highestCount() const { return highest_; }
  /// Whether the count is known to be what it was before that stage.
  bool staysAt(size_t stage) const;

 signals:
  void changed();
  /// By Enter: the first stage that has it.
  void stageChosen(size_t stage);

 private:
  void start();
  void showCounts();

  QComboBox* mode_;
  QLineEdit* field_;
  QLabel* outcome_;
  QTimer typing_;
  Trickle<int64_t> counts_;
  TimelinePtr timeline_;
  QStringList words_;
  std::optional<Query> query_;
  int64_t highest_ = 0;
};

}  // namespace irscope
