#include "views/tensors/verdict_card.h"

#include <QClipboard>
#include <QGridLayout>
#include <QGuiApplication>
#include <QPushButton>

#include "core/runtime/diagnosis/outside_sentences.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

Tone toneOf(Verdict verdict) {
  if (verdict == Verdict::Match) return Tone::Good;
  return verdict == Verdict::Mismatch ? Tone::Bad : Tone::Warning;
}

}  // namespace

VerdictCard::VerdictCard()
    : headline_(paragraph({})),
      findings_(paragraph({})),
      unchecked_(paragraph({}, Tone::Muted)),
      caveats_(new ElidedLabel),
      bisect_(pushButton("Find the pass", false, [this] { emit bisectionAsked(); })),
      fix_(pushButton("Keep in fp32", true, [this] { emit fixChosen(); })),
      avoid_(pushButton("Switch it off", true, [this] { emit avoidanceChosen(); })),
      copy_(pushButton("Copy the option", false,
                       [this] { QGuiApplication::clipboard()->setText(setting_); })) {
  setObjectName("card");
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  headline_->setObjectName("verdict");
  headline_->setFont(uiFont(13, QFont::Medium));
  bisect_->setToolTip("Bisect the pipeline, down to the rewrite that brings the error in");
  auto* sentences = new QVBoxLayout(this);
  sentences->setSpacing(2);
  for (QLabel* label : {headline_, findings_, unchecked_, caveats_}) {
    if (label != headline_) label->setFont(uiFont(12));
    if (!label->wordWrap()) label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    sentences->addWidget(label);
  }
  auto* buttons = new QGridLayout;
  buttons->setSpacing(4);
  buttons->setContentsMargins(0, 4, 0, 0);
  buttons->addWidget(fix_, 0, 0);
  buttons->addWidget(bisect_, 0, 1);
  buttons->addWidget(avoid_, 1, 0);
  buttons->addWidget(copy_, 1, 1);
  sentences->addLayout(buttons);
  sentences->setContentsMargins(10, 6, 8, 6);
}

void VerdictCard::setDiagnosis(const Diagnosis& diagnosis) {
  const Comparison& comparison = diagnosis.comparison;
  const RunSpec& run = diagnosis.request.a;
  const OutsideCompiler* compiler = run.timeline->outsideCompiler();
  headline_->setText(qstr(verdictOf(diagnosis)));
  setTone(*headline_, toneOf(comparison.verdict));
  const auto& bisection = diagnosis.bisection;
  // There is room for a few sentences, and the guilty pass is what the user has just asked for.
  const bool isOfOutside = bisection && comparison.direct;
  // Spaces let a long KEY=VALUE wrap.
  findings_->setText(isOfOutside
                         ? abridged(qstr(join(describeOutsideBisection(*bisection), "\n")), 1200)
                               .replace('=', " = ")
                         : abridged(qstr(join(findingsOf(diagnosis), " ")), 400));
  caveats_->setText(qcat(
      isOfOutside ? "The layers below are of " : "At ", run.timeline->headers()[run.stage].name,
      compiler ? " of " + compiler->titleAndVersion() : "", ". ", join(caveatsOf(diagnosis), " ")));
  const QString unchecked =
      comparison.unchecked.empty() ? "" : qcat("Not checked: ", join(comparison.unchecked, " "));
  unchecked_->setText(abridged(unchecked, 200));
  unchecked_->setToolTip(plainTooltip(unchecked));
  for (QLabel* label : {findings_, unchecked_}) label->setVisible(!label->text().isEmpty());
  bisect_->setVisible(canBisect(diagnosis.request, comparison) && !bisection);
  const bool isAvoidable =
      bisection && bisection->avoidance && bisection->avoidance->outcome.isWithinTolerance;
  setting_ = isAvoidable ? qstr(bisection->avoidance->setting.code) : QString();
  copy_->setToolTip(plainTooltip(setting_));
  for (QPushButton* button : {avoid_, copy_}) button->setVisible(isAvoidable);
  const auto& fix = diagnosis.fix;
  fix_->setVisible(fix && fix->isVerified && fix->timeline == diagnosis.request.a.timeline);
}

}  // namespace irscope
