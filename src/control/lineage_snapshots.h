#pragma once

#include <string>
#include <vector>

#include "lineage/snapshots.h"
#include "store/database.h"

namespace weir::control {

class LineageSnapshots final : public lineage::Snapshots {
 public:
  explicit LineageSnapshots(store::Database& database) : database_(database) {}

  int64_t Revision() const override;

  lineage::Reading ReadingOf(const std::string& source, const std::string& settings) const override;
  lineage::Graph GraphOf(const std::string& source, const std::string& settings) const override;
  void SaveGraph(const std::string& source, const std::string& settings, Time now,
                 const lineage::Graph& graph) override;
  void SaveFailure(const std::string& source, const std::string& settings, Time now,
                   const std::string& error) override;

  std::vector<lineage::Fact> Facts() const override;
  void SaveFacts(const std::vector<lineage::Fact>& facts) override;
  int64_t ForgetFacts(const std::string& subject) override;

 private:
  void Adopt(const std::string& source, const std::string& settings);
  void NoteChange();

  store::Database& database_;
};

}  // namespace weir::control
