#include "core/support/zip_reader.h"

#include <zip.h>

#include <array>
#include <utility>

#include "core/support/error.h"

namespace irscope {

struct ZipReader::State {
  using Member = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

  std::string_view bytes;
  /// libzip does not tell where a member starts, but that shows in what it reads.
  uint64_t position = 0;
  zip_error_t error{};
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive{nullptr, zip_discard};
  std::map<std::string, zip_stat_t> members;

  Member open(const std::string& name) const {
    Member member(zip_fopen_index(archive.get(), members.at(name).index, 0), zip_fclose);
    if (!member) fail("cannot read the archive: ", zip_strerror(archive.get()));
    return member;
  }

  static zip_int64_t serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& [bytes, position, error, archive, members] = *static_cast<State*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_READ: {
        const size_t count = bytes.copy(static_cast<char*>(data), length, position);
        position += count;
        return static_cast<zip_int64_t>(count);
      }
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t place =
            zip_source_seek_compute_offset(position, bytes.size(), data, length, &error);
        if (place >= 0) position = place;
        return place < 0 ? -1 : 0;
      }
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(position);
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = bytes.size();
        static_cast<zip_stat_t*>(data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&error, data, length);
      default:
        return 0;
    }
  }
};

ZipReader::ZipReader(std::string_view bytes) : state_(std::make_unique<State>(bytes)) {
  zip_source_t* source = zip_source_function_create(State::serve, state_.get(), nullptr);
  state_->archive.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
  if (!state_->archive) {
    zip_source_free(source);
    fail("the archive is cut off or damaged");
  }
  for (int64_t i = 0; i < zip_get_num_entries(state_->archive.get(), 0); ++i) {
    zip_stat_t stated{};
    if (zip_stat_index(state_->archive.get(), i, ZIP_FL_ENC_RAW, &stated) != 0) continue;
    state_->members.emplace(stated.name, stated);
    sizes_.emplace(stated.name, stated.size);
  }
}

ZipReader::~ZipReader() = default;

std::string ZipReader::read(const std::string& name) {
  const State::Member member = state_->open(name);
  // It grows as it is read, since the stated size need not be true.
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  for (int64_t count = 0; (count = zip_fread(member.get(), chunk.data(), chunk.size())) != 0;) {
    if (count < 0 || bytes.size() + count > sizes_.at(name)) fail("the archive is damaged");
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

std::optional<std::string_view> ZipReader::inPlace(const std::string& name) {
  const zip_stat_t& stated = state_->members.at(name);
  if (stated.comp_method != ZIP_CM_STORE || stated.encryption_method != ZIP_EM_NONE)
    return std::nullopt;
  if (stated.size == 0) return std::string_view();
  char first = 0;
  if (zip_fread(state_->open(name).get(), &first, 1) != 1) fail("the archive is damaged");
  const std::string_view rest = state_->bytes.substr(state_->position - 1);
  if (rest.size() < stated.size || rest.front() != first) fail("the archive is damaged");
  return rest.substr(0, stated.size);
}

}  // namespace irscope
