#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// One point of a feed's history, as inspect::ChartStore writes it.
struct StoredPoint {
  Sequence first;
  Sequence last;
  int64_t day = 0;
  std::string bytes;
};

// The history that the console draws.
class Charts {
 public:
  explicit Charts(store::Database& database) : database_(database) {}

  // A batch's position counts from 1 in each feed. A day's is its number since 1970.
  enum class Span { kBatch, kDay };

  void Save(const std::string& feed, Span span, int64_t position, const StoredPoint& point);
  void SetBytes(const std::string& feed, Span span, int64_t position, const std::string& bytes);
  void KeepLatest(const std::string& feed, Span span, int64_t count);
  void Clear(const std::string& feed);

  std::optional<int64_t> Latest(const std::string& feed, Span span);  // Where the last batch went.
  std::optional<int64_t> Holding(const std::string& feed, Span span, Sequence batch);
  std::set<int64_t> AllHolding(const std::string& feed, Span span, Sequence batch);  // Days may overlap.
  std::vector<int64_t> Positions(const std::string& feed, Span span, int64_t first,
                                 int64_t last);  // In order.
  std::optional<std::string> Bytes(const std::string& feed, Span span, int64_t position);

 private:
  store::Database& database_;
};

}  // namespace weir::control
