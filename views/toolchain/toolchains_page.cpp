#include "views/toolchain/toolchains_page.h"

#include <QTimer>
#include <QVBoxLayout>

#include <algorithm>

#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {

ToolchainsPage::ToolchainsPage(Jobs& jobs, QWidget* parent)
    : QDialog(parent),
      cards_(new CardList),
      activity_(new ElidedLabel),
      looking_(jobs, "Looking for toolchains",
               [this](const QString& message) { cards_->setCards({}, message); }),
      installing_(jobs, "Installing", [this](const QString& message) {
        failure_ = message;
        rebuild();
      }) {
  setWindowTitle("Toolchains");
  setAccessibleName("Toolchains");
  resize(720, 440);
  QVBoxLayout* column = stackIn(this);
  column->addWidget(cards_, 1);
  column->addWidget(activity_);
  activity_->setContentsMargins(12, 6, 12, 6);

  auto* ticker = new QTimer(this);
  connect(ticker, &QTimer::timeout, this, [this, &jobs] {
    activity_->setText(installing_.isRunning() ? jobs.status().first : "");
  });
  ticker->start(std::chrono::milliseconds(250));
}

void ToolchainsPage::showEvent(QShowEvent* event) {
  QDialog::showEvent(event);
  look();
}

void ToolchainsPage::look() {
  rebuild();
  looking_.start([](const Progress& progress) { return listToolchains({}, progress); },
                 [this](const std::vector<ToolchainStatus>& statuses) {
                   statuses_ = statuses;
                   rebuild();
                 });
}

void ToolchainsPage::rebuild() {
  std::vector<Card> cards;
  cards.reserve(statuses_.size());
  for (const ToolchainStatus& status : statuses_) cards.push_back(cardFor(status));
  cards_->setCards(cards, "Looking for toolchains…");
}

Card ToolchainsPage::cardFor(const ToolchainStatus& status) {
  const std::string& name = status.toolchain->name;
  const bool isThere = !status.version.empty();
  Card card{isThere ? Tone::Good : Tone::Muted,
            qcat(status.toolchain->title, ' ', isThere ? status.version : "is not installed"),
            qcat("Licence: ", status.toolchain->licence, '.')};
  const auto turnTo = [this](const std::string& subject) {
    return [this, subject] {
      installing_.cancel();
      subject_ = subject;
      failure_.clear();
      rebuild();
    };
  };
  if (isThere) {
    card.buttons.push_back({"Use", false, [this, name] {
                              close();
                              emit toolchainChosen(name);
                            }});
  } else if (status.home.empty()) {
    card.note = qstr(status.problem);
  } else if (name != subject_) {
    if (!installing_.isRunning()) card.buttons.push_back({"Install…", false, turnTo(name)});
  } else if (installing_.isRunning()) {
    card.note = "Installing…";
    card.buttons.push_back({"Cancel", false, turnTo({})});
  } else {
    card.detail = qstr(describeInstallation(name));
    card.note = failure_;
    card.noteTone = Tone::Bad;
    card.buttons = {{"Cancel", false, turnTo({})},
                    {"Accept and install", true, [this, name] { install(name); }}};
  }
  return card;
}

void ToolchainsPage::install(const std::string& name) {
  failure_.clear();
  installing_.start(
      [name](const Progress& progress) { return installToolchain(name, {}, progress); },
      [this](const ToolchainStatus& installed) {
        *std::ranges::find(statuses_, installed.toolchain, &ToolchainStatus::toolchain) = installed;
        subject_.clear();
        rebuild();
      });
  rebuild();
}

}  // namespace irscope
