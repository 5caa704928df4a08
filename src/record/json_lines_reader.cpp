#include "record/batch_reader.h"
#include "record/byte_search.h"
#include "record/json_flattener.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

class JsonLinesReader final : public BatchReader {
 public:
  using BatchReader::BatchReader;

  bool splittable() const override { return true; }

  bool NextChunk(Chunk& chunk, size_t bytes) override {
    const size_t last = input_->Want(bytes).substr(0, bytes).rfind('\n');
    if (last == std::string_view::npos) return CutOneRecord(chunk);
    CutChunk(chunk, last + 1, '\n');
    return true;
  }

  std::unique_ptr<Reader> OpenChunk(Chunk chunk) const override {
    if (!chunk.problem.empty()) return Reader::OpenChunk(std::move(chunk));
    return Continue(
        std::make_unique<JsonLinesReader>(std::make_unique<Input>(std::move(chunk.bytes)), layout_),
        chunk.first_line);
  }

 private:
  bool Advance() override {
    while (true) {
      std::string_view line = input_->view();
      const size_t end = line.find('\n');
      line = line.substr(0, end);
      record_.line = line_;
      if (line.size() > kMaxRecordBytes) {
        TooLarge(line);
        input_->SkipPast('\n');
        ++line_;
        return true;
      }
      if (end == std::string_view::npos) {
        if (input_->More()) continue;
        if (ReportDamage()) return true;
        line = input_->view();
        if (line.empty()) return false;
      }
      input_->Consume(line.size() + (end != std::string_view::npos));
      ++line_;
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (SkipJsonSpace(line) == line.size()) continue;
      record_.raw = line;
      // Joining files leaves their byte-order marks at the start of lines.
      if (line.starts_with("\xEF\xBB\xBF")) record_.raw.remove_prefix(3);
      flattener_.Flatten(record_.raw, /*alone=*/true, record_);
      return true;
    }
  }

  JsonFlattener flattener_{fields_};
};

}  // namespace

std::unique_ptr<Reader> OpenJsonLines(std::unique_ptr<Input> input, Layout layout) {
  layout.format = Format::kJsonLines;
  const std::string_view start = input->view();
  const size_t end = start.find('\n');
  layout.crlf = end != std::string_view::npos && start.substr(0, end).ends_with('\r');
  return std::make_unique<JsonLinesReader>(std::move(input), std::move(layout));
}

}  // namespace weir::record
