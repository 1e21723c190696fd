#pragma once

#include <QDialog>

#include "core/session/accuracy.h"
#include "views/tensors/form_fields.h"

class QLabel;

namespace irscope {

/// Asks for the float model, the samples and the error that is acceptable.
class AccuracyDialog : public QDialog {
 public:
  AccuracyDialog(QWidget* parent, AccuracyRequest request);

  /// As the user left it, once the dialog is accepted.
  const AccuracyRequest& request() const { return request_; }
  void accept() override;

 private:
  AccuracyRequest request_;
  QLineEdit* reference_ = nullptr;
  QLineEdit* dataset_ = nullptr;
  QLineEdit* outputs_ = nullptr;
  QLineEdit* budget_ = nullptr;
  ImageFields images_;
  QLabel* fault_;
};

}  // namespace irscope
