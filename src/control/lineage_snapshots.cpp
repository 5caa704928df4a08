#include "control/lineage_snapshots.h"

namespace weir::control {

int64_t LineageSnapshots::Revision() const {
  return database_.QueryValue("SELECT revision FROM lineage_revision").integer();
}

void LineageSnapshots::NoteChange() {
  database_.Execute("UPDATE lineage_revision SET revision = revision + 1");
}

lineage::Reading LineageSnapshots::ReadingOf(const std::string& source, const std::string& settings) const {
  const auto rows = database_.Query(
      "SELECT attempted, succeeded, error FROM lineage_snapshots WHERE source = ? AND settings = ?",
      {source, settings});
  if (rows.empty()) return {};
  return {rows[0][0].TimeIfAny(), rows[0][1].TimeIfAny(), rows[0][2].text()};
}

lineage::Graph LineageSnapshots::GraphOf(const std::string& source, const std::string& settings) const {
  return lineage::GraphFromJson(
      database_
          .QueryValue("SELECT graph FROM lineage_snapshots WHERE source = ? AND settings = ?",
                      {source, settings})
          .json());
}

void LineageSnapshots::Adopt(const std::string& source, const std::string& settings) {
  database_.Execute("DELETE FROM lineage_snapshots WHERE source = ? AND settings <> ?", {source, settings});
  database_.Execute("INSERT INTO lineage_snapshots (source, settings) VALUES (?, ?) ON CONFLICT DO NOTHING",
                    {source, settings});
}

void LineageSnapshots::SaveGraph(const std::string& source, const std::string& settings, Time now,
                                 const lineage::Graph& graph) {
  const std::string text = ToJson(graph).Dump();
  database_.Transaction([&] {
    Adopt(source, settings);
    database_.Execute(
        "UPDATE lineage_snapshots SET attempted = ?, succeeded = ?, error = NULL, graph = ? WHERE source = ?",
        {now, now, text, source});
    NoteChange();
  });
}

void LineageSnapshots::SaveFailure(const std::string& source, const std::string& settings, Time now,
                                   const std::string& error) {
  database_.Transaction([&] {
    Adopt(source, settings);
    database_.Execute("UPDATE lineage_snapshots SET attempted = ?, error = ? WHERE source = ?",
                      {now, error, source});
  });
}

std::vector<lineage::Fact> LineageSnapshots::Facts() const {
  std::vector<lineage::Fact> facts;
  for (const store::Row& row : database_.Query("SELECT subject, kind, dataset, at, run, body FROM "
                                               "lineage_facts ORDER BY subject, kind, dataset")) {
    facts.push_back(
        {row[0].text(), row[1].text(), row[2].text(), row[3].time(), row[4].text(), row[5].json()});
  }
  return facts;
}

void LineageSnapshots::SaveFacts(const std::vector<lineage::Fact>& facts) {
  database_.Transaction([&] {
    for (const lineage::Fact& fact : facts) {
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

int64_t LineageSnapshots::ForgetFacts(const std::string& subject) {
  int64_t forgotten = 0;
  database_.Transaction([&] {
    forgotten = database_.Execute("DELETE FROM lineage_facts WHERE subject = ?", {subject});
    NoteChange();
  });
  return forgotten;
}

}  // namespace weir::control
