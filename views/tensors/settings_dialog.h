#pragma once

#include <QDialog>

#include "core/session/run_settings.h"
#include "views/tensors/form_fields.h"

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QSpinBox;

namespace irscope {

/// Edits the inputs of a model's runs, and what goes with them.
class SettingsDialog : public QDialog {
 public:
  SettingsDialog(QWidget* parent, const Module& model, RunSettings settings);

  /// As the user left them, once the dialog is accepted.
  const RunSettings& settings() const { return settings_; }
  void accept() override;

 private:
  QWidget* makeFiles(const Module& model);
  void addFileRow(QFormLayout& form, const std::string& input, const QString& hint);
  void addGenerated(QFormLayout& form);
  void addSavedTensors(QFormLayout& form);
  /// Throws an `Error` that names the field.
  RunSettings read() const;

  RunSettings settings_;
  std::vector<std::pair<std::string, QLineEdit*>> files_;
  QSpinBox* seed_ = nullptr;
  QCheckBox* signs_ = nullptr;
  QLineEdit* tolerance_ = nullptr;
  ImageFields images_;
  QComboBox* layout_ = nullptr;
  QComboBox* rawType_ = nullptr;
  QLineEdit* scales_ = nullptr;
  QLabel* fault_;
};

}  // namespace irscope
