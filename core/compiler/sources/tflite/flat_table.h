#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string>
#include <string_view>
#include <vector>

namespace irscope::tflite {

/// A FlatBuffer, verified piece by piece as it is read.
class FlatFile {
 public:
  explicit FlatFile(std::string_view bytes);

  /// Throws an `Error` unless it holds.
  void require(bool isVerified) const;
  /// Tables can share their lists, so a small file could ask for any amount of reading.
  void spend(size_t elements);

  const uint8_t* start;
  flatbuffers::Verifier verifier;

 private:
  size_t size_;
  size_t elementsLeft_;
};

/// A table, by the numbers of its fields. One that is absent has only absent fields.
class FlatTable {
 public:
  static FlatTable rootOf(FlatFile& file);

  explicit operator bool() const { return table_ != nullptr; }

  template <typename T>
  T scalar(int field, T fallback = {}) const {
    if (!table_) return fallback;
    file_->require(table_->VerifyField<T>(file_->verifier, slotOf(field), sizeof(T)));
    return table_->GetField<T>(slotOf(field), fallback);
  }

  /// Old converters did not align lists of 64 bits, so the elements are copied as bytes.
  template <typename T>
  std::vector<T> numbers(int field) const {
    const std::string_view stored = elements(field, sizeof(T));
    file_->spend(stored.size() / sizeof(T));
    std::vector<T> all(stored.size() / sizeof(T));
    stored.copy(reinterpret_cast<char*>(all.data()), stored.size());
    return all;
  }

  std::string_view bytes(int field) const { return elements(field, 1); }
  std::string text(int field) const;
  FlatTable table(int field) const;
  std::vector<FlatTable> tables(int field) const;

 private:
  FlatTable(FlatFile& file, const uint8_t* table);

  static flatbuffers::voffset_t slotOf(int field) { return flatbuffers::FieldIndexToOffset(field); }
  /// Null if the field is absent.
  const uint8_t* target(int field) const;
  std::string_view elements(int field, size_t size) const;

  FlatFile* file_;
  const flatbuffers::Table* table_;
};

}  // namespace irscope::tflite
