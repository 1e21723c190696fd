#include "core/compiler/sources/tflite/flat_table.h"

#include <algorithm>

#include "core/support/error.h"

namespace irscope::tflite {

// What lies beyond 2 GiB can only be buffers, which are found by their offsets.
FlatFile::FlatFile(std::string_view bytes)
    : start(reinterpret_cast<const uint8_t*>(bytes.data())),
      verifier(start, std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1),
               {.max_tables = UINT32_MAX}),
      size_(bytes.size()),
      elementsLeft_(8 * bytes.size() + 1'000'000) {}

void FlatFile::require(bool isVerified) const {
  if (!isVerified)
    fail("the file is cut off or damaged: it refers to a place that its ", size_,
         " bytes do not hold");
}

void FlatFile::spend(size_t elements) {
  if (elements > elementsLeft_) fail("it lists far more than a file of ", size_, " bytes holds");
  elementsLeft_ -= elements;
}

FlatTable::FlatTable(FlatFile& file, const uint8_t* table)
    : file_(&file), table_(reinterpret_cast<const flatbuffers::Table*>(table)) {
  if (!table) return;
  file.spend(1);
  file.require(table_->VerifyTableStart(file.verifier) && file.verifier.EndTable());
}

FlatTable FlatTable::rootOf(FlatFile& file) {
  const size_t offset = file.verifier.VerifyOffset(0);
  file.require(offset != 0);
  return {file, file.start + offset};
}

const uint8_t* FlatTable::target(int field) const {
  if (!table_) return nullptr;
  file_->require(table_->VerifyOffset(file_->verifier, slotOf(field)));
  return table_->GetPointer<const uint8_t*>(slotOf(field));
}

std::string_view FlatTable::elements(int field, size_t size) const {
  const uint8_t* list = target(field);
  if (!list) return {};
  file_->require(file_->verifier.VerifyVectorOrString(list, size));
  return {reinterpret_cast<const char*>(list) + sizeof(flatbuffers::uoffset_t),
          flatbuffers::ReadScalar<flatbuffers::uoffset_t>(list) * size};
}

std::string FlatTable::text(int field) const {
  const std::string_view stored = bytes(field);
  file_->spend(stored.size());
  return std::string(stored);
}

FlatTable FlatTable::table(int field) const { return {*file_, target(field)}; }

std::vector<FlatTable> FlatTable::tables(int field) const {
  const std::string_view offsets = elements(field, sizeof(flatbuffers::uoffset_t));
  std::vector<FlatTable> all;
  for (size_t at = 0; at < offsets.size(); at += sizeof(flatbuffers::uoffset_t)) {
    const uint8_t* entry = reinterpret_cast<const uint8_t*>(offsets.data()) + at;
    const size_t offset = file_->verifier.VerifyOffset(entry - file_->start);
    file_->require(offset != 0);
    all.push_back({*file_, entry + offset});
  }
  return all;
}

}  // namespace irscope::tflite
