#include "views/findings/fixes_view.h"

#include <QPushButton>

#include <algorithm>

#include "core/compiler/passes/framework/fix_pass.h"
#include "views/common/strings.h"

namespace irscope {
namespace {

QString summaryOf(const Offers::Baseline& now) {
  const std::string dynamic = counted(now.dynamicOps, "dynamic op");
  if (!now.hasTarget) return qcat("Now: ", dynamic, ". No target is chosen.");
  if (now.isRefused) return qcat("Now, ", now.source, ": the model is refused");
  return qcat("Now, ", now.source, ": ", counted(static_cast<int64_t>(now.partitions), "partition"),
              ", ", percent(now.macsShare), " of ", now.shareBasis, " offloaded, ",
              now.isObserved ? counted(now.cpuLayers, "layer") + " on the CPU" : dynamic);
}

}  // namespace

bool mayHelpTogether(const Offers& offers) {
  return offers.before && offers.before->isObserved && offers.before->cpuLayers > 0;
}

FixesView::FixesView()
    : standing_(paragraph({})),
      applyExact_(pushButton("All exact fixes", false, [this] { emit exactFixesRequested(); })),
      undo_(pushButton("Undo", false, [this] { emit undoRequested(); })),
      export_(pushButton("Export ONNX…", false, [this] { emit exportRequested(); })),
      cards_(new CardList) {
  setAccessibleName("Fixes");
  QVBoxLayout* column = stackIn(this);
  QHBoxLayout* header = addHeader(column);
  for (QPushButton* button : {applyExact_, undo_, export_}) header->addWidget(button);
  header->addStretch(1);
  standing_->setContentsMargins(10, 6, 8, 6);
  column->addWidget(standing_);
  column->addWidget(cards_, 1);
  applyExact_->setToolTip("Search for the best set of exact fixes, and apply it");
  export_->setToolTip("Write the model that the partitioner sees, with the fixes applied");
  setLastChange({});
}

void FixesView::setOptions(PipelineOptions options) { options_ = std::move(options); }

void FixesView::setOffers(Offers offers) {
  offers_ = std::move(offers);
  rebuild();
}

void FixesView::setLastChange(const QString& change) {
  undo_->setEnabled(!change.isEmpty());
  undo_->setToolTip(plainTooltip(change));
}

void FixesView::rebuild() {
  standing_->setText(offers_.before ? summaryOf(*offers_.before) : QString());
  export_->setEnabled(offers_.before.has_value());
  applyExact_->setEnabled(
      (std::ranges::any_of(offers_.fixes, [](const Offer& offer) { return offer.fix.isExact(); }) ||
       mayHelpTogether(offers_)) &&
      std::ranges::none_of(offers_.fixes, &Offer::isRefuted));

  std::vector<Card> cards;
  cards.reserve(offers_.fixes.size() + options_.fixes.size() + 1);
  for (const Offer& offer : offers_.fixes) cards.push_back(cardFor(offer));
  if (cards.empty() && !options_.fixes.empty())
    cards.push_back({Tone::Muted, qstr(offers_.excuse)});
  for (const std::string& id : options_.fixes) cards.push_back(cardForApplied(id));
  cards_->setCards(cards, qstr(offers_.excuse));
}

Card FixesView::cardFor(const Offer& offer) {
  const Fix& fix = offer.fix;
  Card card{fix.isExact() ? Tone::Accent : Tone::Warning,
            qcat(fix.title, " (", nameOf(fix.fidelity), ')'), qstr(fix.description),
            qstr(effectOf(offer, *offers_.before))};
  card.note.front() = card.note.front().toUpper();
  if (offer.isRefuted()) card.tone = card.noteTone = Tone::Bad;
  if (offer.proof == Proof::OnRequest)
    card.buttons.push_back({"Check", false, [this, id = fix.id] { emit checkRequested(id); }});
  if (fix.split)
    card.buttons.push_back({"Split…", true, [this, fix] { emit splitRequested(fix); }});
  else
    card.buttons.push_back({"Apply", !offer.isRefuted(),
                            [this, fix] { emit optionsChosen(fix.options, qstr(fix.title)); }});
  return card;
}

Card FixesView::cardForApplied(const std::string& id) {
  const FixPass& fix = fixPassNamed(id);
  PipelineOptions without = options_;
  std::erase(without.fixes, id);
  const bool isOff = without.skipped.erase(fix.pass.name) > 0;
  const QString undoing = qcat("Remove ", fix.pass.name);
  return {.tone = isOff ? Tone::Muted : Tone::Good,
          .headline = qcat(isOff ? "Switched off: " : "Applied: ", fix.title, " (",
                           nameOf(fix.fidelity), ')'),
          .buttons = {{"Remove", false,
                       [this, without, undoing] { emit optionsChosen(without, undoing); }}}};
}

}  // namespace irscope
