#include "views/tensors/channel_grid.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>

#include <algorithm>

#include "core/runtime/comparison/difference.h"
#include "core/runtime/diagnosis/sentences.h"
#include "views/common/jobs.h"
#include "views/common/strings.h"
#include "views/common/theme.h"

namespace irscope {
namespace {

constexpr int kSide = 68;
constexpr int kGap = 8;
constexpr int kLabelHeight = 16;
constexpr int kPitch = kSide + kLabelHeight + kGap / 2;
constexpr int kLegendHeight = 30;

struct Sheet {
  std::vector<ChannelGrid::Tile> tiles;
  ColourScale scale;
};

Sheet sheetOf(const TensorScene& scene, const Progress& progress) {
  const auto axis = scene.slicing.channelAxis(scene.lead().shape());
  const int64_t count = axis ? scene.lead().shape()[*axis] : 1;
  const auto planeOfChannel = [&](int64_t channel) {
    progress.throwIfCancelled();
    Slicing slicing = scene.slicing;
    if (axis) slicing.index[*axis] = channel;
    return scene.planeAt(slicing);
  };
  Sheet sheet;
  std::vector<double> ends;
  for (int64_t channel = 0; channel < count; ++channel) {
    sheet.scale = ColourScale::spanning(planeOfChannel(channel).values, ends, scene.mapOfPart());
    ends = {sheet.scale.low, sheet.scale.high};
  }
  const std::vector<ErrorMeasures> errors =
      axis ? measureChannels(scene.tensors.a, scene.tensors.b, *axis)
           : std::vector<ErrorMeasures>{};
  for (int64_t channel = 0; channel < count; ++channel) {
    sheet.tiles.push_back(
        {channel, toQImage(imageOf(planeOfChannel(channel), sheet.scale, kSide, kSide))});
    if (!errors.empty()) sheet.tiles.back().error = errors[channel];
  }
  if (scene.sortsByError && !errors.empty()) {
    std::ranges::stable_sort(sheet.tiles, std::greater(),
                             [](const ChannelGrid::Tile& tile) { return tile.error->severity(); });
  }
  return sheet;
}

}  // namespace

ChannelGrid::ChannelGrid() : scroll_(new QScrollBar(Qt::Vertical, this)) {
  setAccessibleName("Channels");
  setMouseTracking(true);
  scroll_->setSingleStep(kPitch / 3);
  connect(scroll_, &QScrollBar::valueChanged, this, qOverload<>(&QWidget::update));
}

void ChannelGrid::present(const TensorScene& scene, Job& job) {
  const auto axis = scene.slicing.channelAxis(scene.lead().shape());
  current_ = axis ? scene.slicing.index[*axis] : 0;
  job.start([scene](const Progress& progress) { return sheetOf(scene, progress); },
            [this](const Sheet& sheet) {
              tiles_ = sheet.tiles;
              scale_ = sheet.scale;
              fitScrollBar();
              update();
            });
}

int ChannelGrid::columnCount() const {
  return std::max((width() - scroll_->width() - kGap) / (kSide + kGap), 1);
}

QRect ChannelGrid::tileRect(size_t index) const {
  const int at = static_cast<int>(index);
  return {kGap + 4 + at % columnCount() * (kSide + kGap),
          kGap + at / columnCount() * kPitch - scroll_->value(), kSide, kSide};
}

std::pair<size_t, size_t> ChannelGrid::inSight() const {
  const size_t first = std::max(scroll_->value() / kPitch - 1, 0) * columnCount();
  return {first, std::min(first + (height() / kPitch + 3) * columnCount(), tiles_.size())};
}

const ChannelGrid::Tile* ChannelGrid::tileAt(QPoint position) const {
  for (auto [index, end] = inSight(); index < end && position.y() < height() - kLegendHeight;
       ++index) {
    if (tileRect(index).contains(position)) return &tiles_[index];
  }
  return nullptr;
}

void ChannelGrid::fitScrollBar() {
  const int room = height() - kLegendHeight;
  scroll_->setGeometry(width() - scroll_->sizeHint().width(), 0, scroll_->sizeHint().width(), room);
  const int rows = (static_cast<int>(tiles_.size()) + columnCount() - 1) / columnCount();
  scroll_->setRange(0, std::max(rows * kPitch + kGap - room, 0));
  scroll_->setPageStep(room);
  scroll_->setVisible(scroll_->maximum() > 0);
}

void ChannelGrid::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().surface);
  if (tiles_.empty()) return;
  paintColourBar(painter, {kGap + 4, height() - kLegendHeight + 5, 220, 7}, scale_);
  painter.setClipRect(0, 0, width(), height() - kLegendHeight);
  painter.setFont(uiFont(10));
  for (auto [index, end] = inSight(); index < end; ++index) {
    const Tile& tile = tiles_[index];
    const QRect frame = tileRect(index);
    painter.drawImage(frame, tile.image);
    painter.setPen(tile.channel == current_ ? QPen(theme().accent, 2) : QPen(theme().border));
    painter.drawRect(frame.adjusted(-1, -1, 0, 0));
    const QRect label(frame.left(), frame.bottom() + 1, kSide, kLabelHeight);
    painter.setPen(theme().text);
    painter.drawText(label, Qt::AlignVCenter, QString::number(tile.channel));
    painter.setPen(theme().muted);
    if (tile.error) {
      painter.drawText(label, Qt::AlignVCenter | Qt::AlignRight,
                       qstr(errorText(tile.error->severity())));
    }
  }
}

void ChannelGrid::resizeEvent(QResizeEvent*) { fitScrollBar(); }

void ChannelGrid::wheelEvent(QWheelEvent* event) {
  scroll_->setValue(scroll_->value() - event->angleDelta().y() * kPitch / 120);
}

void ChannelGrid::mouseMoveEvent(QMouseEvent* event) {
  const Tile* tile = tileAt(event->pos());
  std::string text = tile ? cat("channel ", tile->channel) : "";
  if (tile && tile->error) {
    const ErrorMeasures& error = *tile->error;
    text += cat(": max abs ", errorText(error.maxAbs), ", max rel ", errorText(error.maxRelative),
                ", cosine ", fixed(error.cosine, 5), ", SQNR ", decibelText(error.sqnr()), " dB, ",
                error.nans, " NaN, ", error.infinities, " Inf");
  }
  emit probed(qstr(text));
}

void ChannelGrid::mousePressEvent(QMouseEvent* event) {
  if (const Tile* tile = tileAt(event->pos())) emit channelOpened(tile->channel);
}

void ChannelGrid::leaveEvent(QEvent*) { emit probed({}); }

}  // namespace irscope
