#include "sinks/table/corrections.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "base/json_members.h"
#include "base/text.h"

namespace weir::sinks {
namespace {

using DatabaseKind = table::Address::Kind;

// It has a row for each batch whose form is not the plain one, which is in Base64.
constexpr const char* kFormsTable = "weir_forms_v1";

// Neither a replay, a restore nor an erasure changes it.
std::string KeyOf(const control::Batch& batch) {
  return fmt::format("{}-{:.12}", batch.tag.empty() ? std::to_string(batch.sequence.value) : batch.tag,
                     batch.landed_sha256.empty() ? batch.sha256 : batch.landed_sha256);
}

void ForgetForm(OpenTable& table, const deliver::OutgoingBatch& outgoing) {
  table.Execute(fmt::format("DELETE FROM {} WHERE product = {} AND batch = {}", table.Sibling(kFormsTable),
                            PlainLiteral(outgoing.product), PlainLiteral(KeyOf(outgoing.batch))));
}

class Replacement {
 public:
  explicit Replacement(OpenTable& table) : table_(table) {}

  // Copies it into weir_before, which has the table's own types.
  void AddLoaded(const deliver::OutgoingBatch& loaded) {
    if (loaded.view.records == 0) return;
    const TableRows& rows = table_.Stage(loaded);
    if (rows.count() == 0) return;
    if (known_.empty()) known_ = rows.columns();
    for (size_t place = 0; place < known_.size(); ++place) {
      known_[place].seen &= rows.columns()[place].seen;
      known_[place].withheld &= rows.columns()[place].withheld;
    }
    const std::string all = Each(known_, "{}", ", ", [](const auto&) { return true; });
    if (before_ == 0) {
      table_.Execute(fmt::format(
          "CREATE TEMP TABLE weir_before AS SELECT {}, CAST(0 AS BIGINT) AS weir_order FROM {} WHERE 1 = 0",
          all, table_.name()));
    }
    table_.Execute(
        fmt::format("INSERT INTO weir_before SELECT {}, weir_order + {} FROM weir_staging", all, before_));
    before_ += rows.count();
  }

  deliver::Unfit Finish(const deliver::OutgoingBatch& due) {
    const TableRows& rows = table_.Stage(due);
    table_.BeginChanges();
    const std::string key = Each(rows.columns(), "{}", ", ", &TableRows::Column::is_key);
    const bool in_place = key.empty() && before_ == rows.count();
    if (before_ > 0 && !key.empty()) {
      table_.Execute(fmt::format(
          "DELETE FROM {0} WHERE ({1}) IN (SELECT {1} FROM weir_before EXCEPT SELECT {1} FROM weir_staging)",
          table_.name(), key));
    } else if (before_ > 0) {
      Find(due);
      in_place ? Update(rows) : Delete();
      table_.Execute("DROP TABLE weir_found");
    }
    if (!in_place) table_.InsertStaged();
    if (!known_.empty()) table_.Execute("DROP TABLE weir_before");
    return rows.unfit();
  }

 private:
  template <typename Test>
  static std::string Each(const std::vector<TableRows::Column>& columns, const char* pattern,
                          const char* between, Test test) {
    std::vector<std::string> parts;
    for (const TableRows::Column& column : columns) {
      if (std::invoke(test, column))
        parts.push_back(ReplaceAll(pattern, "{}", table::QuoteName({}, column.name)));
    }
    return Join(parts, between);
  }

  bool is_postgres() const { return table_.kind() == DatabaseKind::kPostgres; }

  // Pairs each row of weir_before with a row of the table that has the same values, the newest first. Columns
  // that the records did not fill are left out, since the database may have.
  void Find(const deliver::OutgoingBatch& due) {
    const auto seen = &TableRows::Column::seen;
    const std::string values = table_.kind() == DatabaseKind::kSqlite
                                   ? Each(known_, "quote({})", " || ',' || ", seen)
                                   : "CAST(ROW(" + Each(known_, "{}", ", ", seen) + ") AS VARCHAR)";
    table_.Execute(
        fmt::format("CREATE TEMP TABLE weir_found AS SELECT weir_part, weir_place, weir_order FROM "
                    "(SELECT {0} AS weir_part, {1} AS weir_place, {2} AS weir_values, row_number() OVER "
                    "(PARTITION BY {2} ORDER BY {1} DESC) "
                    "AS weir_copy FROM {3} WHERE {4} {2} IN (SELECT {2} FROM weir_before)) AS there JOIN "
                    "(SELECT weir_order, {2} AS weir_values, row_number() OVER (PARTITION BY {2} ORDER BY "
                    "weir_order DESC) AS weir_copy "
                    "FROM weir_before) AS wanted USING (weir_values, weir_copy)",
                    is_postgres() ? "tableoid" : "0", is_postgres() ? "ctid" : "rowid", values, table_.name(),
                    Each(known_, "{} IS NULL AND ", "", &TableRows::Column::withheld)));
    const int64_t found = ParseInt(table_.Ask("SELECT count(*) FROM weir_found").at(0).at(0)).value_or(0);
    if (found == before_) return;
    Fail(ErrorCode::kInvalid,
         "{} cannot be corrected: {} no longer has {} of its {} as Weir loaded them. Empty the table and run "
         "`weir replay "
         "{} --from start --append`, or correct the rows yourself and run `weir incident dismiss ID {} "
         "--reason TEXT`",
         due.batch.name, table_.name(), before_ - found, Count(before_, "row"), due.product, due.product);
  }

