#pragma once

#include <QFrame>

#include "core/runtime/diagnosis/sentences.h"

class QLabel;
class QPushButton;

namespace irscope {

/// What a comparison has found, and the next step.
class VerdictCard : public QFrame {
  Q_OBJECT

 public:
  VerdictCard();

  void setDiagnosis(const Diagnosis& diagnosis);

 signals:
  void bisectionAsked();
  void fixChosen();
  void avoidanceChosen();

 private:
  QLabel* headline_;
  QLabel* findings_;
  QLabel* unchecked_;
  QLabel* caveats_;
  QPushButton* bisect_;
  QPushButton* fix_;
  QPushButton* avoid_;
  QPushButton* copy_;
  /// The line of Python that avoids the guilty pass.
  QString setting_;
};

}  // namespace irscope
