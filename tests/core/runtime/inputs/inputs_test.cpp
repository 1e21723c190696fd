#include "core/runtime/inputs/inputs.h"

#include <QTemporaryDir>
#include <QTest>

#include <algorithm>

#include "core/compiler/sizes/input_sizes.h"
#include "core/platform/files.h"
#include "core/runtime/formats/npy.h"
#include "core/runtime/formats/tensor_files.h"
#include "core/support/text.h"
#include "tests/support/paths.h"
#include "tests/support/runs.h"

using namespace irscope;
using namespace irscope::test;

namespace {

std::string fixture(const std::string& name) {
  return sourcePath("tests/fixtures/tensors/" + name);
}

Tensor counting(DType dtype) {
  return Tensor::fromInts(dtype, {2, 3, 2}, Shape{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

ModulePtr lookupModel() {
  return modelOfText(R"((float[batch,3,h,w] image, int64[batch,length] ids) => (y, z) {
    table = Constant<value_floats=[1.0, 2.0, 3.0, 4.0, 5.0]>()
    flat = Flatten(ids)
    y = Gather(table, flat)
    z = Relu(image) })")
      ->stage(0, Progress::none())
      ->module;
}

}  // namespace

class InputsTest : public QObject {
  Q_OBJECT

 private slots:
  void generatedInputsSuitTheModel() {
    const ModelInputs inputs =
        completeInputs(*lookupModel(), {{"image", Tensor(DType::F32, {20, 3, 2, 2})}}, 0);
    QCOMPARE(describeDims(inputs.assumedDims), "length=16");
    QCOMPARE(inputs.tensors.at("ids").shape(), (Shape{20, 16}));
    const Shape ids = inputs.tensors.at("ids").toInts();
    QCOMPARE(std::set(ids.begin(), ids.end()), (std::set<int64_t>{0, 1, 2, 3, 4}));
  }

  void guessesTellImagesFromCaches() {
    const auto guesses = [](const Dims& dims) {
      Shape shape;
      for (const Dim dim : dims)
        shape.push_back(dim.isStatic() ? dim.value() : guessSize(dims, shape.size(), 10));
      return shape;
    };
    const Dim n = Dim::symbol("n");
    const Dim h = Dim::symbol("h");
    const Dim w = Dim::symbol("w");
    QCOMPARE(guesses({n, Dim(3), h, w}), (Shape{1, 3, 256, 256}));
    QCOMPARE(guesses({n, h, w, Dim(3)}), (Shape{1, 256, 256, 3}));
    QCOMPARE(guesses({n, Dim::symbol("c"), h, w}), (Shape{1, 3, 256, 256}));
    QCOMPARE(guesses({n, Dim(12), Dim::symbol("past_length"), Dim(64)}), (Shape{1, 12, 10, 64}));
    QCOMPARE(guesses({n, Dim::symbol("total_length")}), (Shape{1, 20}));
  }

  void floatsHaveBothSignsAndFollowTheSeed() {
    const auto image = [](uint64_t seed) {
      return completeInputs(*lookupModel(), {}, seed).tensors.at("image");
    };
    QCOMPARE(image(1).shape(), (Shape{1, 3, 256, 256}));
    QCOMPARE_LT(std::ranges::min(image(1).toDoubles()), -1);
    QCOMPARE_GT(std::ranges::max(image(1).toDoubles()), 1);
    QVERIFY(image(1) == image(1));
    QVERIFY(image(1) != image(2));
  }

  void wrongInputsSayWhatWasExpected() {
    const auto refusal = [](const NamedTensors& given) {
      return errorOf([&] { completeInputs(*lookupModel(), given, 0); });
    };
    QCOMPARE(
        refusal({{"img", Tensor(DType::F32, {1})}}),
        "the model has no input 'img'; it takes 'image' f32[batch,3,h,w], 'ids' i64[batch,length]");
    QCOMPARE(refusal({{"image", Tensor(DType::F32, {1, 8, 8, 3})}}),
             "the input 'image' must be f32[batch,3,h,w], but f32[1,8,8,3] was given");
    QCOMPARE(refusal({{"ids", Tensor(DType::I32, {1, 4})}}),
             "the input 'ids' must be i64[batch,length], but i32[1,4] was given");
    QVERIFY(
        refusal({{"ids", Tensor(DType::I64, {2, 4})}, {"image", Tensor(DType::F32, {1, 3, 8, 8})}})
            .contains("batch=2"));
  }

  void readsWhatNumPyWrites() {
    QVERIFY(readTensor(fixture("f32.npy")) == counting(DType::F32));
    QVERIFY(readTensor(fixture("f64_big_endian.npy")) == counting(DType::F64));
    QVERIFY(readTensor(fixture("i16_fortran.npy")) == counting(DType::I16));
    const NamedTensors expected{{"half", counting(DType::F16)},
                                {"lone", Tensor::scalar(DType::I64, 7)}};
    QVERIFY(readTensors(fixture("compressed.npz")) == expected);
  }

  void writesWhatNumPyWrites() {
    QCOMPARE(serialiseNpy(counting(DType::F32)), MappedFile::open(fixture("f32.npy"))->bytes());
  }

  void anArchiveKeepsNamesAndValues() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("out.npz").toStdString();
    const NamedTensors tensors{{"/head/Conv:0", counting(DType::U8)},
                               {"none", Tensor(DType::F32, {0})}};
    writeTensors(path,
                 {{"/head/Conv:0", tensors.at("/head/Conv:0")}, {"none", tensors.at("none")}});
    QVERIFY(readTensors(path) == tensors);
  }

  void everyCutOffFileIsRefused() {
    const QTemporaryDir folder;
    for (const char* name : {"f32.npy", "compressed.npz"}) {
      const auto whole = MappedFile::open(fixture(name));
      const QString path = folder.filePath(name);
      for (size_t size = 0; size < whole->bytes().size(); size += 7) {
        QFile file(path);
        QVERIFY(file.open(QIODevice::WriteOnly | QIODevice::Unbuffered));
        file.write(QByteArrayView(whole->bytes()).first(size).toByteArray());
        QVERIFY(errorOf([&] { readTensors(path.toStdString()); }).startsWith(path));
      }
    }
    QVERIFY(errorOf([] {
              readTensor(fixture("text.npy"));
            }).contains("are not floats, integers or booleans"));
  }

  void fileNamesStandForTensorNames() {
    const ModulePtr module =
        modelOfText(R"((float[2] x) => (y) { "/a/Relu:0" = Relu(x) y = Neg("/a/Relu:0") })")
            ->stage(0, Progress::none())
            ->module;
    const Tensor any(DType::F32, {2});
    const NamedTensors named = withModelNames(
        {{"_a_Relu_0", any}, {"input_0", any}, {"output_0", any}, {"z", any}}, *module);
    QCOMPARE(join(named, " ", [](const auto& entry) { return entry.first; }), "/a/Relu:0 x y z");
  }
};

QTEST_GUILESS_MAIN(InputsTest)
#include "inputs_test.moc"
