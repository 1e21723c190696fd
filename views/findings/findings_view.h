#pragma once

#include "core/session/offers.h"
#include "core/session/report.h"
#include "views/common/cards.h"
#include "views/common/widgets.h"

namespace irscope {

class Selection;

/// What is wrong, in sentences, worst first.
class FindingsView : public CardList {
  Q_OBJECT

 public:
  explicit FindingsView(Selection& selection);

  /// Null while it is being made.
  void setReport(ReportPtr report);
  void setOffers(Offers offers);

 signals:
  /// It is about to select a node.
  void showing(irscope::NodeId node);
  void optionsChosen(const irscope::PipelineOptions& options, const QString& description);
  void outsideDataAllowed();
  void pinsRequested();
  void splitRequested(const irscope::Fix& fix);

 private:
  void rebuild();
  Card cardFor(const Finding& finding);

  Selection& selection_;
  ReportPtr report_;
  Offers offers_;
};

}  // namespace irscope
