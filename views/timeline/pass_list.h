#pragma once

#include <QWidget>

#include <optional>

#include "views/timeline/pass_cells.h"

class QCheckBox;

namespace irscope {

class Jobs;

/// The stages with their counts, and a box to switch each pass off. Those of a log are a tree.
class PassList : public QWidget {
  Q_OBJECT

 public:
  PassList(StageSummaries& summaries, Jobs& jobs);

  /// "Hide idle", for whoever shows the list's title to put beside it.
  QCheckBox* filter() const { return changedOnly_; }
  StageSearch& search() const { return *search_; }
  void setCurrentStage(size_t stage);
  /// The nearest stage in that direction that is neither idle nor filtered out.
  std::optional<size_t> neighbour(int direction) const;

 signals:
  void stageChosen(size_t stage);
  /// In place of the above, for a stage that holds what is searched for.
  void hitChosen(size_t stage, const irscope::Query& query);
  void passToggled(size_t stage);
  /// By a double click or Enter.
  void passOpened(size_t stage);

 private:
  void startAfresh();
  void listRows();
  void showColumns();
  void choose(size_t stage);
  void toggle(size_t row);
  std::optional<size_t> rowOf(size_t stage) const;
  /// The name of its phase, if it is the first on show of that.
  QString headingOf(size_t stage) const;
  bool isIdle(size_t stage) const;
  /// Such a stage has no row at all.
  bool isLeftOut(size_t stage) const;
  void updateHidden(size_t stage);

  StageSummaries& summaries_;
  StageSearch* search_;
  Table* table_;
  QCheckBox* changedOnly_;
  PassTree tree_;
  /// In the order of their stages.
  std::vector<PassTree::Row> rows_;
  size_t current_ = 0;
  bool hasUnknowns_ = false;
};

}  // namespace irscope
