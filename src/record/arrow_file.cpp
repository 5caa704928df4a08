#include "record/arrow_file.h"

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <fcntl.h>

#include "base/temporary_file.h"
#include "record/arrow_status.h"

namespace weir::record {
namespace {

std::shared_ptr<arrow::io::RandomAccessFile> CopyToScratch(Input& input, const std::string& scratch) {
  TemporaryFile copy(scratch);
  for (std::string_view bytes = input.view(); !bytes.empty(); bytes = input.Want(1)) {
    copy.Write(bytes);
    input.Consume(bytes.size());
  }
  return Must(arrow::io::ReadableFile::Open(fcntl(copy.descriptor(), F_DUPFD_CLOEXEC, 0),
                                            arrow::system_memory_pool()));
}

}  // namespace

std::shared_ptr<arrow::io::RandomAccessFile> AsFile(Input& input, const Layout& layout,
                                                    const ReadOptions& options) {
  constexpr size_t kMostInMemory = 4 << 20;
  if (!options.file.empty() && layout.compression == Compression::kNone)
    return Must(arrow::io::ReadableFile::Open(options.file, arrow::system_memory_pool()));
  std::shared_ptr<arrow::io::RandomAccessFile> file;
  if (input.Want(kMostInMemory).size() < kMostInMemory) {
    file =
        std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(input.Cut(input.view().size())));
  } else {
    file = CopyToScratch(input, options.scratch);
  }
  if (!input.damage().empty()) throw BadData(input.TakeDamage());
  return file;
}

}  // namespace weir::record
