#include <cmath>
#include <numbers>

#include "core/compiler/sources/pt2/call.h"
#include "core/compiler/sources/pt2/conversions.h"

// Recurrent layers, and spectra.

namespace irscope::pt2 {
namespace {

using namespace phrases;

/// An LSTM or a GRU of several layers.
class RecurrentStack {
 public:
  /// `gates` has, for each of ONNX's gates, its place among PyTorch's.
  RecurrentStack(Call& call, std::string_view kind, Shape gates)
      : c_(call), d_(call.d), kind_(kind), gates_(std::move(gates)) {}

  void convert() {
    if (c_.overload() != "input") decline("its sequences are packed");
    if (c_.flag("train") && c_.real("dropout", 0) > 0) decline(kDropsAtRandom);
    const int64_t layers = c_.integer("num_layers");
    if (layers < 1 || layers > std::ssize(weights_) ||
        std::ssize(weights_) != layers * directions_ * perDirection_)
      decline("it has projections");
    Value x = c_.flag("batch_first") ? swapAxes(d_, c_.self(), 0, 1) : c_.self();
    std::vector<Values> finals(firsts_.size());
    for (int64_t layer = 0; layer < layers; ++layer) {
      const Values results = applyLayer(x, layer);
      x = d_.op("Reshape", {swapAxes(d_, results[0], 1, 2), d_.ints({0, 0, -1})});
      for (size_t i = 0; i < finals.size(); ++i) finals[i].push_back(results[i + 1]);
    }
    c_.finish(c_.flag("batch_first") ? swapAxes(d_, x, 0, 1) : x);
    for (size_t i = 0; i < finals.size(); ++i) c_.finish(concat(d_, finals[i], 0), i + 1);
  }

 private:
  /// Of each direction, the weights at these places, with their gates in ONNX's order.
  Value stacked(int64_t layer, const Shape& places) {
    Values directions;
    for (int64_t direction = 0; direction < directions_; ++direction) {
      Values parts;
      for (const int64_t place : places)
        for (const int64_t gate : gates_)
          parts.push_back(slice(d_,
                                weights_[(layer * directions_ + direction) * perDirection_ + place],
                                0, gate * units(), (gate + 1) * units()));
      directions.push_back(concat(d_, parts, 0));
    }
    return stack(d_, directions, 0);
  }

  int64_t units() const { return d_.extent(weights_[0], 0) / std::ssize(gates_); }

  Values applyLayer(Value x, int64_t layer) {
    Values operands{x,
                    stacked(layer, {0}),
                    stacked(layer, {1}),
                    c_.flag("has_biases") ? stacked(layer, {2, 3}) : Value{},
                    {}};
    for (const Value first : firsts_)
      operands.push_back(slice(d_, first, 0, layer * directions_, (layer + 1) * directions_));
    Attributes attributes{
        {"hidden_size", units()},
        {"direction", std::string(directions_ == 2 ? "bidirectional" : "forward")}};
    if (kind_ == "GRU") attributes.set("linear_before_reset", int64_t{1});
    return d_.ops(1 + firsts_.size(), kind_, operands, attributes);
  }

  Call& c_;
  Draft& d_;
  std::string_view kind_;
  Shape gates_;
  Values weights_ = c_.values("params");
  Values firsts_ = c_.values("hx");
  int64_t directions_ = c_.flag("bidirectional") ? 2 : 1;
  int64_t perDirection_ = c_.flag("has_biases") ? 4 : 2;
};

Value shortTimeSpectrum(Call& c) {
  Draft& d = c.d;
  if (c.flag("center") || c.flag("align_to_window")) decline("it pads its signal itself");
  const int64_t length = c.integer("n_fft");
  const bool hasBatch = d.rank(c.self()) == 2;
  const Value signal = unsqueeze(d, c.self(), hasBatch ? Shape{2} : Shape{0, 2});
  Value window = c.has("window")
                     ? c.value("window")
                     : filled(d, d.ints({c.integer("win_length", length)}), d.like(signal, 1));
  if (length < d.extent(window, 0)) fail("its window is longer than its transform");
  if (const int64_t lacking = length - d.extent(window, 0); lacking > 0)
    window = d.op("Pad", {window, d.ints({lacking / 2, lacking - lacking / 2})});
  Value frames = d.op(
      "STFT", {signal, d.integer(c.integer("hop_length", length / 4)), window, d.integer(length)},
      {{"onesided", c.integer("onesided", 1)}});
  if (c.flag("normalized")) frames = d.op("Mul", {frames, d.like(frames, 1 / std::sqrt(length))});
  return squeeze(d, swapAxes(d, frames, 1, 2), hasBatch ? Shape{} : Shape{0});
}

Value spectrumOfReals(Call& c) {
  Draft& d = c.d;
  const Shape axes = c.ints("dim", {-1});
  if (axes.size() != 1 || c.integer("normalization") != 0 ||
      (c.has("norm") && c.text("norm") != "backward"))
    decline("it is scaled, or over several axes");
  const Value batch = unsqueeze(d, c.self(), {0, d.rank(c.self()) + 1});
  return squeeze(d,
                 d.op("DFT", {batch, c.value("n"), d.integer(c.axisOf(axes[0]) + 1)},
                      {{"onesided", c.integer("onesided", 1)}}),
                 {0});
}

OpConversion partOfComplex(std::string name, int64_t part) {
  return asCall(std::move(name), "Gather", [part](Call& c) {
    return c.isComplex() ? pick(c.d, c.anySelf(), -1, c.d.integer(part)) : c.self();
  });
}

OpConversion cosineWindow(std::string name, double mean) {
  return asCall(std::move(name), "Cos", [mean](Call& c) {
    Draft& d = c.d;
    const int64_t length = c.integer("window_length");
    if (c.has("alpha") || length < 2) decline("its shape is not the usual one");
    const Value places =
        cast(d, d.op("Range", {d.integer(0), d.integer(length), d.integer(1)}), DType::F32);
    const double step =
        2 * std::numbers::pi / static_cast<double>(c.flag("periodic", true) ? length : length - 1);
    const Value waves = d.op("Cos", {d.op("Mul", {places, d.like(places, step)})});
    return d.op("Add", {d.op("Mul", {waves, d.like(waves, mean - 1)}), d.like(waves, mean)});
  });
}

}  // namespace

OpConversions signalConversions() {
  OpConversions all{
      asCall("lstm", "LSTM", [](Call& c) { RecurrentStack(c, "LSTM", {0, 3, 1, 2}).convert(); }),
      asCall("gru", "GRU", [](Call& c) { RecurrentStack(c, "GRU", {1, 0, 2}).convert(); }),
      asCall("stft", "STFT", shortTimeSpectrum),
      asCall("view_as_real", "Identity", [](Call& c) { return c.anySelf(); }),
      partOfComplex("real", 0),
      partOfComplex("imag", 1),
      cosineWindow("hann_window", 0.5),
      cosineWindow("hamming_window", 0.54),
  };
  addAs(all, {"fft_rfft", "_fft_r2c"}, asCall("", "DFT", spectrumOfReals));
  return all;
}

}  // namespace irscope::pt2
