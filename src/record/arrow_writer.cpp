#include "record/arrow_output.h"
#include "record/arrow_rows.h"
#include "record/columnar.h"
#include "record/compression.h"

namespace weir::record {
namespace {

class ColumnarWriter final : public Writer {
 public:
  ColumnarWriter(ByteSink& out, const Layout& layout) : out_(Compress(out, layout)), target_(layout.schema) {
    // As with Avro, columns that the producer added are left out for readers of the schema before.
    const bool translates =
        layout.expected_schema && !(target_ && target_->columns->Equals(*layout.expected_schema->columns));
    if (translates) target_ = layout.expected_schema;
    if (!target_) return;
    rows_.emplace(target_->columns,
                  ArrowRows::Leeway{.drops_extra = translates, .text_takes_all = target_->inferred});
    file_ = OpenArrowOutput(*out_, layout, target_->columns);
  }

  void Write(const Json& record) override {
    if (!target_) Fail(ErrorCode::kInvalid, "the batch has no schema to write records under");
    try {
      rows_->Add(record);
    } catch (const Error& error) {
      Fail(ErrorCode::kInvalid, "the record does not fit {}: {}", target_->view.label, error.what());
    }
    if (rows_->rows() == kGroupRows || rows_->bytes() >= kGroupBytes) file_->Write(rows_->Take());
  }

  // The bytes of an unreadable record are no row, and cannot be kept.
  void WriteRaw(std::string_view raw) override {
    if (!ColumnarFormatOf(raw) && target_) Write(Json::Parse(raw));
  }

  void Finish() override {
    if (target_) {
      if (rows_->rows() > 0) file_->Write(rows_->Take());
      file_->Finish();
    }
    out_->Finish();
  }

 private:
  std::unique_ptr<FinishingSink> out_;
  std::shared_ptr<const BinarySchema> target_;
  std::optional<ArrowRows> rows_;
  std::unique_ptr<ArrowOutput> file_;
};

}  // namespace

std::unique_ptr<Writer> OpenColumnarWriter(ByteSink& out, const Layout& layout) {
  return std::make_unique<ColumnarWriter>(out, layout);
}

}  // namespace weir::record
