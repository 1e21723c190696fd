#pragma once

#include <QWidget>

#include <optional>

#include "core/compiler/timeline/timeline.h"
#include "views/common/jobs.h"

class QCheckBox;

namespace irscope {

struct Cell;
class Table;

/// The stages with their counts. A stage is computed or parsed only once its row is in sight.
class PassList : public QWidget {
  Q_OBJECT

 public:
  explicit PassList(Jobs& jobs);

  void setTimeline(TimelinePtr timeline);
  void setCurrentStage(size_t stage);
  /// The nearest stage in that direction that is not hidden.
  std::optional<size_t> neighbour(int direction) const;

 signals:
  void stageChosen(size_t stage);
  void passToggled(size_t stage);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  /// What a row shows; it does not keep the stage in memory.
  struct Summary {
    int64_t ops = 0;
    /// Empty for an untyped stage.
    std::optional<int64_t> unknown;
    bool changed = true;
    bool truncated = false;
    bool failed = false;
    std::string error;
    double milliseconds = 0;
  };

  static Summary summarize(const Timeline& timeline, size_t index, const Progress& progress);
  std::vector<Cell> cellsOf(size_t stage) const;
  bool isHidden(size_t stage) const;
  void updateHidden();
  std::optional<size_t> firstMissingInSight() const;
  void fetch();

  Table* table_;
  QCheckBox* changedOnly_;
  Job job_;
  TimelinePtr timeline_;
  std::vector<std::optional<Summary>> summaries_;
  size_t current_ = 0;
};

/// "CSEPass" for "mlir::(anonymous namespace)::CSEPass".
QString shortStageName(const std::string& name);

}  // namespace irscope
