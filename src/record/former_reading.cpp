#include "record/former_reading.h"

#include <algorithm>

#include "base/text.h"
#include "record/byte_search.h"
#include "record/encoding.h"

namespace weir::record {
namespace {

// A stray byte in UTF-8 text leaves the valid characters in the majority.
bool IsMostlyUtf8(std::string_view text) {
  int64_t balance = 0;
  for (size_t at = 0; at < text.size();) {
    const size_t length = Utf8Length(text.substr(at));
    if (length != 1) balance += length == 0 ? -1 : 1;
    at += std::max<size_t>(length, 1);
  }
  return balance >= 0;
}

class FormerText final : public ByteSource {
 public:
  FormerText(std::unique_ptr<Input> input, Layout& layout) : input_(std::move(input)), layout_(layout) {}

  size_t Read(char* buffer, size_t size) override {
    constexpr size_t kEvidenceBytes = 64 << 10;
    if (layout_.only_ascii) {
      const std::string_view bytes = input_->Want(1).substr(0, size);
      const size_t ascii = bytes.starts_with('\0') ? 1 : AsciiPrefix(bytes);
      if (ascii > 0 || bytes.empty()) return input_->Read(buffer, bytes.empty() ? size : ascii);
      layout_.only_ascii = false;
      if (!IsMostlyUtf8(input_->Want(kEvidenceBytes))) layout_.encoding = Encoding::kWindows1252;
      input_ = Decode(std::move(input_), layout_.encoding);
    }
    return input_->Read(buffer, size);
  }

 private:
  std::unique_ptr<Input> input_;
  Layout& layout_;
};

}  // namespace

ReadOptions AsFormerlyRead(ReadOptions options, const FormerReading& former, std::optional<Sequence> batch) {
  const bool stored = batch && *batch <= former.through;
  options.former_windows_1252 = stored || former.encoding == Encoding::kWindows1252;
  options.keeps_last_column = former.through != Sequence();
  if (!options.encoding && former.encoding.starts_with("utf-16")) options.encoding = former.encoding.c_str();
  if (!stored) return options;
  options.header = true;
  options.quotes = options.quotes.value_or(Quotes::kDoubled);
  options.skip_totals = options.skip_totals.value_or(false);
  options.skip_units = options.skip_units.value_or(false);
  return options;
}

std::unique_ptr<Input> DecodeUtf8OrWindows1252(std::unique_ptr<Input> input, Layout& layout) {
  layout.only_ascii = true;
  return std::make_unique<Input>(std::make_unique<FormerText>(std::move(input), layout));
}

}  // namespace weir::record
