#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "detect/watches/watches.h"

namespace weir::detect {

// Drives watches as a baseline does, a batch a day, and restarts them from their saved state each time.
class WatchedFeed {
 public:
  explicit WatchedFeed(Options options) : options_(std::move(options)), watches_(MakeWatches(options_)) {}

  // `found` stands for what the detectors saw.
  std::vector<Finding> Feed(const std::string& csv, const std::vector<Finding>& found = {},
                            bool stream = false) {
    Restart();
    ++day_;
    const auto reader = record::OpenReader(StringSource(csv), "batch.csv");
    const BatchRef batch{.sequence = {day_}, .name = fmt::format("day{}", day_), .stream = stream};
    for (const auto& watch : watches_) watch->Begin(batch, *reader);
    for (record::Record record; reader->Next(record);) {
      for (const auto& watch : watches_) watch->Observe(record);
    }
    std::vector<Finding> shown;
    for (const auto& watch : watches_) {
      for (Finding& finding : watch->Judge(Time(std::chrono::days(day_)), found))
        shown.push_back(std::move(finding));
    }
    std::vector<Finding> open = shown;
    open.insert(open.end(), found.begin(), found.end());
    for (const auto& watch : watches_) watch->Learn(open);
    return shown;
  }

  void Accept(const std::vector<Finding>& findings) {
    for (const auto& watch : watches_) watch->Accept(findings);
  }

  const Watches& watches() const { return watches_; }
  Sequence last() const { return {day_}; }

 private:
  void Restart() {
    Watches fresh = MakeWatches(options_);
    for (size_t i = 0; i < fresh.size(); ++i) fresh[i]->Load(Json::Parse(watches_[i]->Save().Dump()));
    watches_ = std::move(fresh);
  }

  Options options_;
  Watches watches_;
  int64_t day_ = 0;
};

inline std::string Repeat(const std::string& text, int times) {
  std::string repeated;
  for (int i = 0; i < times; ++i) repeated += text;
  return repeated;
}

inline std::string Summary(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", Name(finding.severity), Name(finding.kind));
  }
  return text;
}

}  // namespace weir::detect
