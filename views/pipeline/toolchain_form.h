#pragma once

#include <QWidget>

#include "core/compiler/timeline/timeline.h"

class QLabel;
class QLineEdit;

namespace irscope {

class Table;
struct ToolchainOption;

/// The options of another's compiler, and the rules within its passes.
class ToolchainForm : public QWidget {
  Q_OBJECT

 public:
  ToolchainForm();

  /// For a timeline of another's compiler.
  void setTimeline(const Timeline& timeline);

 signals:
  /// `description` is imperative.
  void optionsChosen(const irscope::PipelineOptions& options, const QString& description);

 private:
  QWidget* makeChoices();
  QLineEdit* makeField(const ToolchainOption& option);
  void toggleRule(size_t row);

  QLabel* origin_;
  QWidget* choices_;
  Table* table_;
  PipelineOptions options_;
  std::vector<std::string> rules_;
};

}  // namespace irscope
