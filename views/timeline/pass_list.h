#pragma once

#include <QWidget>

#include <optional>

class QCheckBox;

namespace irscope {

struct Cell;
class StageSummaries;
class Table;

/// The stages with their counts, and a box to switch each pass off.
class PassList : public QWidget {
  Q_OBJECT

 public:
  explicit PassList(StageSummaries& summaries);

  /// "Hide idle", for whoever shows the list's title to put beside it.
  QCheckBox* filter() const { return changedOnly_; }
  void setCurrentStage(size_t stage);
  /// The nearest stage in that direction that is not hidden.
  std::optional<size_t> neighbour(int direction) const;

 signals:
  void stageChosen(size_t stage);
  void passToggled(size_t stage);
  /// By a double click or Enter.
  void passOpened(size_t stage);

 private:
  void listStages();
  /// The name of its phase, if it is the first on show of that.
  QString headingOf(size_t stage) const;
  Cell nameCell(size_t stage) const;
  std::vector<Cell> cellsOf(size_t stage) const;
  bool isHidden(size_t stage) const;
  void updateHidden(size_t stage);

  StageSummaries& summaries_;
  Table* table_;
  QCheckBox* changedOnly_;
  size_t current_ = 0;
};

/// "CSEPass" for "mlir::(anonymous namespace)::CSEPass".
QString shortStageName(const std::string& name);

}  // namespace irscope
