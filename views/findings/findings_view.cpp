#include "views/findings/findings_view.h"

#include <algorithm>

#include "views/common/selection.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

constexpr size_t kMaxCards = 60;

Tone toneOf(Severity severity) {
  if (severity == Severity::Problem) return Tone::Bad;
  return severity == Severity::Warning ? Tone::Warning : Tone::Accent;
}

/// Sizes of the user's own may help where the guessed ones, which the fix tries, do not.
bool blamesAnInput(const Finding& finding, const Place& place) {
  if (!place.timeline->can(Can::Run) || finding.nodes.empty() || finding.stage != place.stage)
    return false;
  const Node* node = place.module->find(finding.nodes.front());
  return node && node->role == Role::Argument && node->isDynamic();
}

}  // namespace

FindingsView::FindingsView(Selection& selection) : selection_(selection) {
  setAccessibleName("Findings");
}

void FindingsView::setReport(ReportPtr report) {
  report_ = std::move(report);
  rebuild();
}

void FindingsView::setOffers(Offers offers) {
  offers_ = std::move(offers);
  rebuild();
}

void FindingsView::rebuild() {
  if (!report_) return setCards({}, "Looking for problems…");
  std::vector<Card> cards;
  const std::vector<Finding>& findings = report_->findings;
  const Finding& overview = report_->overview;
  if (!overview.headline.empty())
    cards.push_back({.tone = Tone::Muted,
                     .headline = qstr(overview.headline),
                     .detail = qstr(overview.detail)});
  if (findings.empty() && !cards.empty()) {
    cards.back().note = "No problems found.";
    cards.back().noteTone = Tone::Good;
  }
  for (size_t index = 0; index < std::min(findings.size(), kMaxCards); ++index)
    cards.push_back(cardFor(findings[index]));
  if (findings.size() > kMaxCards)
    cards.push_back({Tone::Muted, qcat("And ", findings.size() - kMaxCards, " lesser findings.")});
  setCards(cards, {});
}

Card FindingsView::cardFor(const Finding& finding) {
  Card card{toneOf(finding.severity), qstr(finding.headline), withoutFlags(qstr(finding.detail))};
  if (!finding.nodes.empty() || finding.stage != report_->place.stage) {
    // Each further click goes on to the next of its nodes.
    const auto show = [this, finding, timeline = report_->place.timeline,
                       clicks = size_t{0}]() mutable {
      const auto& nodes = finding.nodes;
      const NodeId node = nodes.empty() ? NodeId::None : nodes[clicks++ % nodes.size()];
      emit showing(node);
      selection_.goTo({.timeline = timeline, .stage = finding.stage, .node = node});
    };
    card.buttons.push_back({"Show", false, show});
  }
  if (blamesAnInput(finding, report_->place))
    card.buttons.push_back({"Pin sizes…", false, [this] { emit pinsRequested(); }});
  if (card.headline.contains("--allow-outside-data"))
    card.buttons.push_back({"Allow", false, [this] { emit outsideDataAllowed(); }});
  const auto offer = std::ranges::find_if(offers_.fixes, [&](const Offer& offered) {
    return finding.fix.empty() ? std::ranges::count(finding.possibleFixes, offered.fix.id) > 0
                               : offered.fix.id == finding.fix;
  });
  if (offer != offers_.fixes.end()) {
    card.note = qcat(offer->fix.title, ": ", effectOf(*offer, *offers_.before));
    if (offer->isRefuted()) card.noteTone = Tone::Bad;
    if (offer->fix.split)
      card.buttons.push_back(
          {"Split…", true, [this, fix = offer->fix] { emit splitRequested(fix); }});
    else
      card.buttons.push_back({"Fix", !offer->isRefuted(), [this, fix = offer->fix] {
                                emit optionsChosen(fix.options, qstr(fix.title));
                              }});
  }
  return card;
}

}  // namespace irscope
