#include "record/batch_reader.h"

#include <utility>

#include "base/error.h"
#include "record/byte_search.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

class UnreadableBatch final : public BatchReader {
 public:
  UnreadableBatch(Chunk chunk, Layout layout)
      : BatchReader(nullptr, std::move(layout)), chunk_(std::move(chunk)) {}

 private:
  bool Advance() override {
    record_.line = chunk_.first_line;
    return !chunk_.problem.empty() && Unreadable(chunk_.bytes, std::exchange(chunk_.problem, {}));
  }

  Chunk chunk_;
};

}  // namespace

bool BatchReader::Next(Record& record) {
  if (!Advance()) return false;
  record_.index = count_++;
  record = record_;
  return true;
}

bool BatchReader::Unreadable(std::string_view raw, std::string problem) {
  problem_ = std::move(problem);
  record_ = {.line = record_.line, .raw = raw, .problem = problem_};
  return true;
}

bool BatchReader::TooLarge(std::string_view start) {
  excerpt_ = start.substr(0, kExcerptBytes);
  return Unreadable(excerpt_, fmt::format("the record is larger than {} MiB, the limit", kMaxRecordMiB));
}

bool BatchReader::ReportDamage() {
  if (input_->damage().empty()) return false;
  const std::string_view rest = input_->view();
  input_->Consume(rest.size());
  record_.line = line_;
  return Unreadable(rest, input_->TakeDamage());
}

void BatchReader::CutChunk(Chunk& chunk, size_t size, char line_end) {
  chunk.bytes = input_->Cut(size);
  chunk.first_line = line_;
  chunk.problem.clear();
  line_ += CountByte(chunk.bytes, line_end);
}

bool BatchReader::CutOneRecord(Chunk& chunk) {
  if (!Advance()) return false;
  chunk = {std::string(record_.raw), record_.line, std::string(record_.problem)};
  if (record_.readable() && chunk.bytes.ends_with('\r')) chunk.bytes += "\r\n";  // That one is no line end.
  return true;
}

std::unique_ptr<Reader> BatchReader::Continue(std::unique_ptr<BatchReader> reader, uint64_t line) const {
  reader->line_ = line;
  reader->fields_ = fields_;
  return reader;
}

std::unique_ptr<Reader> OpenUnreadable(Chunk chunk, Layout layout) {
  return std::make_unique<UnreadableBatch>(std::move(chunk), std::move(layout));
}

}  // namespace weir::record
