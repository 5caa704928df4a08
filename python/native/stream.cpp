// The Python package's one call into Arrow, so that it takes any library's data and needs none of them.
#include <arrow/c/bridge.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <string>

namespace {

constexpr int64_t kRowsAtOnce = 1 << 16;

// Each slice of a column of views would be written with all of the column's text.
std::shared_ptr<arrow::Field> WithoutViews(const std::shared_ptr<arrow::Field>& field) {
  const arrow::DataType& type = *field->type();
  arrow::FieldVector members;
  for (const auto& member : type.fields()) members.push_back(WithoutViews(member));
  if (type.id() == arrow::Type::STRING_VIEW) return field->WithType(arrow::utf8());
  if (type.id() == arrow::Type::BINARY_VIEW) return field->WithType(arrow::binary());
  if (type.id() == arrow::Type::LIST) return field->WithType(arrow::list(members[0]));
  if (type.id() == arrow::Type::LARGE_LIST) return field->WithType(arrow::large_list(members[0]));
  return type.id() == arrow::Type::STRUCT ? field->WithType(arrow::struct_(members)) : field;
}

arrow::Status Write(ArrowArrayStream* stream, const char* path) {
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ImportRecordBatchReader(stream));
  const auto schema = arrow::schema(
      WithoutViews(arrow::field("", arrow::struct_(reader->schema()->fields())))->type()->fields());
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(path));
  ARROW_ASSIGN_OR_RAISE(const auto writer, arrow::ipc::MakeStreamWriter(file, schema));
  for (const auto& next : *reader) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, next);
    for (int64_t row = 0; row < batch->num_rows(); row += kRowsAtOnce) {
      const auto slice = batch->Slice(row, kRowsAtOnce);
      arrow::ArrayVector columns = slice->columns();
      for (int place = 0; place < schema->num_fields(); ++place) {
        ARROW_ASSIGN_OR_RAISE(columns[place],
                              arrow::compute::Cast(*columns[place], schema->field(place)->type()));
      }
      ARROW_RETURN_NOT_OK(
          writer->WriteRecordBatch(*arrow::RecordBatch::Make(schema, slice->num_rows(), columns)));
    }
  }
  ARROW_RETURN_NOT_OK(writer->Close());
  return file->Close();
}

}  // namespace

// Writes the stream to a file in Arrow's IPC format, and releases it. Gives null, or the reason for a
// failure.
extern "C" const char* WeirWriteStream(ArrowArrayStream* stream, const char* path) {
  thread_local std::string reason;
  const arrow::Status status = Write(stream, path);
  reason = status.message();
  return status.ok() ? nullptr : reason.c_str();
}
