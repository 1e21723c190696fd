#pragma once

#include <QWidget>

#include "core/compiler/passes/framework/pipeline_options.h"

class QToolButton;

namespace irscope {

class Table;

/// The passes in the order in which they run, with buttons to add, remove and move one.
class PassOrder : public QWidget {
  Q_OBJECT

 public:
  PassOrder();

  void setOptions(const PipelineOptions& options);

 signals:
  void optionsChosen(const irscope::PipelineOptions& options, const QString& description);

 private:
  void add(const std::string& pass);
  void removeChosen();
  void moveChosen(int direction);
  void propose(std::vector<std::string> passes, size_t chosen, const QString& description);
  void updateButtons();

  Table* table_;
  QToolButton* remove_;
  QToolButton* up_;
  QToolButton* down_;
  PipelineOptions options_;
  std::vector<std::string> passes_;
  /// The row to choose once the proposed order is in force.
  std::optional<size_t> nextChosen_;
};

/// Where `pass` belongs among `passes`, going by the default order.
size_t usualPlaceOf(const std::string& pass, const std::vector<std::string>& passes);

}  // namespace irscope
