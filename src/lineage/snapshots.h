#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lineage/graph.h"
#include "lineage/openlineage/facts.h"
#include "store/database.h"

namespace weir::lineage {

// How the last reading of one source went.
struct Reading {
  std::optional<Time> attempted;
  std::optional<Time> succeeded;
  std::string error;  // Of the last attempt.
};

// What Weir has kept of its sources of lineage, in the control database. `settings` is a digest of what a
// source was asked for; a reading under other settings does not count.
class Snapshots {
 public:
  explicit Snapshots(store::Database& database);

  // Changes whenever a graph or a fact does, in this process or another.
  int64_t Revision() const;

  Reading ReadingOf(const std::string& source, const std::string& settings) const;
  Graph GraphOf(const std::string& source, const std::string& settings) const;
  void SaveGraph(const std::string& source, const std::string& settings, Time now, const Graph& graph);
  // Keeps the last good graph.
  void SaveFailure(const std::string& source, const std::string& settings, Time now,
                   const std::string& error);

  std::vector<Fact> Facts() const;
  void SaveFacts(const std::vector<Fact>& facts);  // Each replaces only an older one.
  int64_t ForgetFacts(const std::string& subject);

 private:
  void Adopt(const std::string& source, const std::string& settings);
  void NoteChange();

  store::Database& database_;
};

}  // namespace weir::lineage
