#include "record/writer.h"

#include "base/error.h"
#include "base/field_path.h"
#include "record/binary_schema.h"
#include "record/columnar.h"
#include "record/text_output.h"

namespace weir::record {
namespace {

class JsonWriter final : public Writer {
 public:
  JsonWriter(ByteSink& out, const Layout& layout)
      : out_(out, layout), in_array_(layout.format == Format::kJson && !layout.bare_objects) {
    if (!in_array_) return;
    const FieldPath wrapper = layout.wrapper.empty() ? FieldPath() : FieldPath::Parse(layout.wrapper);
    closing_ = std::string(wrapper.steps().size(), '}') + '\n';
    if (layout.envelope && layout.envelope->wrapper == layout.wrapper) {
      envelope_ = layout.envelope;
      text_ = envelope_->before;
    } else {
      for (const FieldPath::Step& step : wrapper.steps()) text_ += '{' + Json(step.key).Dump() + ':';
    }
    out_.Write(text_ + '[');
  }

  void Write(const Json& record) override {
    if (!record.is_object())
      Fail(ErrorCode::kInvalid, "a record must be an object, not {}", Name(record.type()));
    text_.clear();
    record.AppendTo(text_);
    WriteRaw(text_);
  }

  void WriteRaw(std::string_view raw) override {
    if (!in_array_) return out_.WriteLine(raw);
    out_.Write(item_.assign(first_ ? "\n" : ",\n").append(raw));
    first_ = false;
  }

  void Finish() override {
    if (in_array_) {
      const bool ending_known = envelope_ && !envelope_->wrapper.empty() && !envelope_->after.empty();
      out_.Write(first_ ? "]" : "\n]");
      out_.Write(ending_known ? envelope_->after : closing_);
    }
    out_.Finish();
  }

 private:
  TextOutput out_;
  bool in_array_;
  bool first_ = true;
  std::shared_ptr<const Envelope> envelope_;
  std::string closing_;
  std::string text_;
  std::string item_;
};

}  // namespace

std::unique_ptr<Writer> OpenWriter(ByteSink& out, const Layout& layout) {
  if (layout.format == Format::kCsv) return OpenCsvWriter(out, layout);
  if (layout.columnar()) return OpenColumnarWriter(out, layout);
  if (layout.binary()) return OpenBinaryWriter(out, layout);
  return std::make_unique<JsonWriter>(out, layout);
}

}  // namespace weir::record
