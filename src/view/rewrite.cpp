#include "view/rewrite.h"

#include "base/error.h"
#include "base/hash.h"
#include "record/writer.h"
#include "view/views.h"

namespace weir::view {
namespace {

class ReaderRows final : public repair::Rows {
 public:
  ReaderRows(std::unique_ptr<record::Reader> reader, std::vector<detect::Stray> strays,
             repair::Narrower* narrower = nullptr)
      : reader_(std::move(reader)), strays_(std::move(strays)), narrower_(narrower) {}

  bool Next(repair::Row& row) override {
    record::Record record;
    if (!reader_->Next(record)) return false;
    // Member by member, so that the row keeps its buffers.
    row.index = record.index;
    row.line = record.line;
    row.raw = record.raw;
    row.aside.clear();
    row.reason.clear();
    row.failed = row.spared = false;
    row.from_csv = record.readable() && !reader_->layout().typed();
    row.schema_id = record.readable() && reader_->schema() != nullptr ? reader_->schema()->id : 0;
    if (!record.readable()) {
      row.value = Json();
      row.aside = kUnreadableStream;
      row.reason = record.problem;
      if (reader_->layout().binary()) row.raw = ToBase64(row.raw);
      return true;
    }
    if (narrower_ != nullptr) {
      narrower_->Read(record, reader_->fields(), row.value);
    } else {
      row.value = reader_->Current();
    }
    if (next_stray_ < strays_.size() && strays_[next_stray_].index == record.index) {
      row.aside = kStrayStream;
      row.reason = strays_[next_stray_++].reason;
    }
    return true;
  }

 private:
  std::unique_ptr<record::Reader> reader_;
  std::vector<detect::Stray> strays_;
  repair::Narrower* narrower_;
  size_t next_stray_ = 0;
};

class FittingRows final : public repair::Rows, private ByteSink {
 public:
  FittingRows(std::unique_ptr<repair::Rows> rows, record::Layout layout) : rows_(std::move(rows)) {
    layout.compression = record::Compression::kNone;
    layout.avro_codec = "null";
    trial_ = record::OpenWriter(*this, layout);
  }

  bool Next(repair::Row& row) override {
    if (!rows_->Next(row)) return false;
    if (!row.aside.empty()) return true;
    try {
      row.raw.empty() ? trial_->Write(row.value) : trial_->WriteRaw(row.raw);
    } catch (const Error& error) {
      row.aside = kUnreadableStream;
      row.failed = true;
      row.reason = fmt::format(
          "after its repairs {}; repair that too, or name the schema that products expect "
          "under `read:`",
          error.what());
      row.raw = row.value.Dump();
    }
    return true;
  }

 private:
  void Write(std::string_view /*bytes*/) override {}

  std::unique_ptr<repair::Rows> rows_;
  std::unique_ptr<record::Writer> trial_;
};

}  // namespace

std::unique_ptr<repair::Rows> LandedRows(const View& raw, std::vector<detect::Stray> strays) {
  return std::make_unique<ReaderRows>(raw.Read(), std::move(strays));
}

std::unique_ptr<NarrowRows> NarrowRows::Open(const View& raw, std::vector<detect::Stray> strays,
                                             const std::vector<repair::Repair>& chain,
                                             std::vector<FieldPath> fields) {
  for (const repair::Repair& repair : chain) {
    for (FieldPath& field : repair.Touches()) fields.push_back(std::move(field));
  }
  if (!repair::Narrower::Suits(fields)) return nullptr;
  std::unique_ptr<record::Reader> reader = raw.Read();
  if (!reader->layout().typed() || reader->layout().binary()) return nullptr;
  auto narrow = std::make_unique<NarrowRows>(fields);
  narrow->rows_ = std::make_unique<ReaderRows>(std::move(reader), std::move(strays), &narrow->narrower_);
  // Only programs need a workspace, and they look at whole records.
  for (const repair::Repair& repair : chain) narrow->rows_ = repair.Apply(std::move(narrow->rows_), {});
  return narrow;
}

std::string_view NarrowRows::Text(const repair::Row& row) {
  text_.clear();
  narrower_.AppendWhole(row.value, text_);
  return text_;
}

std::unique_ptr<repair::Rows> OnlyFitting(std::unique_ptr<repair::Rows> rows, const record::Layout& layout) {
  return std::make_unique<FittingRows>(std::move(rows), layout);
}

record::Layout WholeLayout(const View& raw) {
  const std::unique_ptr<record::Reader> reader = raw.Read();
  const record::Layout& layout = reader->layout();
  auto incomplete = [&] {
    const bool ending_unseen = layout.envelope && layout.envelope->after.empty();
    return ending_unseen || layout.only_ascii || (layout.binary() && !layout.schema);
  };
  for (record::Record record; incomplete() && reader->Next(record);) {
  }
  return layout;
}

std::vector<std::string> ColumnsOf(repair::Rows& rows) {
  record::ColumnCollector collector;
  for (repair::Row row; rows.Next(row);) {
    if (row.aside.empty()) collector.Add(row.value);
  }
  return collector.columns();
}

bool AnyChanged(repair::Rows& rows) {
  for (repair::Row row; rows.Next(row);) {
    if (row.aside.empty() && row.raw.empty()) return true;
  }
  return false;
}

bool SameRecordSyntax(const record::Layout& a, const record::Layout& b) {
  return a.format == b.format && a.delimiter == b.delimiter && a.padded == b.padded &&
         a.decimal_comma == b.decimal_comma && a.columns == b.columns;
}

bool SameFraming(const record::Layout& a, const record::Layout& b) {
  return a.encoding == b.encoding && a.byte_order_mark == b.byte_order_mark && a.crlf == b.crlf &&
         a.cr_only == b.cr_only && a.title == b.title && a.wrapper == b.wrapper &&
         a.compression == b.compression;
}

record::ReadOptions OptionsToReread(record::ReadOptions options, const record::Layout& landed,
                                    const record::Layout& layout) {
  options.format = layout.format;
  options.delimiter = layout.delimiter;
  options.framing = layout.framing;
  // Weir wrote these rows, and only from records.
  options.quotes = layout.quotes;
  options.header = true;
  options.keeps_last_column = !layout.header_trails;
  options.skip_totals = false;
  options.skip_units = !layout.units.empty();
  if (!layout.only_ascii || layout.encoding != landed.encoding) options.encoding = layout.encoding;
  if (layout.decimal_comma != landed.decimal_comma) options.decimal_comma = layout.decimal_comma;
  if (layout.title != landed.title) options.skip_rows.reset();
  if (!layout.header) options.columns = layout.columns;
  if (layout.format == record::Format::kJson) options.wrapper = layout.wrapper;
  return options;
}

}  // namespace weir::view
