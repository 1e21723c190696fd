#include "views/tensors/tensor_viewer.h"

#include <QBuffer>
#include <QCheckBox>
#include <QComboBox>
#include <QMenu>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

#include "core/platform/files.h"
#include "core/runtime/formats/npy.h"
#include "views/common/file_dialogs.h"
#include "views/common/icons.h"
#include "views/common/strings.h"
#include "views/common/widgets.h"
#include "views/tensors/axis_bar.h"
#include "views/tensors/channel_grid.h"
#include "views/tensors/heat_maps.h"
#include "views/tensors/number_table.h"
#include "views/tensors/plots.h"

namespace irscope {
namespace {

enum Page : uint8_t { Maps, Channels, Histogram, ScatterPlot, Numbers };

QHBoxLayout* stripIn(QWidget* strip) {
  auto* row = new QHBoxLayout(strip);
  row->setContentsMargins(10, 2, 4, 2);
  row->setSpacing(6);
  return row;
}

}  // namespace

TensorViewer::TensorViewer(Jobs& jobs)
    : chooser_(comboBox("Tensor", 8)),
      tabs_(new QTabBar),
      pages_(new QStackedWidget),
      message_(paragraph({}, Tone::Muted)),
      footer_(new QWidget),
      axes_(new AxisBar),
      readout_(new ElidedLabel),
      part_(comboBox("Side to show", 4)),
      sorted_(new QCheckBox("Worst first")),
      colours_(comboBox("Colour map", 7)),
      fetching_(jobs, "Fetching the tensor", [this](const QString& why) { setMessage(why); }),
      drawing_(jobs, "Drawing the tensor", [this](const QString& why) { setMessage(why); }),
      saving_(jobs, "Saving") {
  setObjectName("page");
  setAttribute(Qt::WA_StyledBackground);
  setAccessibleName("Tensor viewer");
  auto* header = new QWidget;
  addPages();
  addControls(*stripIn(header), *stripIn(footer_));
  readout_->setAccessibleName("Readout");
  readout_->setFont(uiFont(12));
  readout_->setContentsMargins(12, 0, 6, 0);
  readout_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  QVBoxLayout* column = stackIn(this);
  column->addWidget(header);
  column->addWidget(readout_);
  column->addWidget(pages_, 1);
  column->addWidget(footer_);
  offer({});
}

void TensorViewer::addPages() {
  auto* grid = new ChannelGrid;
  connect(grid, &ChannelGrid::channelOpened, this, &TensorViewer::openChannel);
  const std::initializer_list<std::pair<const char*, TensorPage*>> pages{
      {"Maps", new HeatMaps},
      {"Channels", grid},
      {"Histogram", new Histograms},
      {"Scatter", new Scatter},
      {"Numbers", new NumberTable}};
  for (const auto& [title, page] : pages) {
    tabs_->addTab(title);
    pages_->addWidget(page);
    connect(page, &TensorPage::probed, this,
            [this](const QString& text) { readout_->setText(text.isEmpty() ? caption_ : text); });
  }
  message_->setAlignment(Qt::AlignCenter);
  message_->setMargin(12);
  pages_->addWidget(message_);
}

void TensorViewer::addControls(QHBoxLayout& header, QHBoxLayout& footer) {
  tabs_->setAccessibleName("Tensor views");
  tabs_->setDrawBase(false);
  tabs_->setFocusPolicy(Qt::TabFocus);
  tabs_->setStyleSheet("QTabBar::tab { padding: 4px 7px; font-size: 12px; }");
  part_->addItems({"A", "B", "A − B"});
  part_->setCurrentIndex(static_cast<int>(TensorScene().part));
  colours_->addItems({"viridis", "grey", "diverging"});
  sorted_->setChecked(true);
  header.addWidget(chooser_, 1);
  header.addWidget(tabs_);
  footer.addWidget(axes_);
  footer.addStretch(1);
  footer.addWidget(sorted_);
  footer.addWidget(part_);
  footer.addWidget(colours_);
  footer.addWidget(makeSaveButton());
  // Tensors of a high rank must not push the panel wider.
  footer_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

  connect(chooser_, &QComboBox::activated, this, &TensorViewer::fetch);
  connect(tabs_, &QTabBar::currentChanged, this, &TensorViewer::present);
  connect(axes_, &AxisBar::sliced, this, &TensorViewer::present);
  connect(part_, &QComboBox::activated, this, &TensorViewer::present);
  connect(colours_, &QComboBox::activated, this, &TensorViewer::present);
  connect(sorted_, &QCheckBox::toggled, this, &TensorViewer::present);
}

QToolButton* TensorViewer::makeSaveButton() {
  using enum TensorScene::Part;
  auto* menu = new QMenu(this);
  QAction* a = menu->addAction("Save A as .npy…", this, [this] { saveTensor(A); });
  QAction* b = menu->addAction("Save B as .npy…", this, [this] { saveTensor(B); });
  QAction* delta = menu->addAction("Save A − B as .npy…", this, [this] { saveTensor(Difference); });
  menu->addAction("Save the picture as PNG…", this, [this] { savePicture(); });
  connect(menu, &QMenu::aboutToShow, this, [=, this] {
    a->setEnabled(static_cast<bool>(tensors_.a));
    b->setEnabled(static_cast<bool>(tensors_.b));
    delta->setEnabled(TensorScene{tensors_}.canSubtract());
  });
  return toolButton(Glyph::Export, "Save the tensor", menu);
}

void TensorViewer::offer(std::vector<Viewable> tensors) {
  offered_ = std::move(tensors);
  chooser_->clear();
  for (const Viewable& tensor : offered_) {
    // The end of a long name tells more than its start.
    chooser_->addItem(tensor.name.size() > 48 ? u'…' + tensor.name.right(47) : tensor.name);
  }
  chooser_->setEnabled(!offered_.empty());
  if (offered_.empty())
    return setMessage("Select a layer to see its weights, and after a run its result.");
  fetch();
}

void TensorViewer::showHistogram() { tabs_->setCurrentIndex(Histogram); }

void TensorViewer::setMessage(const QString& message) {
  fetching_.cancel();
  drawing_.cancel();
  tensors_ = {};
  readout_->setText(caption_ = {});
  message_->setText(abridged(message, 1000));
  pages_->setCurrentWidget(message_);
  footer_->hide();
}

void TensorViewer::fetch() {
  const Viewable& chosen = offered_.at(chooser_->currentIndex());
  setMessage("Computing…");
  fetching_.start(
      [chosen](const Progress& progress) {
        const TensorPair tensors = chosen.fetch(progress);
        return TensorScene{.tensors = tensors,
                           .slicing = slicingAtWorst(tensors.a, tensors.b, chosen.channel),
                           .grid = chosen.gridOf ? chosen.gridOf(tensors) : std::nullopt};
      },
      [this, note = chosen.note](const TensorScene& scene) {
        const Tensor& lead = scene.lead();
        if (lead.size() == 0)
          return setMessage(qcat("It has no elements: its shape is ", toString(lead.shape()), '.'));
        if (!isNumeric(lead.dtype()))
          return setMessage(qcat("Elements of ", nameOf(lead.dtype()), " cannot be shown."));
        tensors_ = scene.tensors;
        grid_ = scene.grid;
        caption_ = qcat(nameOf(lead.dtype()), ' ') + extentsLabel(lead.shape()) + "   " + note;
        axes_->setSlicing(lead.shape(), scene.slicing);
        present();
      });
}

void TensorViewer::showControls() {
  const int page = tabs_->currentIndex();
  const bool hasBoth = TensorScene{tensors_}.canSubtract();
  footer_->show();
  axes_->setVisible(page != Histogram && page != ScatterPlot);
  colours_->setVisible(page == Maps || page == Channels);
  part_->setVisible(hasBoth && (page == Channels || page == Numbers));
  sorted_->setVisible(hasBoth && page == Channels);
}

void TensorViewer::present() {
  if (!tensors_.a && !tensors_.b) return;
  showControls();
  readout_->setText(caption_);
  auto* page = static_cast<TensorPage*>(pages_->widget(tabs_->currentIndex()));
  page->present(
      {tensors_, axes_->slicing(), static_cast<ColourMap>(colours_->currentIndex()),
       static_cast<TensorScene::Part>(part_->currentIndex()), sorted_->isChecked(), grid_},
      drawing_);
  pages_->setCurrentWidget(page);
}

void TensorViewer::openChannel(int64_t channel) {
  const Shape shape = TensorScene{tensors_}.lead().shape();
  Slicing slicing = axes_->slicing();
  // The grid may still be that of the tensor before.
  const auto axis = slicing.channelAxis(shape);
  if (axis && channel < shape[*axis]) slicing.index[*axis] = channel;
  axes_->setSlicing(shape, slicing);
  tabs_->setCurrentIndex(Maps);
}

void TensorViewer::saveTensor(TensorScene::Part part) {
  const std::array names{"a.npy", "b.npy", "difference.npy"};
  askWhereToSave(this, {"Save the tensor", "*.npy", names.at(static_cast<size_t>(part))},
                 [this, part, tensors = tensors_](const QString& chosen) {
                   const std::string path = chosen.toStdString();
                   saving_.start(
                       [=](const Progress&) {
                         using enum TensorScene::Part;
                         const auto& [a, b] = tensors;
                         writeFileAtomically(path,
                                             serialiseNpy(part == Difference ? difference(a, b)
                                                          : part == A        ? a
                                                                             : b));
                         return true;
                       },
                       [](bool) {});
                 });
}

void TensorViewer::savePicture() {
  askWhereToSave(this, {"Save the picture", "*.png", "tensor.png"},
                 [this, picture = pages_->grab().toImage()](const QString& chosen) {
                   const std::string path = chosen.toStdString();
                   saving_.start(
                       [=](const Progress&) {
                         QBuffer png;
                         picture.save(&png, "PNG");
                         writeFileAtomically(path, png.data().toStdString());
                         return true;
                       },
                       [](bool) {});
                 });
}

}  // namespace irscope
