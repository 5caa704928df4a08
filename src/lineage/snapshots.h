#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lineage/graph.h"
#include "lineage/openlineage/facts.h"

namespace weir::lineage {

// How the last reading of one source went.
struct Reading {
  std::optional<Time> attempted;
  std::optional<Time> succeeded;
  std::string error;  // Of the last attempt.
};

// What Weir has kept of its sources of lineage. `settings` is a digest of what a source was asked for; a
// reading under other settings does not count.
class Snapshots {
 public:
  virtual ~Snapshots() = default;

  // Changes whenever a graph or a fact does, in this process or another.
  virtual int64_t Revision() const = 0;

  virtual Reading ReadingOf(const std::string& source, const std::string& settings) const = 0;
  virtual Graph GraphOf(const std::string& source, const std::string& settings) const = 0;
  virtual void SaveGraph(const std::string& source, const std::string& settings, Time now,
                         const Graph& graph) = 0;
  // Keeps the last good graph.
  virtual void SaveFailure(const std::string& source, const std::string& settings, Time now,
                           const std::string& error) = 0;

  virtual std::vector<Fact> Facts() const = 0;
  virtual void SaveFacts(const std::vector<Fact>& facts) = 0;  // Each replaces only an older one.
  virtual int64_t ForgetFacts(const std::string& subject) = 0;
};

}  // namespace weir::lineage
