#include "views/findings/fixes_view.h"

#include "views/common/strings.h"

namespace irscope {

FixesView::FixesView() { setAccessibleName("Fixes"); }

void FixesView::setOffers(Offers offers) {
  offers_ = std::move(offers);
  rebuild();
}

void FixesView::setLastChange(const QString& change) {
  lastChange_ = change;
  rebuild();
}

void FixesView::rebuild() {
  std::vector<Card> cards;
  if (!lastChange_.isEmpty())
    cards.push_back({.tone = Tone::Muted,
                     .headline = "Last change: " + lastChange_,
                     .detail = offers_.fixes.empty() ? offers_.excuse : QString(),
                     .buttons = {{"Undo", false, [this] { emit undoRequested(); }}}});
  for (const Offer& offer : offers_.fixes) {
    const Fix& fix = offer.fix;
    QString effect = effectOf(offer, offers_.before);
    effect.front() = effect.front().toUpper();
    cards.push_back({fix.exact ? Tone::Good : Tone::Warning,
                     qcat(fix.title, fix.exact ? " (exact)" : " (approximate)"),
                     qstr(fix.description),
                     effect,
                     {{"Apply", true, [this, fix] { emit fixChosen(fix); }}}});
  }
  setCards(cards, offers_.excuse);
}

}  // namespace irscope
