#include "views/tensors/verdict_card.h"

#include <QPushButton>

#include <algorithm>

#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {
namespace {

QString headlineOf(const Diagnosis& diagnosis) {
  const auto& tensors = diagnosis.comparison.tensors;
  const RunSpec& run = diagnosis.request.a;
  const std::string& stage = run.timeline->headers()[run.stage].name;
  if (!diagnosis.comparison.firstDivergence) {
    return qcat("At ", stage,
                tensors.size() == 1 ? ", the one layer agrees."
                                    : cat(", all ", tensors.size(), " layers agree."));
  }
  const TensorComparison& first = tensors[*diagnosis.comparison.firstDivergence];
  return qcat("At ", stage, ", ", std::ranges::count(tensors, false, &TensorComparison::ok), " of ",
              tensors.size(), " layers differ, first ", first.op, " '", first.nodeName,
              "': ", first.note, '.');
}

}  // namespace

VerdictCard::VerdictCard()
    : headline_(new ElidedLabel),
      findings_(paragraph({})),
      caveats_(new ElidedLabel),
      bisect_(pushButton("Find the pass", false, [this] { emit bisectionAsked(); })),
      fix_(pushButton("Keep in fp32", true, [this] { emit fixChosen(); })) {
  setObjectName("card");
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  headline_->setObjectName("verdict");
  headline_->setFont(uiFont(13, QFont::Medium));
  bisect_->setToolTip("Bisect the pipeline, down to the rewrite that brings the error in");
  auto* sentences = new QVBoxLayout;
  sentences->setSpacing(1);
  for (QLabel* label : {headline_, findings_, caveats_}) {
    if (label != headline_) label->setFont(uiFont(12));
    if (label != findings_) label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    sentences->addWidget(label);
  }
  auto* buttons = new QVBoxLayout;
  buttons->setSpacing(4);
  buttons->addWidget(fix_);
  buttons->addWidget(bisect_);
  buttons->addStretch(1);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(12, 6, 8, 6);
  row->addLayout(sentences, 1);
  row->addLayout(buttons);
}

void VerdictCard::setDiagnosis(const Diagnosis& diagnosis) {
  const bool isMismatch = diagnosis.comparison.firstDivergence.has_value();
  headline_->setText(headlineOf(diagnosis));
  setTone(*headline_, isMismatch ? Tone::Bad : Tone::Good);
  findings_->setText(abridged(qstr(join(findingsOf(diagnosis), " ")), 400));
  caveats_->setText(qstr(join(caveatsOf(diagnosis), " ")));
  for (QLabel* label : {findings_, caveats_}) label->setVisible(!label->text().isEmpty());
  bisect_->setVisible(isMismatch && !diagnosis.bisection);
  const auto& fix = diagnosis.fix;
  fix_->setVisible(fix && fix->isVerified && fix->timeline == diagnosis.request.a.timeline);
}

}  // namespace irscope
