#include "lineage/snapshots.h"

namespace weir::lineage {
namespace {

std::optional<Time> TimeIfAny(const store::Value& value) {
  return value.is_null() ? std::nullopt : std::optional(value.time());
}

}  // namespace

Snapshots::Snapshots(store::Database& database) : database_(database) {}

int64_t Snapshots::Revision() const {
  return database_.QueryValue("SELECT revision FROM lineage_revision").integer();
}

void Snapshots::NoteChange() { database_.Execute("UPDATE lineage_revision SET revision = revision + 1"); }

Reading Snapshots::ReadingOf(const std::string& source, const std::string& settings) const {
  const auto rows = database_.Query(
      "SELECT attempted, succeeded, error FROM lineage_snapshots WHERE source = ? AND settings = ?",
      {source, settings});
  if (rows.empty()) return {};
  return {TimeIfAny(rows[0][0]), TimeIfAny(rows[0][1]), rows[0][2].text()};
}

Graph Snapshots::GraphOf(const std::string& source, const std::string& settings) const {
  return GraphFromJson(
      database_
          .QueryValue("SELECT graph FROM lineage_snapshots WHERE source = ? AND settings = ?",
                      {source, settings})
          .json());
}

void Snapshots::Adopt(const std::string& source, const std::string& settings) {
  database_.Execute("DELETE FROM lineage_snapshots WHERE source = ? AND settings <> ?", {source, settings});
  database_.Execute("INSERT INTO lineage_snapshots (source, settings) VALUES (?, ?) ON CONFLICT DO NOTHING",
                    {source, settings});
}

void Snapshots::SaveGraph(const std::string& source, const std::string& settings, Time now,
                          const Graph& graph) {
  const std::string text = ToJson(graph).Dump();
  database_.Transaction([&] {
    Adopt(source, settings);
    database_.Execute(
        "UPDATE lineage_snapshots SET attempted = ?, succeeded = ?, error = NULL, graph = ? WHERE source = ?",
        {now, now, text, source});
    NoteChange();
  });
}

void Snapshots::SaveFailure(const std::string& source, const std::string& settings, Time now,
                            const std::string& error) {
  database_.Transaction([&] {
    Adopt(source, settings);
    database_.Execute("UPDATE lineage_snapshots SET attempted = ?, error = ? WHERE source = ?",
                      {now, error, source});
  });
}

std::vector<Fact> Snapshots::Facts() const {
  std::vector<Fact> facts;
  for (const store::Row& row : database_.Query("SELECT subject, kind, dataset, at, run, body FROM "
                                               "lineage_facts ORDER BY subject, kind, dataset")) {
    facts.push_back(
        {row[0].text(), row[1].text(), row[2].text(), row[3].time(), row[4].text(), row[5].json()});
  }
  return facts;
}

void Snapshots::SaveFacts(const std::vector<Fact>& facts) {
  database_.Transaction([&] {
    for (const Fact& fact : facts) {
      database_.Execute(
          "INSERT INTO lineage_facts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (subject, kind, dataset) DO "
          "UPDATE "
          "SET at = excluded.at, run = excluded.run, body = excluded.body WHERE lineage_facts.at <= "
          "excluded.at",
          {fact.subject, fact.kind, fact.dataset, fact.at, fact.run, fact.body.Dump()});
    }
    NoteChange();
  });
}

int64_t Snapshots::ForgetFacts(const std::string& subject) {
  int64_t forgotten = 0;
  database_.Transaction([&] {
    forgotten = database_.Execute("DELETE FROM lineage_facts WHERE subject = ?", {subject});
    NoteChange();
  });
  return forgotten;
}

}  // namespace weir::lineage
