#include "record/text_output.h"

#include "base/error.h"

namespace weir::record {

TextOutput::TextOutput(ByteSink& out, const Layout& layout)
    : out_(Compress(out, layout)), encoding_(layout.encoding), line_end_(layout.crlf ? "\r\n" : "\n") {
  if (layout.cr_only && layout.format == Format::kCsv) line_end_ = "\r";
  if (encoding_ != Encoding::kUtf8) converter_.emplace(Encoding::kUtf8, encoding_);
  if (layout.byte_order_mark && encoding_.name.starts_with("utf-")) Write("\xEF\xBB\xBF");
}

void TextOutput::Write(std::string_view text) {
  constexpr size_t kFlushBytes = 64 << 10;
  const size_t before = buffer_.size();
  if (!converter_) {
    buffer_ += text;
  } else if (!converter_->Convert(text, buffer_) || !text.empty()) {
    buffer_.resize(before);
    Fail(ErrorCode::kInvalid,
         "a character cannot be written in {}, the batch's encoding; give the sink a `format`, which writes "
         "UTF-8",
         encoding_.name);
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
  if (converter_) converter_->Finish(buffer_);
  out_->Write(buffer_);
  buffer_.clear();
  out_->Finish();
}

}  // namespace weir::record
