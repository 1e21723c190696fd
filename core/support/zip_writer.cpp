#include "core/support/zip_writer.h"

#include <zip.h>

#include <memory>
#include <tuple>

#include "core/support/error.h"

namespace irscope {

std::string zipOf(const ZipMembers& members, ZipMethod method) {
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> target(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(target.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) fail("cannot make an archive");
  zip_source_keep(target.get());
  for (const auto& [name, bytes] : members) {
    const int64_t index = zip_file_add(
        archive.get(), name.c_str(),
        zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0), ZIP_FL_OVERWRITE);
    if (index < 0) fail("cannot add '", name, "': ", zip_strerror(archive.get()));
    zip_set_file_compression(archive.get(), index,
                             method == ZipMethod::Store ? ZIP_CM_STORE : ZIP_CM_DEFLATE, 1);
  }
  if (zip_close(archive.get()) != 0) fail("cannot make an archive: ", zip_strerror(archive.get()));
  std::ignore = archive.release();
  zip_stat_t written{};
  if (zip_source_stat(target.get(), &written) != 0 || zip_source_open(target.get()) != 0)
    fail("there is nothing to write");
  std::string bytes(written.size, '\0');
  zip_source_read(target.get(), bytes.data(), bytes.size());
  return bytes;
}

}  // namespace irscope
