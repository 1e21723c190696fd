#pragma once

#include "core/session/offers.h"
#include "views/common/cards.h"
#include "views/common/widgets.h"

namespace irscope {

/// On a vendor's compiler, two fixes may help where neither does alone, and so neither is on offer.
bool mayHelpTogether(const Offers& offers);

/// The fixes on offer, each with the effect that it had on a copy; those applied; the way back; and
/// the way out, as ONNX.
class FixesView : public QWidget {
  Q_OBJECT

 public:
  FixesView();

  void setOptions(PipelineOptions options);
  void setOffers(Offers offers);
  /// What undo would take back; empty if nothing.
  void setLastChange(const QString& change);

 signals:
  void optionsChosen(const irscope::PipelineOptions& options, const QString& description);
  void checkRequested(const std::string& fixId);
  void exactFixesRequested();
  void undoRequested();
  void exportRequested();
  void splitRequested(const irscope::Fix& fix);

 private:
  void rebuild();
  Card cardFor(const Offer& offer);
  Card cardForApplied(const std::string& id);

  QLabel* standing_;
  QPushButton* applyExact_;
  QPushButton* undo_;
  QPushButton* export_;
  CardList* cards_;
  PipelineOptions options_;
  Offers offers_;
};

}  // namespace irscope
