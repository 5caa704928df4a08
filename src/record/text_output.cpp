#include "record/text_output.h"

#include "base/error.h"
#include "record/encoding.h"

namespace weir::record {

TextOutput::TextOutput(ByteSink& out, const Layout& layout)
    : out_(Compress(out, layout.compression)),
      encoding_(layout.encoding),
      line_end_(layout.crlf ? "\r\n" : "\n") {
  if (layout.cr_only && layout.format == Format::kCsv) line_end_ = "\r";
  if (layout.byte_order_mark && encoding_ != Encoding::kWindows1252) Write("\xEF\xBB\xBF");
}

void TextOutput::Write(std::string_view text) {
  constexpr size_t kFlushBytes = 64 << 10;
  const size_t before = buffer_.size();
  try {
    AppendEncoded(text, encoding_, buffer_);
  } catch (const Error&) {
    buffer_.resize(before);
    throw;
  }
  if (buffer_.size() < kFlushBytes) return;
  out_->Write(buffer_);
  buffer_.clear();
}

void TextOutput::WriteLine(std::string_view text) {
  Write(text);
  Write(line_end_);
}

void TextOutput::Finish() {
  out_->Write(buffer_);
  buffer_.clear();
  out_->Finish();
}

}  // namespace weir::record
