#include "app/document/advisor.h"

#include <algorithm>

namespace irscope {

Advisor::Advisor(Jobs& jobs)
    : reporting_(jobs, "Looking for problems",
                 [this](const QString& message) {
                   const Finding finding{.severity = Severity::Problem,
                                         .headline = message.toStdString(),
                                         .stage = examined_.stage};
                   emit reportChanged(std::make_shared<const Report>(
                       Report{std::exchange(examined_, {}), {finding}}));
                   publish({.excuse = message.toStdString()});
                 }),
      offering_(jobs, "Trying fixes",
                [this](const QString& message) { publish({.excuse = message.toStdString()}); }),
      checking_(jobs, "Checking a fix", [this](const QString&) { stopChecking(); }) {}

void Advisor::forget() {
  reporting_.cancel();
  offering_.cancel();
  examined_ = {};
  emit reportChanged(nullptr);
  publish({.excuse = "Trying fixes…"});
}

void Advisor::examine(const TimelinePtr& timeline, size_t stage) {
  if (examined_.timeline == timeline && examined_.stage == stage) return;
  examined_ = {timeline, stage};
  reporting_.start(
      [place = examined_](const Progress& progress) { return reportOn(place, progress); },
      [this](const ReportPtr& report) {
        emit reportChanged(report);
        makeOffers(report);
      });
}

void Advisor::makeOffers(const ReportPtr& report) {
  offering_.start([report](const Progress& progress) { return collectOffers(*report, progress); },
                  [this](const Offers& offers) { publish(offers); });
}

void Advisor::publish(Offers offers) {
  checking_.cancel();
  offers_ = std::move(offers);
  checkNext();
}

void Advisor::check(const std::string& fixId) {
  for (Offer& offer : offers_.fixes)
    if (offer.fix.id == fixId) offer.proof = Proof::Pending;
  checkNext();
}

void Advisor::checkNext() {
  emit offersChanged(offers_);
  const auto next = std::ranges::find(offers_.fixes, Proof::Pending, &Offer::proof);
  if (next == offers_.fixes.end() || checking_.isRunning()) return;
  checking_.start([timeline = examined_.timeline, options = next->fix.options](
                      const Progress& progress) { return checkFix(*timeline, options, progress); },
                  [this, index = next - offers_.fixes.begin()](const FixCheck& check) {
                    offers_.fixes[index].proof = Proof::Done;
                    offers_.fixes[index].check = check;
                    checkNext();
                  });
}

void Advisor::stopChecking() {
  for (Offer& offer : offers_.fixes)
    if (offer.proof == Proof::Pending) offer.proof = Proof::OnRequest;
  emit offersChanged(offers_);
}

}  // namespace irscope
