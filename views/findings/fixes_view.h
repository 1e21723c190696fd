#pragma once

#include "views/common/widgets.h"
#include "views/findings/offers.h"

namespace irscope {

/// The fixes on offer, each with the effect that it had on a copy; and the way back.
class FixesView : public CardList {
  Q_OBJECT

 public:
  FixesView();

  void setOffers(Offers offers);
  /// What undo would take back; empty if nothing.
  void setLastChange(const QString& change);

 signals:
  void fixChosen(const irscope::Fix& fix);
  void undoRequested();

 private:
  void rebuild();

  Offers offers_;
  QString lastChange_;
};

}  // namespace irscope