  const char* IsFound() const {
    return is_postgres() ? "weir_target.tableoid = weir_part AND weir_target.ctid = weir_place"
                         : "weir_target.rowid = weir_place";
  }

  // In place, so that a row keeps what the database gave it, such as the time of its loading.
  void Update(const TableRows& rows) {
    std::vector<TableRows::Column> columns = rows.columns();
    for (size_t place = 0; place < columns.size(); ++place) columns[place].seen |= known_[place].seen;
    table_.Execute(fmt::format(
        "UPDATE {} AS weir_target SET {} FROM weir_found JOIN weir_staging USING (weir_order) WHERE {}",
        table_.name(), Each(columns, "{} = weir_staging.{}", ", ", &TableRows::Column::seen), IsFound()));
  }

  void Delete() {
    table_.Execute(
        is_postgres()
            ? fmt::format("DELETE FROM {} AS weir_target USING weir_found WHERE {}", table_.name(), IsFound())
            : fmt::format("DELETE FROM {} WHERE rowid IN (SELECT weir_place FROM weir_found)",
                          table_.name()));
  }

  OpenTable& table_;
  std::vector<TableRows::Column> known_;  // `seen` and `withheld` are true of every loaded batch.
  int64_t before_ = 0;
};

}  // namespace

std::string PlainLiteral(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '\'' || c == '\\' || c == '\0'; }, '_');
  return "'" + text + "'";
}

void CreateFormsTable(OpenTable& table) {
  table.Create(table.Sibling(kFormsTable),
               "product VARCHAR, batch VARCHAR, form VARCHAR NOT NULL, PRIMARY KEY (product, batch)");
}

void NoteForm(OpenTable& table, const deliver::OutgoingBatch& outgoing) {
  if (!outgoing.form) return;
  ForgetForm(table, outgoing);
  if (*outgoing.form == deliver::Form()) return;
  table.Execute(fmt::format("INSERT INTO {} VALUES ({}, {}, '{}')", table.Sibling(kFormsTable),
                            PlainLiteral(outgoing.product), PlainLiteral(KeyOf(outgoing.batch)),
                            ToBase64(MembersToJson(*outgoing.form).Dump())));
}

std::vector<deliver::Form> ReadForms(OpenTable& table, const std::string& product,
                                     std::span<const control::Batch> batches) {
  CreateFormsTable(table);
  std::vector<std::string> keys;
  for (const control::Batch& batch : batches) keys.push_back(PlainLiteral(KeyOf(batch)));
  std::map<std::string, deliver::Form> stored;
  for (const auto& row :
       table.Ask(fmt::format("SELECT batch, form FROM {} WHERE product = {} AND batch IN ({})",
                             table.Sibling(kFormsTable), PlainLiteral(product), Join(keys, ", "))))
    MembersFromJson(Json::Parse(FromBase64(row.at(1))), stored[row.at(0)]);
  std::vector<deliver::Form> forms;
  for (const control::Batch& batch : batches) forms.push_back(stored[KeyOf(batch)]);
  return forms;
}

deliver::Unfit ReplaceRows(OpenTable& table, std::span<const deliver::OutgoingBatch> loaded,
                           const deliver::OutgoingBatch& due) {
  Replacement replacement(table);
  for (const deliver::OutgoingBatch& one : loaded) replacement.AddLoaded(one);
  deliver::Unfit unfit = replacement.Finish(due);
  for (const deliver::OutgoingBatch& one : loaded) ForgetForm(table, one);
  NoteForm(table, due);
  return unfit;
}

}  // namespace weir::sinks
