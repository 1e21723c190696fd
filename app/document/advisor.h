#pragma once

#include "core/session/offers.h"
#include "core/session/report.h"
#include "views/common/jobs.h"

namespace irscope {

/// Finds what is wrong with a document, tries the fixes on copies, and checks them by running.
class Advisor : public QObject {
  Q_OBJECT

 public:
  explicit Advisor(Jobs& jobs);

  /// What it has said no longer holds.
  void forget();
  /// Does nothing if that is the stage that it last looked at.
  void examine(const TimelinePtr& timeline, size_t stage);
  /// Fixes of a small model are checked unasked.
  void check(const std::string& fixId);

 signals:
  /// Null while a new one is being made.
  void reportChanged(const irscope::ReportPtr& report);
  void offersChanged(const irscope::Offers& offers);

 private:
  void makeOffers(const ReportPtr& report);
  void publish(Offers offers);
  void checkNext();
  void stopChecking();

  Job reporting_;
  Job offering_;
  Job checking_;
  Place examined_;
  Offers offers_;
};

}  // namespace irscope
