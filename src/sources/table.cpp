#include "table/export.h"

#include "base/text.h"
#include "net/endpoint.h"
#include "sources/increment.h"

namespace weir::sources {
namespace {

class TableSource final : public Source {
 public:
  explicit TableSource(const Setting& source)
      : query_{.address = table::ParseAddress(source), .timeout = std::chrono::minutes(10)} {
    std::vector<std::string> keys = table::AddressKeys(source);
    keys.insert(keys.end(), {"table", "cursor", "every"});
    if (query_.address.kind == table::Address::Kind::kPostgres) keys.emplace_back("timeout");
    source.AllowKeys(keys);
    query_.table = source.Require("table").AsString();
    if (source["timeout"]) query_.timeout = net::ParseInterval(source["timeout"]);
    cursor_ = ParseCursor(source["cursor"]);
    if (!cursor_) return;
    if (cursor_->field.steps().size() != 1) source["cursor"]["field"].Refuse("must be a column of the table");
    query_.column = cursor_->field.steps()[0].key;
  }

  std::vector<SourceNotice> Fetch(const SourceContext& context, SourceIntake& intake) const override {
    Increment increment(cursor_, context, intake);
    table::Query query = query_;
    query.from = increment.From();
    query.cancel = context.cancel;
    const table::Exported exported = table::ExportParquet(query, increment.output());
    if (exported.column != query.column)
      Fail(ErrorCode::kInvalid, "the table spells the cursor's field {}; write it so",
           Printable(exported.column));
    std::vector<SourceNotice> notices = increment.Land("run");
    if (exported.left_out > 0) {
      notices.push_back(
          {"rows without a cursor",
           fmt::format(
               "{} has {} without a value in {}, so the cursor cannot reach them and they do not land",
               query.table, Count(exported.left_out, "row"), query.column)});
    }
    return notices;
  }

  // The rows before the cursor's start, which Fetch never brings.
  std::vector<record::BatchFile> History(const SourceContext& context,
                                         const std::optional<FieldPath>& time) const override {
    table::Query query = query_;
    if (cursor_) query.before = cursor_->start;
    if (cursor_ && time && time->steps().size() == 1) query.time = time->steps()[0].key;
    return table::ExportFiles(query, /*by_day=*/cursor_.has_value(), DirectoryName(context.spool_path)).files;
  }

  std::optional<std::string> Check(const SourceContext& /*context*/) const override {
    return fmt::format("{} has the table {}, with {}", query_.address.label(), query_.table,
                       Count(std::ssize(table::ColumnNames(query_)), "column"));
  }

  Duration default_every() const override { return std::chrono::hours(1); }

 private:
  table::Query query_;
  std::optional<CursorOptions> cursor_;
};

std::unique_ptr<Source> MakeTableSource(const Setting& source) {
  return std::make_unique<TableSource>(source);
}

const SourceRegistration kPostgresSource({.key = "postgres", .make = MakeTableSource});
const SourceRegistration kDuckDbSource({.key = "duckdb", .make = MakeTableSource});
const SourceRegistration kSqliteSource({.key = "sqlite", .make = MakeTableSource});
const SourceRegistration kAdbcSource({.key = "adbc", .make = MakeTableSource});

}  // namespace
}  // namespace weir::sources
