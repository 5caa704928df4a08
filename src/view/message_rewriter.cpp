#include "view/message_rewriter.h"

#include "base/error.h"

namespace weir::view {

MessageRewriter::MessageRewriter(const View& view, record::Layout layout, bool keeps_raw, Part part)
    : messages_(view.open_messages()), first_offset_(view.first_offset), keeps_raw_(keeps_raw), part_(part) {
  if (!layout.binary()) return;
  layout.framing = record::Framing::kLength;
  layout.compression = record::Compression::kNone;
  binary_ = record::OpenWriter(value_, layout);
}

bool MessageRewriter::SkipTo(int64_t offset) {
  while (messages_.Next(message_)) {
    if (message_.offset == offset) return true;
    if (!message_.value && part_.Has(message_.offset - first_offset_ + 1)) log::AppendMessage(message_, run_);
  }
  return false;
}

// A binary value now names its own schema, and a reader would believe the header instead.
void MessageRewriter::SetValue(std::string_view value) {
  message_.value = value;
  if (binary_)
    std::erase_if(message_.headers,
                  [](const net::KafkaHeader& header) { return header.name == log::kSchemaIdHeader; });
}

void MessageRewriter::Put(const repair::Row& row) {
  if (!row.aside.empty()) return;
  const bool found = SkipTo(first_offset_ + static_cast<int64_t>(row.line) - 1);
  WEIR_CHECK(found);
  if (!keeps_raw_ || row.raw.empty()) {
    constexpr size_t kLengthBytes = 4;
    value_.text.clear();
    binary_ ? binary_->Write(row.value) : row.value.AppendTo(value_.text);
    SetValue(std::string_view(value_.text).substr(binary_ ? kLengthBytes : 0));
  }
  log::AppendMessage(message_, run_);
}

void MessageRewriter::Put(uint64_t line, std::string_view value) {
  const bool found = SkipTo(first_offset_ + static_cast<int64_t>(line) - 1);
  WEIR_CHECK(found);
  SetValue(value);
  log::AppendMessage(message_, run_);
}

std::string MessageRewriter::Finish() {
  SkipTo(-1);
  return std::move(run_);
}

}  // namespace weir::view
