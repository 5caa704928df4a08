#pragma once

#include <functional>
#include <optional>

#include "inspect/charts/point.h"
#include "store/database.h"

namespace weir::inspect {

// The history that the console draws: each feed's latest batches and latest days, as inspection first
// saw them. Nothing is decided from it.
class ChartStore {
 public:
  // A batch's position counts from 1 in each feed. A day's is its number since 1970.
  enum class Span { kBatch, kDay };
  static constexpr int64_t kKept = 400;  // Of each span, for each feed.

  explicit ChartStore(store::Database& database);  // Creates or migrates its table.

  // In landing order. Of the `sensitive` fields only counts are kept.
  void Add(const std::string& feed, std::vector<FeedPoint> points, const std::vector<FieldPath>& sensitive);
  void Clear(const std::string& feed);

  std::optional<int64_t> Latest(const std::string& feed, Span span);  // Where the last batch went.
  std::optional<int64_t> Holding(const std::string& feed, Span span, Sequence batch);
  // Those from `first` through `last`, in order and one at a time, since a year of a wide feed is large.
  void Visit(const std::string& feed, Span span, int64_t first, int64_t last,
             const std::function<void(int64_t position, const FeedPoint&)>& visit);

 private:
  FeedPoint Load(const std::string& feed, Span span, int64_t position);  // Empty if there is none.
  void Store(const std::string& feed, Span span, int64_t position, const FeedPoint& point);
  void Trim(const std::string& feed, Span span);

  store::Database& database_;
};

}  // namespace weir::inspect
