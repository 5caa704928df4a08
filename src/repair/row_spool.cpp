#include "repair/row_spool.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"

namespace weir::repair {

void RowSpool::Put(Row row, const std::string& text, bool chosen) {
  constexpr size_t kBytesInMemory = 256 << 10;  // Of text. Trees take many times that.
  if (workspace_.files == nullptr || first_bytes_ < kBytesInMemory) {
    first_bytes_ += text.size() + row.raw.size();
    first_.emplace_back(std::move(row), chosen);
    return;
  }
  if (!file_) file_.emplace(workspace_);
  file_->WriteLine(Json::Array({chosen, row.index, row.line, ToBase64(row.raw), row.aside, row.reason,
                                row.failed, row.from_csv, row.schema_id, row.spared})
                       .Dump());
  file_->WriteLine(text);
}

bool RowSpool::Take(Row& row, bool& chosen) {
  if (!first_.empty()) {
    row = std::move(first_.front().first);
    chosen = first_.front().second;
    first_.pop_front();
    return true;
  }
  if (!file_) return false;
  if (!reader_) reader_.emplace(OpenSource(*workspace_.files, file_->Flush()));
  std::string line;
  if (!reader_->Next(line)) return false;
  const Json state = Json::Parse(line);
  WEIR_CHECK(reader_->Next(line));
  chosen = state.At(0).AsBool();
  row = {.index = static_cast<uint64_t>(state.At(1).AsInt()),
         .line = static_cast<uint64_t>(state.At(2).AsInt()),
         .value = Json::Parse(line),
         .raw = FromBase64(state.At(3).text()),
         .aside = state.At(4).text(),
         .reason = state.At(5).text(),
         .failed = state.At(6).AsBool(),
         .spared = state.At(9).AsBool(),
         .from_csv = state.At(7).AsBool(),
         .schema_id = state.At(8).AsInt()};
  return true;
}

}  // namespace weir::repair
